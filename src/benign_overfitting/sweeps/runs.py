"""Train a sweep's runs, keeping each one as it finishes."""

import io
import logging
from itertools import product
from pathlib import Path

import pandas as pd

from benign_overfitting.analysis.summaries import stack
from benign_overfitting.errors import ArtifactError
from benign_overfitting.experiment import Experiment
from benign_overfitting.files import csv_text, write_text
from benign_overfitting.identity import COMPUTING, Code, keyed, sources
from benign_overfitting.provenance import history, recorded
from benign_overfitting.sweeps.choices import Prepared

log = logging.getLogger(__name__)


def run_all(sweep: Prepared, folder: Path | None) -> pd.DataFrame:
    """All curves. A run in ``folder`` is reused if its data, settings and code are the same."""
    options = sweep.options
    seeds = range(options.seed, options.seed + options.seeds)
    # The largest n goes first: a learning rate that diverges shows there, before any waiting.
    experiments = {
        (noise, n, seed): sweep.experiment(n, noise, seed)
        for noise, n, seed in product(options.noise, reversed(options.sizes or []), seeds)
    }
    libraries = next(iter(experiments.values())).model.training.libraries
    code = Code.of(sources(*COMPUTING), libraries) if folder else None
    texts = {}
    for count, (labels, experiment) in enumerate(experiments.items(), 1):
        path = folder and code and folder / f"{keyed(experiment.title, experiment, code.key)}.csv"
        kept = _kept(path) if path else None
        verb = "Reusing" if kept else "Training"
        log.info("%s run %d of %d: %s", verb, count, len(experiments), experiment.title)
        texts[labels] = kept or csv_text(experiment.run(*sweep.values).curves)
        if path and code and not kept:
            _keep(path, texts[labels], experiment, code)
    table = stack(
        ({"noise": noise, "n": n, "seed": seed}, pd.read_csv(io.StringIO(text)))
        for (noise, n, seed), text in sorted(texts.items())
    )
    return table.drop(columns=[key for key in ("noise", "seed") if table[key].nunique() == 1])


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
