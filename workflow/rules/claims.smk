localrules:
    publish_claims,


rule judge:
    """Judge each claim by the figures' tables."""
    input:
        tables=planned("inputs"),
    output:
        table="results/claims/{name}.csv",
        page="results/claims/{name}.md",
    log:
        "results/logs/judge/{name}.log",
    benchmark:
        "results/benchmarks/judge/{name}.tsv"
    params:
        figures=planned("figures"),
        experiments=planned("experiments"),
        studies=planned("studies"),
        code=planned("code"),
    message:
        "Judging the claims"
    script:
        "../scripts/judge.py"


rule publish_claims:
    """Copy the verdicts, with their provenance, to paths that never change."""
    input:
        unpack(ledger_files),
    output:
        table=report(
            OUTPUT / "claims.csv",
            caption="../report/claims.rst",
            category="Claims",
            labels={"table": "claims"},
        ),
        page=OUTPUT / "claims.md",
    log:
        "results/logs/publish/claims.log",
    message:
        "Writing {output.table} and .md"
    script:
        "../scripts/publish.py"


rule claims:
    """The ledger: every claim with its verdict."""
    input:
        rules.publish_claims.output,
