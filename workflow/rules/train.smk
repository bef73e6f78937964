# The inputs are `ancient`: their content is in the output's name, so their dates must not count.


rule train:
    """One run: split the data, add noise, fit the model, and keep both risk curves."""
    input:
        table=ancient(planned("inputs")),
    output:
        curves="results/runs/{name}.csv",
    log:
        "results/logs/train/{name}.log",
    benchmark:
        "results/benchmarks/train/{name}.tsv"
    priority: 1
    threads: planned("needs.threads")
    resources:
        mem_mb=planned("needs.mem_mb"),
        runtime=planned("needs.runtime"),
        gpu=planned("needs.gpu"),
    params:
        experiment=planned("experiment"),
        code=planned("code"),
    message:
        "Training on {params.experiment.title}"
    script:
        "../scripts/train.py"


rule train_batch:
    """Several short runs on one data set, one after the other."""
    input:
        table=ancient(planned("inputs")),
    output:
        curves="results/batches/{name}.csv",
    log:
        "results/logs/train_batch/{name}.log",
    benchmark:
        "results/benchmarks/train_batch/{name}.tsv"
    priority: 2  # long jobs go first, so that no core waits at the end
    threads: planned("needs.threads")
    resources:
        mem_mb=planned("needs.mem_mb"),
        runtime=planned("needs.runtime"),
        gpu=planned("needs.gpu"),
    params:
        title=planned("title"),
        runs=planned("runs"),
        code=planned("code"),
    message:
        "Training on {params.title}"
    script:
        "../scripts/train_batch.py"


rule study:
    """One part of a study beyond the paper's figures: a function in studies/STUDY/compute.py."""
    input:
        tables=ancient(planned("inputs")),
    output:
        "results/studies/{name}.csv",
    log:
        "results/logs/study/{name}.log",
    benchmark:
        "results/benchmarks/study/{name}.tsv"
    priority: 2
    threads: planned("needs.threads")
    resources:
        mem_mb=planned("needs.mem_mb"),
        runtime=planned("needs.runtime"),
        gpu=planned("needs.gpu"),
    params:
        study=planned("study"),
        part=planned("part"),
        code=planned("code"),
    message:
        "Computing the study {params.study}: {params.part.title}"
    script:
        "../scripts/study.py"


rule sweep:
    """All runs of an own_data entry. It is one job, as its sizes may depend on the table's rows."""
    input:
        file=ancient(planned("files")),
        downloaded=ancient(planned("inputs")),
    output:
        "results/sweeps/{name}.csv",
    log:
        "results/logs/sweep/{name}.log",
    benchmark:
        "results/benchmarks/sweep/{name}.tsv"
    threads: planned("needs.threads")
    resources:
        mem_mb=planned("needs.mem_mb"),
        runtime=planned("needs.runtime"),
        gpu=planned("needs.gpu"),
    params:
        options=planned("options"),
        service=SETTINGS.uci,
        runs="results/runs",
        originals=planned("originals"),
        code=planned("code"),
    message:
        "Training on {params.options.data}"
    script:
        "../scripts/sweep.py"
