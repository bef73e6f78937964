rule train_network:
    """One sweep cell: gradient descent on a network of the given width."""
    input:
        files_of(jobs.train_network),
    output:
        paths.NETWORK,
    log:
        paths.log(paths.NETWORK),
    conda:
        ENVIRONMENT
    threads: need(jobs.train_network, "threads")
    resources:
        mem_mb=need(jobs.train_network, "mem_mb"),
        runtime=need(jobs.train_network, "runtime"),
        gpu=need(jobs.train_network, "gpu"),
    params:
        job=command_of(jobs.train_network, "train_network"),
    shell:
        RUN


rule fit_ridge:
    """One sweep cell: kernel ridge regression along the whole path."""
    input:
        files_of(jobs.fit_ridge),
    output:
        paths.RIDGE,
    log:
        paths.log(paths.RIDGE),
    conda:
        ENVIRONMENT
    threads: need(jobs.fit_ridge, "threads")
    resources:
        mem_mb=need(jobs.fit_ridge, "mem_mb"),
        runtime=need(jobs.fit_ridge, "runtime"),
    params:
        job=command_of(jobs.fit_ridge, "fit_ridge"),
    shell:
        RUN


rule study:
    """One part of a study beyond the paper's figures."""
    input:
        files_of(jobs.study),
    output:
        paths.STUDY,
    log:
        paths.log(paths.STUDY),
    conda:
        ENVIRONMENT
    threads: need(jobs.study, "threads")
    resources:
        mem_mb=need(jobs.study, "mem_mb"),
        runtime=need(jobs.study, "runtime"),
        gpu=need(jobs.study, "gpu"),
    params:
        job=command_of(jobs.study, "study"),
    shell:
        RUN
