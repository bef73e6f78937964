lazy import pandas as pd

from benign_overfitting.workflow.job import job
lazy from benign_overfitting.plots.render import render

with job(snakemake) as paths:
    render(pd.read_csv(snakemake.input[0]), snakemake.params.plot, snakemake.params.options, paths)
