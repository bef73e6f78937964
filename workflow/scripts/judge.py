lazy import pandas as pd

from benign_overfitting.workflow.job import job
lazy from benign_overfitting.claims.ledger import all_claims, judge, markdown
lazy from benign_overfitting.files import write_csv, write_text

with job(snakemake) as (table, page):
    tables = dict(zip(snakemake.params.figures, map(pd.read_csv, snakemake.input), strict=True))
    ledger = judge(all_claims(snakemake.params.experiments, snakemake.params.studies), tables)
    write_csv(table, ledger)
    write_text(page, markdown(ledger))
