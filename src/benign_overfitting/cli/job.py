"""The command that every Snakemake rule runs."""

import argparse
import gc
import json
from importlib import import_module
from pathlib import Path

from benign_overfitting.cli.failures import reported
from benign_overfitting.pipeline.records import run_job

_FILES = ("inputs", "originals", "code", "outputs")


def main() -> None:
    # Jobs are short and mostly import: collecting garbage meanwhile, or at exit, is waste.
    gc.set_threshold(500_000)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rule")
    parser.add_argument("step", help="a module in pipeline/steps")
    parser.add_argument("params", type=json.loads, help="the step's settings, as JSON")
    for name in _FILES:
        parser.add_argument(f"--{name}", nargs="*", type=Path, default=[])
    args = parser.parse_args()
    with reported(f"Error while making {args.outputs[0]}"):
        step = import_module(f"benign_overfitting.pipeline.steps.{args.step}").run
        run_job(step, args.rule, args.params, **{name: getattr(args, name) for name in _FILES})
    gc.freeze()


if __name__ == "__main__":
    main()
