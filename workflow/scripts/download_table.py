from benign_overfitting.workflow.job import job
lazy from benign_overfitting.data.download import download
lazy from benign_overfitting.data.uci import TABLES

with job(snakemake) as (path,):
    table = TABLES[snakemake.params.table]
    table.write(path, download(table, **dict(snakemake.params.service)))
