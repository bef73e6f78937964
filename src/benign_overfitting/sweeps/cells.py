"""Train a sweep's cells, keeping each one as it finishes."""

import io
import logging
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from benign_overfitting.analysis.summaries import stack
from benign_overfitting.data.split import Split
from benign_overfitting.files import csv_text, fingerprint, sha256, write_text
from benign_overfitting.imports import source_files
from benign_overfitting.models.descent import train
from benign_overfitting.models.infinite import gamma_path, kernel_ridge, train_ntk
from benign_overfitting.models.network import Network
from benign_overfitting.models.run import Run
from benign_overfitting.sweeps.choices import Prepared
from benign_overfitting.sweeps.options import Options

log = logging.getLogger(__name__)

_TRAINING = {"iterations", "max_iterations", "learning_rate"}
_IDENTITY = {*_TRAINING, "test_rows", "seed", "model", "width", "device"}


def _fit(options: Options, data: Split, seed: int) -> Run:
    training: dict[str, Any] = options.model_dump(include=_TRAINING)
    if options.model == "krr":
        return kernel_ridge(data, gamma_path(1e-8, 10))
    if options.width == "inf":
        return train_ntk(data, **training)
    network = Network.antisymmetric(options.width, data.dim, seed)
    return train(network, data, device=options.device, **training)


@cache
def _code() -> list[str]:
    return [sha256(path) for path in source_files("sweeps.cells")]


def run_cells(sweep: Prepared, folder: Path | None) -> pd.DataFrame:
    """All curves. A cell in ``folder`` is reused if its data, settings and code are the same."""
    options = sweep.options
    shared = [sweep.data_hash, options.model_dump(include=_IDENTITY), _code()]
    seeds = range(options.seed, options.seed + options.seeds)
    # The largest n goes first: a learning rate that diverges shows there, before any waiting.
    cells = list(product(options.noise, reversed(options.sizes or []), seeds))
    texts = {}
    for count, (noise, n, seed) in enumerate(cells, 1):
        name = f"n{n}-{fingerprint([shared, noise, n, seed])}"
        text = _kept(folder, name) if folder else None
        verb = "Reusing" if text else "Training"
        log.info(
            "%s cell %d of %d: n = %d, noise %g, seed %d", verb, count, len(cells), n, noise, seed
        )
        if text is None:
            text = csv_text(
                _fit(options, sweep.split(n).with_noise(noise, options.seed), seed).curves
            )
            if folder:
                write_text(folder / f"{name}-{fingerprint(text)}.csv", text)
        texts[noise, n, seed] = text
    table = stack(
        ({"noise": noise, "n": n, "seed": seed}, pd.read_csv(io.StringIO(text)))
        for (noise, n, seed), text in sorted(texts.items())
    )
    return table.drop(columns=[key for key in ("noise", "seed") if table[key].nunique() == 1])


def _kept(folder: Path, name: str) -> str | None:
    """A finished cell. Its file's name ends in the fingerprint of its content."""
    for path in folder.glob(f"{name}-*.csv"):
        text = path.read_bytes().decode(errors="replace")
        if path.stem.endswith(fingerprint(text)):
            return text
        log.warning("%s is damaged, so its cell is trained again.", path)
        path.unlink()
    return None
