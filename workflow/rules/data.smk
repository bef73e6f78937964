rule bundled_table:
    """A UCI table from data/, checked against its pinned hash."""
    input:
        ancient(planned("files")),
    output:
        "results/raw/bundled/{name}.csv",
    log:
        "results/logs/bundled_table/{name}.log",
    benchmark:
        "results/benchmarks/bundled_table/{name}.tsv"
    params:
        table=planned("table"),
        originals=planned("originals"),
        code=planned("code"),
    message:
        "Checking the table {params.table}"
    script:
        "../scripts/bundled_table.py"


rule download_table:
    """The same table from the UCI service, under source=uci."""
    output:
        "results/raw/uci/{name}.csv",
    log:
        "results/logs/download_table/{name}.log",
    benchmark:
        "results/benchmarks/download_table/{name}.tsv"
    params:
        table=planned("table"),
        service=SETTINGS.uci,
        code=planned("code"),
    message:
        "Downloading the table {params.table}"
    script:
        "../scripts/download_table.py"
