# Snakemake looks for this file beside the Snakefile.
# The jobs are many and short: solving for the best order would cost more than it saves.
scheduler: greedy
# Outputs are written atomically, so redoing an interrupted job is always safe.
rerun-incomplete: true
