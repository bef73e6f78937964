# Snakemake looks for this file beside the Snakefile.
# The jobs are many and short: solving for the best order would cost more than it saves.
scheduler: greedy
# Outputs are written atomically, so redoing an interrupted job is always safe.
rerun-incomplete: true
# Settings, code and libraries are in each result's name. Snakemake's own triggers for them would
# only add reruns, as after a comment.
rerun-triggers: mtime
quiet: host
# Python with its libraries, and the two Snakemake processes that Slurm runs beside each job.
default-resources:
  mem_mb: 860
  runtime: 10
