localrules:
    publish,


rule figure_table:
    """A figure's table: its runs' curves one below the other, or a summary of them."""
    input:
        runs=planned("inputs"),
    output:
        table="results/tables/{name}.csv",
    log:
        "results/logs/figure_table/{name}.log",
    benchmark:
        "results/benchmarks/figure_table/{name}.tsv"
    params:
        figure=planned("title"),
        labels=planned("labels"),
        kind=planned("kind"),
        code=planned("code"),
    message:
        "Collecting the table of {params.figure}"
    script:
        "../scripts/figure_table.py"


rule draw:
    """A figure's pictures, from its table alone: plots/PLOT.py, or a study's draw.py."""
    input:
        table=planned("inputs"),
    output:
        png="results/pictures/{name}.png",
        pdf="results/pictures/{name}.pdf",
    log:
        "results/logs/draw/{name}.log",
    benchmark:
        "results/benchmarks/draw/{name}.tsv"
    params:
        figure=planned("title"),
        plot=planned("plot"),
        options=planned("options"),
        code=planned("code"),
    message:
        "Drawing {params.figure}"
    script:
        "../scripts/draw.py"


rule publish:
    """Copy a figure's files, with their provenance, to paths that never change."""
    input:
        unpack(figure_files),
    output:
        png=report(
            OUTPUT / "{figure}.png",
            caption="../report/figure.rst",
            category=category,
            labels={"figure": "{figure}"},
        ),
        pdf=OUTPUT / "{figure}.pdf",
        csv=OUTPUT / "{figure}.csv",
    log:
        "results/logs/publish/{figure}.log",
    params:
        caption=caption,
    message:
        "Writing {output.png}, .pdf and .csv"
    script:
        "../scripts/publish.py"
