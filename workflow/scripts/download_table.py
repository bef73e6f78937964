from benign_overfitting.data.download import download
from benign_overfitting.data.uci import TABLES
from benign_overfitting.workflow.job import job

with job(snakemake) as (path,):
    table = TABLES[snakemake.params.table]
    table.write(path, download(table, **dict(snakemake.params.service)))
