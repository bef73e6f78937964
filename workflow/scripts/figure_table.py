import pandas as pd

from benign_overfitting.analysis.summaries import landmarks, stack
from benign_overfitting.files import write_csv
from benign_overfitting.workflow.job import job

with job(snakemake) as (path,):
    table = stack(zip(snakemake.params.labels, map(pd.read_csv, snakemake.input), strict=True))
    if snakemake.params.crossings:
        table = landmarks(table, ["n", "seed"])[["n", "seed", "iteration", "risk", "status"]]
    write_csv(path, table)
