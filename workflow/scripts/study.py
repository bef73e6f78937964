from importlib import import_module

from benign_overfitting.workflow.job import job
lazy from benign_overfitting.data.uci import read_stored
lazy from benign_overfitting.files import write_csv

with job(snakemake) as (path,):
    part = snakemake.params.part
    module = import_module(f"benign_overfitting.studies.{snakemake.params.study}.compute")
    compute = getattr(module, part.function)
    write_csv(path, compute(*map(read_stored, snakemake.input), **part.arguments))
