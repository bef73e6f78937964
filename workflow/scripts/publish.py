from benign_overfitting.workflow.job import logged
lazy from benign_overfitting.workflow.publishing import publish

with logged(snakemake):
    publish(snakemake.rule, snakemake.input.results, snakemake.output)
