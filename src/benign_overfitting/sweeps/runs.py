"""Train a sweep's runs, keeping each one as it finishes."""

import io
import logging
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from benign_overfitting.analysis.summaries import stack
from benign_overfitting.data.split import Split
from benign_overfitting.errors import ArtifactError
from benign_overfitting.experiment import Experiment
from benign_overfitting.files import csv_text, write_text
from benign_overfitting.identity import COMPUTING, Code, keyed, sources
from benign_overfitting.models.run import Run
from benign_overfitting.provenance import history, recorded
from benign_overfitting.sweeps.answer import run_row
from benign_overfitting.sweeps.choices import Prepared

log = logging.getLogger(__name__)

_LABELS = "noise", "n", "seed", "draw"


def run_all(sweep: Prepared, folder: Path | None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """All curves, and a row for each run.

    A run in ``folder`` is reused if its data, settings and code are the same.
    """
    options = sweep.options
    seeds, draws = range(options.seed, options.seed + options.seeds), range(options.draws or 1)
    # The largest n goes first: a learning rate that diverges shows there, before any waiting.
    experiments = {
        (noise, n, seed, draw): sweep.experiment(n, noise, seed, draw)
        for noise, n, seed, draw in product(
            options.noise, reversed(options.sizes or []), seeds, draws
        )
    }
    libraries = next(iter(experiments.values())).model.training.libraries
    code = Code.of(sources(*COMPUTING, "sweeps/runs.py"), libraries) if folder else None
    runs = {}
    for count, (labels, experiment) in enumerate(experiments.items(), 1):
        path = folder and code and folder / f"{keyed(experiment.title, experiment, code.key)}.csv"
        kept = _kept(path) if path else None
        verb = "Reusing" if kept else "Training"
        log.info("%s run %d of %d: %s", verb, count, len(experiments), experiment.title)
        data = experiment.split(*sweep.values)
        text = kept or csv_text(_curves(experiment.run(*sweep.values), data))
        if path and code and not kept:
            _keep(path, text, experiment, code)
        curves = pd.read_csv(io.StringIO(text))
        runs[labels] = curves.drop(columns="error_rate"), pd.DataFrame([run_row(curves, data)])
    curves, rows = (
        stack(
            (dict(zip(_LABELS, labels, strict=True)), runs[labels][at]) for labels in sorted(runs)
        )
        for at in (0, 1)
    )
    single = [key for key in ("noise", "seed", "draw") if rows[key].nunique() == 1]
    return curves.drop(columns=single), rows.drop(columns=single).dropna(axis=1, how="all")


def _curves(run: Run, data: Split) -> pd.DataFrame:
    """For a target with two levels, the last row also has the share of wrong test labels."""
    rates, levels = np.full(len(run.curves), np.nan), np.unique(data.y_test)
    if len(levels) == 2:
        rates[-1] = np.mean(
            (run.predict(data.x_test) > levels.mean()) != (data.y_test == levels[1])
        )
    return run.curves.assign(error_rate=rates)


def _kept(path: Path) -> str | None:
    if not path.exists():
        return None
    try:
        history(path)
    except ArtifactError:
        log.warning("%s is damaged, so it is trained again.", path)
        return None
    return path.read_text(encoding="utf-8")


def _keep(path: Path, text: str, experiment: Experiment, code: Code) -> None:
    code.require_unchanged()
    with recorded("train", {"experiment": experiment}, code, [path]) as (scratch,):
        write_text(scratch, text)
