from benign_overfitting.data.uci import read_stored
from benign_overfitting.files import write_csv
from benign_overfitting.workflow.job import job

with job(snakemake) as (path,):
    run = snakemake.params.experiment.run(*map(read_stored, snakemake.input))
    write_csv(path, run.curves)
