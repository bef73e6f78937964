from benign_overfitting.workflow.job import job
lazy from benign_overfitting.data.uci import read_stored
lazy from benign_overfitting.files import write_csv

with job(snakemake) as (path,):
    run = snakemake.params.experiment.run(*map(read_stored, snakemake.input))
    write_csv(path, run.curves)
