from benign_overfitting.workflow.job import job
lazy from benign_overfitting.analysis.summaries import stack
lazy from benign_overfitting.data.uci import read_stored
lazy from benign_overfitting.experiment import run_all
lazy from benign_overfitting.files import write_csv

with job(snakemake) as (path,):
    values = list(map(read_stored, snakemake.input))
    runs = enumerate(run_all(snakemake.params.runs, *values))
    write_csv(path, stack(({"run": at}, curves) for at, curves in runs))
