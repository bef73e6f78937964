# The config, and the name of every result.
#
# A result's name ends in a key: the hash of its settings, its data, its inputs' names, its code and
# its libraries. Whatever changes, the result that is wanted has a new name, and Snakemake builds it
# because it is missing. Each function here that calls `plan` names the results of one rule.

from benign_overfitting.workflow import collect_garbage_seldom

collect_garbage_seldom()

from benign_overfitting.identity import drop_old_bytecode

drop_old_bytecode()

import os
from functools import cache
from operator import attrgetter
from pathlib import Path
from types import SimpleNamespace

from snakemake.exceptions import WorkflowError

from benign_overfitting.data.uci import TABLES
from benign_overfitting.errors import BenignError
from benign_overfitting.experiment import Training
from benign_overfitting.files import BUNDLED, sha256
from benign_overfitting.identity import COMPUTING, NUMERICAL_LIBRARIES, Code, keyed, sources
from benign_overfitting.models.passes import choose_backend
from benign_overfitting.workflow import job, publishing, resources
from benign_overfitting.workflow.console import Console
from benign_overfitting.workflow.settings import parse_settings

try:
    SETTINGS = parse_settings(config)
except BenignError as error:
    raise WorkflowError(str(error)) from None

# A notebook exports its own backend, which matplotlib cannot import in another environment.
os.environ.pop("MPLBACKEND", None)
# A job's runs then reuse one another's memory, which Linux would otherwise take back and clear.
os.environ.setdefault(
    "GLIBC_TUNABLES",
    f"glibc.malloc.hugetlb=1:glibc.malloc.trim_threshold={2**30}:glibc.malloc.mmap_threshold={2**25}",
)

FIGURES = SETTINGS.figures
LECTURE = [name for name, figure in FIGURES.items() if figure.group == "Lecture"]
OUTPUT = SETTINGS.output
CONSOLE = Console()
CORES = workflow.resource_settings.cores or 1

DRAWING_LIBRARIES = (*NUMERICAL_LIBRARIES, "matplotlib", "pillow", "fonttools")
READING_LIBRARIES = ("pyarrow", "python-calamine", "ucimlrepo")

PLANNED = {}  # a result's name → all that its rule needs to know
NEEDED = set()  # the names of the results that this build's targets rest on
OUTDATED = []  # the published files that this build replaces


wildcard_constraints:
    name=r"[^/]+-[0-9a-f]{12}",
    figure="|".join(FIGURES),


@cache
def code(rule_file, script, *packages, libraries=NUMERICAL_LIBRARIES, without=()):
    """A rule's code: its file, its script, parts of the package, and libraries."""
    own = [BUNDLED / "workflow/rules" / rule_file, BUNDLED / "workflow/scripts" / script]
    return Code.of(
        own + [path for path in sources(*packages) if path.name not in without], libraries
    )


def plan(title, code, inputs=(), originals=(), needs=None, **settings):
    """Name a result. `inputs` are other results, and `originals` data files that no rule makes."""
    # Paths from the working folder where they can be, so that a checkout can move.
    local = [
        path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
        for path in originals
    ]
    hashes = {str(path): sha256(path) if path.is_file() else None for path in local}
    name = keyed(title, code.key, inputs, list(hashes.values()), settings)
    PLANNED[name] = SimpleNamespace(
        title=title,
        code=code,
        inputs=inputs,
        originals=hashes,
        files=list(hashes),
        needs=needs,
        **settings,
    )
    return name


def planned(field):
    """The function that gives a rule one field of the result that its wildcard names."""

    def find(wildcards):
        if wildcards.name not in PLANNED:  # it was asked for by its path, as a cluster's jobs do
            plan_everything()
        if wildcards.name not in PLANNED:
            raise WorkflowError(f"today's config, data and code have no result {wildcards.name}")
        NEEDED.add(wildcards.name)
        return attrgetter(field)(PLANNED[wildcards.name])

    return find


@cache
def raw_table(table):
    if SETTINGS.source == "uci":
        source, script, files = "uci", "download_table.py", []
    else:
        source, script, files = "bundled", "bundled_table.py", TABLES[table].paths
    name = plan(table, code("data.smk", script, "data"), originals=files, table=table)
    return f"results/raw/{source}/{name}.csv"


def run_curves(experiment):
    name = plan(
        experiment.title,
        code("train.smk", "train.py", *COMPUTING, libraries=experiment.model.training.libraries),
        inputs=[raw_table(table) for table in experiment.data.tables],
        needs=resources.for_run(experiment, CORES),
        experiment=experiment,
    )
    return f"results/runs/{name}.csv"


def batch_curves(runs):
    first = runs[0]
    name = plan(
        f"{first.title} and {len(runs) - 1} more",
        code("train.smk", "train_batch.py", *COMPUTING, libraries=first.model.training.libraries),
        inputs=[raw_table(table) for table in first.data.tables],
        needs=resources.for_batch(runs, CORES),
        runs=runs,
    )
    return f"results/batches/{name}.csv"


def part_table(study, part):
    folder = study.folder()
    packages = *COMPUTING, "studies/__init__.py", f"studies/{folder}", *study.packages
    libraries = *part.training.libraries, *study.libraries
    name = plan(
        f"{folder}: {part.function}",
        code(
            "train.smk",
            "study.py",
            *packages,
            libraries=libraries,
            without=("draw.py", "claims.py"),
        ),
        inputs=[raw_table(table) for table in part.tables],
        needs=resources.for_part(part),
        study=folder,
        part=part,
    )
    return f"results/studies/{name}.csv"


def sweep_table(figure_name, options):
    downloaded = SETTINGS.source == "uci" and options.data in TABLES
    libraries = *Training.of(options).libraries, *READING_LIBRARIES
    name = plan(
        figure_name,
        code("train.smk", "sweep.py", *COMPUTING, "sweeps", libraries=libraries),
        inputs=[raw_table(options.data)] if downloaded else [],
        originals=[] if downloaded else options.files,
        needs=resources.for_sweep(options),
        options=options.without_style,
    )
    return f"results/sweeps/{name}.csv"


@cache
def figure_table(figure_name):
    figure = FIGURES[figure_name]
    if figure.sweep:
        return sweep_table(figure_name, figure.sweep)
    processes = figure.processes
    curves = [batch_curves(runs) if runs[1:] else run_curves(runs[0]) for runs, _ in processes]
    name = plan(
        figure_name,
        code("figures.smk", "figure_table.py", *COMPUTING),
        inputs=curves + [part_table(figure.study, part) for part in figure.parts],
        labels=[labels for _, labels in processes] + [{0: part.labels} for part in figure.parts],
        kind=figure.table,
    )
    return f"results/tables/{name}.csv"


@cache
def figure_picture(figure_name):
    """The path of both pictures, without its suffix."""
    figure = FIGURES[figure_name]
    packages, libraries = (*COMPUTING, "plots"), DRAWING_LIBRARIES
    if study := figure.study:
        packages += ("studies/__init__.py", f"studies/{study.folder()}", *study.packages)
        libraries += study.libraries
    name = plan(
        figure_name,
        code("figures.smk", "draw.py", *packages, libraries=libraries, without=("claims.py",)),
        inputs=[figure_table(figure_name)],
        plot=figure.plot,
        options=figure.options,
    )
    return f"results/pictures/{name}"


@cache
def ledger():
    """The path of the claims' table and page, without its suffix."""
    figures = {name: figure for name, figure in FIGURES.items() if not figure.sweep}
    name = plan(
        "claims",
        code("claims.smk", "judge.py", *COMPUTING, "claims", "studies", without=("draw.py",)),
        inputs=list(map(figure_table, figures)),
        figures=list(figures),
        experiments=(
            FIGURES["figure_draws"].options["experiments"] if "figure_draws" in FIGURES else {}
        ),
        studies=[figure.plot for figure in figures.values() if figure.study],
    )
    return f"results/claims/{name}"


def plan_everything():
    return [ledger(), *map(figure_picture, FIGURES)]


def published(*figures):
    return [
        str(OUTPUT / f"{name}.{suffix}") for name in figures for suffix in ("png", "pdf", "csv")
    ]


def to_publish(name, results):
    """The inputs of a rule that copies `results` to OUTPUT, with a stamp if the copies are old."""
    copies = {str(OUTPUT / f"{name}{Path(result).suffix}"): result for result in results}
    if publishing.is_current(copies):
        return {"results": results}
    OUTDATED.extend(copies)
    return {"results": results, "stamp": publishing.outdate(copies)}


def figure_files(wildcards):
    picture, table = figure_picture(wildcards.figure), figure_table(wildcards.figure)
    return to_publish(wildcards.figure, [f"{picture}.png", f"{picture}.pdf", table])


def ledger_files(wildcards):
    path = ledger()
    return to_publish("claims", [f"{path}.csv", f"{path}.md"])


def caption(wildcards):
    return FIGURES[wildcards.figure].caption


def category(wildcards):
    return FIGURES[wildcards.figure].group


onstart:
    if workflow.local_exec:
        try:
            # A cluster's login node need not have the GPU that its jobs will get.
            choose_backend(SETTINGS.device, SETTINGS.backend)
        except BenignError as error:
            raise WorkflowError(str(error)) from None
        # The limit on jobs a second is for clusters. Its timers delay the exit by a second, and
        # multiply until they take a tenth of a core. Snakemake has no option to turn it off.
        workflow.scheduler.job_rate_limiter = None
    # The old figures go first, so that a build that fails leaves none of them behind.
    for path in OUTDATED:
        Path(path).unlink(missing_ok=True)
    CONSOLE.brief = not workflow.output_settings.verbose


onsuccess:
    try:
        needed = [PLANNED[name] for name in NEEDED]
        for one in {(one.code.key, *one.originals.items()): one for one in needed}.values():
            job.require_unchanged(one.code, one.originals)
    except (BenignError, OSError) as error:
        raise WorkflowError(str(error)) from None
