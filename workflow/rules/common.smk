import json
import os
import shlex
import sys

from snakemake.exceptions import WorkflowError

from benign_overfitting.errors import BenignError
from benign_overfitting.files import BUNDLED
from benign_overfitting.pipeline import jobs, paths
from benign_overfitting.pipeline.plan import Plan
from benign_overfitting.pipeline.settings import parse_settings

try:
    SETTINGS = parse_settings(config)
    PLAN = Plan(SETTINGS)
except BenignError as error:
    raise WorkflowError(str(error)) from None

ENVIRONMENT = str(BUNDLED / "environment.yml")
# Kept out of the params: another name for the same interpreter must rerun nothing.
os.environ["BENIGN_PYTHON"] = sys.executable
# Snakemake sets the BLAS and OpenMP thread counts, but not Numba's.
RUN = (
    'NUMBA_NUM_THREADS={threads} "$BENIGN_PYTHON" -m benign_overfitting.cli.job {params.job} '
    "--inputs {input.cached:q} --originals {input.originals:q} --code {input.code:q} "
    "--outputs {output:q} 2>&1 | tee {log:q}"
)


envvars:
    "BENIGN_PYTHON",


wildcard_constraints:
    dataset=r"\w+-[0-9a-f]+",
    n=r"\d+",
    noise=r"[^/]+",


onstart:
    # A cluster's login node need not have the GPU that its jobs will get.
    if workflow.local_exec:
        try:
            jobs.require_device(SETTINGS)
        except BenignError as error:
            raise WorkflowError(str(error)) from None


def files_of(describe):
    """The input function of a rule whose job is `describe(PLAN, **wildcards)`."""

    def files(wildcards):
        return describe(PLAN, **wildcards).files()

    return unpack(files)


def command_of(describe, rule):
    """The job's arguments with all its settings, as one param, so that any change is seen."""

    def command(wildcards):
        job = describe(PLAN, **wildcards)
        return shlex.join([rule, job.step, json.dumps(job.params)])

    return command


def need(describe, resource):
    """One of the job's threads, mem_mb, runtime or gpu."""

    def amount(wildcards):
        return getattr(describe(PLAN, **wildcards), resource)

    return amount


def targets(names):
    """The files of the named figures, and their raw tables from the chosen source."""
    return [path for name in names for path in PLAN.targets(name)]
