lazy import pandas as pd

from benign_overfitting.workflow.job import job
lazy from benign_overfitting.analysis.draws import median_curves, run_summaries
lazy from benign_overfitting.analysis.summaries import landmarks, stack
lazy from benign_overfitting.files import write_csv

with job(snakemake) as (path,):
    runs = []
    for labels, file in zip(snakemake.params.labels, snakemake.input, strict=True):
        rows = pd.read_csv(file)
        batch = dict(iter(rows.groupby(rows.pop("run")))) if len(labels) > 1 else {0: rows}
        runs += [(own, batch[at]) for at, own in labels.items()]
    table = stack(runs)
    match snakemake.params.kind:
        case "crossings":
            table = landmarks(table, ["n", "seed"])[["n", "seed", "iteration", "risk", "status"]]
        case "summaries":
            table = run_summaries(table)
        case "medians":
            table = median_curves(table)
    write_csv(path, table)
