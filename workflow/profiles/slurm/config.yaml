# snakemake --profile workflow/profiles/slurm all
# Rules declare their own threads, memory, time and GPU. Add your site's account and partition:
#   --default-resources slurm_account=NAME slurm_partition=NAME
executor: slurm
jobs: 100
cores: 256
latency-wait: 60
