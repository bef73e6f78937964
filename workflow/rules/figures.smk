from functools import partial

for figure in PLAN.figures.values():
    tabulate = partial(jobs.figure_table, name=figure.name)
    draw = partial(jobs.figure_picture, name=figure.name)

    rule:
        name:
            f"{figure.name}_table"
        input:
            files_of(tabulate),
        output:
            PLAN.output(figure.name, "csv"),
        log:
            paths.log(PLAN.output(figure.name, "csv")),
        conda:
            ENVIRONMENT
        threads: need(tabulate, "threads")
        resources:
            mem_mb=need(tabulate, "mem_mb"),
            runtime=need(tabulate, "runtime"),
            gpu=need(tabulate, "gpu"),
        params:
            job=command_of(tabulate, f"{figure.name}_table"),
        shell:
            RUN

    rule:
        name:
            f"{figure.name}_picture"
        input:
            files_of(draw),
        output:
            report(
                PLAN.output(figure.name, "png"),
                caption="../report/figure.rst",
                category=figure.group,
                labels={"figure": figure.name},
            ),
            PLAN.output(figure.name, "pdf"),
        log:
            paths.log(PLAN.output(figure.name, "png")),
        conda:
            ENVIRONMENT
        threads: need(draw, "threads")
        resources:
            mem_mb=need(draw, "mem_mb"),
            runtime=need(draw, "runtime"),
        params:
            job=command_of(draw, f"{figure.name}_picture"),
            caption=figure.caption,
        shell:
            RUN

    rule:
        name:
            figure.name
        input:
            targets([figure.name]),


rule claims_table:
    """Judge each claim of the paper by the figures' tables."""
    input:
        files_of(jobs.claims_table),
    output:
        report(
            PLAN.output("claims", "csv"),
            caption="../report/claims.rst",
            category="Claims",
            labels={"table": "claims"},
        ),
        PLAN.output("claims", "md"),
    log:
        paths.log(PLAN.output("claims", "csv")),
    conda:
        ENVIRONMENT
    threads: need(jobs.claims_table, "threads")
    resources:
        mem_mb=need(jobs.claims_table, "mem_mb"),
        runtime=need(jobs.claims_table, "runtime"),
    params:
        job=command_of(jobs.claims_table, "claims_table"),
    shell:
        RUN


rule claims:
    """The ledger of claims."""
    input:
        rules.claims_table.output,
