rule bundled_table:
    """A UCI table from data/, checked against its pinned hash."""
    input:
        files_of(jobs.bundled_table),
    output:
        paths.BUNDLED_TABLE,
    log:
        paths.log(paths.BUNDLED_TABLE),
    conda:
        ENVIRONMENT
    threads: need(jobs.bundled_table, "threads")
    resources:
        mem_mb=need(jobs.bundled_table, "mem_mb"),
        runtime=need(jobs.bundled_table, "runtime"),
    params:
        job=command_of(jobs.bundled_table, "bundled_table"),
    shell:
        RUN


rule download_table:
    """The same table from the UCI service, under source=uci."""
    input:
        files_of(jobs.download_table),
    output:
        paths.DOWNLOADED_TABLE,
    log:
        paths.log(paths.DOWNLOADED_TABLE),
    conda:
        ENVIRONMENT
    threads: need(jobs.download_table, "threads")
    resources:
        mem_mb=need(jobs.download_table, "mem_mb"),
        runtime=need(jobs.download_table, "runtime"),
    params:
        job=command_of(jobs.download_table, "download_table"),
    shell:
        RUN


rule split:
    """Standardise, and take n training samples and the test samples."""
    input:
        files_of(jobs.split),
    output:
        paths.SPLIT,
    log:
        paths.log(paths.SPLIT),
    conda:
        ENVIRONMENT
    threads: need(jobs.split, "threads")
    resources:
        mem_mb=need(jobs.split, "mem_mb"),
        runtime=need(jobs.split, "runtime"),
    params:
        job=command_of(jobs.split, "split"),
    shell:
        RUN


rule add_noise:
    """Add Gaussian noise to the training targets."""
    input:
        files_of(jobs.add_noise),
    output:
        paths.NOISY_SPLIT,
    log:
        paths.log(paths.NOISY_SPLIT),
    conda:
        ENVIRONMENT
    threads: need(jobs.add_noise, "threads")
    resources:
        mem_mb=need(jobs.add_noise, "mem_mb"),
        runtime=need(jobs.add_noise, "runtime"),
    params:
        job=command_of(jobs.add_noise, "add_noise"),
    shell:
        RUN
