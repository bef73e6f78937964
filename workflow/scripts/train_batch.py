from benign_overfitting.workflow.job import job
lazy from benign_overfitting.analysis.summaries import stack
lazy from benign_overfitting.data.uci import read_stored
lazy from benign_overfitting.files import write_csv

with job(snakemake) as (path,):
    values = list(map(read_stored, snakemake.input))
    runs = (({"run": at}, one.run(*values).curves) for at, one in enumerate(snakemake.params.runs))
    write_csv(path, stack(runs))
