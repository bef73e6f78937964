from pathlib import Path

lazy import pandas as pd

from benign_overfitting.workflow.job import job
lazy from benign_overfitting.files import write_csv
lazy from benign_overfitting.sweeps.choices import prepare
lazy from benign_overfitting.sweeps.runs import run_all

with job(snakemake) as (path,):
    options, frame = snakemake.params.options, None
    for downloaded in snakemake.input.downloaded:
        frame = pd.read_csv(downloaded)
        options = options.model_copy(update={"target": options.target or frame.columns[-1]})
    sweep = prepare(options, frame, snakemake.params.service)
    write_csv(path, run_all(sweep, Path(snakemake.params.runs))[0])
