import pandas as pd

from benign_overfitting.claims.ledger import all_claims, judge, markdown
from benign_overfitting.files import write_csv, write_text
from benign_overfitting.workflow.job import job

with job(snakemake) as (table, page):
    subjects = snakemake.params.subjects
    tables = dict(zip(subjects, map(pd.read_csv, snakemake.input), strict=True))
    ledger = judge(all_claims(subjects, snakemake.params.studies, tables), tables)
    write_csv(table, ledger)
    write_text(page, markdown(ledger))
