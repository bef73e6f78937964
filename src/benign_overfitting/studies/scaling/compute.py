"""The paper's Definition 1, directly: how small can both risks be at once, as n grows?

``ratio`` is the least max(training, excess) / σ² along a path.
"""

import math
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from benign_overfitting.analysis.summaries import least_larger_risk
from benign_overfitting.arrays import Array
from benign_overfitting.experiment import Experiment, FiniteWidth, InfiniteWidth, Sphere, Training
from benign_overfitting.models.infinite import KernelSolver, gamma_path, kernel_ridge
from benign_overfitting.models.ntk import ntk
from benign_overfitting.models.theory import floor_limit, ridge_theory

_COLUMNS = ["model", "dim", "seed", "n", "ratio"]
_GAMMAS, _NO_RIDGE = gamma_path(1e-16, 10), 1e-13
# Above this n the draws share their inputs, and so their products with the kernel.
_OWN_INPUTS = 10_000
_PREDICTED_SIZES = np.geomspace(10, 1e9, 33).round().astype(int)
_LONGEST_RUN = 10**9

Row = tuple[str, int, int, float, float]


def _predicted(model: str, dim: int, n: int, noise: float, seed: int) -> Row:
    curves = ridge_theory(dim, n, _GAMMAS, noise).curves
    return model, dim, seed, n, least_larger_risk(curves) / noise**2


def _measured(
    model: str, sphere: Sphere, n: int, draws: int, noise: float, seed: int, training: Training
) -> Iterator[Row]:
    seeds = range(seed, seed + draws)
    # The prediction says how far to look at first, which saves solving the path many times.
    guess = ridge_theory(sphere.dim, n, _GAMMAS, noise)
    first = 1 / np.fmax(guess.crossing.iteration, guess.trough.iteration)
    ends = _GAMMAS[np.clip(np.sum(first / 1.5 <= _GAMMAS), 30, len(_GAMMAS) - 1) :: 3]
    for batch in [seeds] if n > _OWN_INPUTS else [[draw] for draw in seeds]:
        data = sphere.split(n=n, seed=batch[0])
        targets = np.array([data.with_noise(noise, draw).y_train for draw in batch])
        solver = KernelSolver(data, targets=targets, smallest_gamma=ends[0], **training.hardware)
        # Past the crossing the excess risk is the larger, so the path ends once that is rising.
        for smallest in ends:
            runs = solver.ridge(gamma_path(smallest, 10))
            if all(run.crossing.status != "never" and run.trough.interior for run in runs):
                break
        for draw, run in zip(batch, runs, strict=True):
            yield model, sphere.dim, draw, n, least_larger_risk(run.curves) / noise**2


def ridge(sphere: Sphere, sizes: list[int], noise: float, seed: int, **more: Any) -> pd.DataFrame:
    """Measurements in one dimension, the prediction, and its limit."""
    dim = sphere.dim
    rows: list[Row] = []
    for n in sizes:
        rows += _measured("ridge", sphere, n, noise=noise, seed=seed, **more)
    rows += [
        _predicted("predicted", dim, n, noise, seed) for n in sorted({*_PREDICTED_SIZES, *sizes})
    ]
    return pd.DataFrame([*rows, ("limit", dim, seed, math.inf, floor_limit(dim))], columns=_COLUMNS)


def growing_dimension(
    sphere: Sphere, sizes: list[int], noise: float, seed: int, **more: Any
) -> pd.DataFrame:
    """The same with d = n^(2/3), while each draw has its own inputs. The prediction goes further.

    Then n is far above the d linear harmonics, and far below the d²/2 quadratic ones.
    """
    rows: list[Row] = []
    for n in sorted({*sizes, *(int(n) for n in _PREDICTED_SIZES if max(sizes) < n <= 10**6)}):
        wider = sphere.model_copy(update={"dim": max(2, round(n ** (2 / 3)))})
        rows.append(_predicted("growing, predicted", wider.dim, n, noise, seed))
        if n in sizes and n <= _OWN_INPUTS:
            rows += _measured("growing", wider, n, noise=noise, seed=seed, **more)
    return pd.DataFrame(rows, columns=_COLUMNS)


def interpolation(
    sphere: Sphere, sizes: list[int], draws: int, noise: float, seed: int, training: Training
) -> pd.DataFrame:
    """Exact fits, by the tangent kernel and with a narrow spike added, after Haas et al. (2023)."""
    rows = []
    for n, draw in product(sizes, range(seed, seed + draws)):

        def spiked(x: Array, z: Array, width: float = 0.3 / n) -> Array:
            return np.asarray(ntk(x, z) + 4 * np.exp(-cdist(x, z, "sqeuclidean") / width**2))

        data = sphere.split(n=n, seed=draw).with_noise(noise, draw)
        runs = {
            "interpolation": kernel_ridge(data, _NO_RIDGE, **training.hardware),
            "spike": kernel_ridge(data, _NO_RIDGE, spiked),
        }
        for model, run in runs.items():
            larger = run.curves[["train_risk", "test_risk"]].to_numpy().max()
            rows.append((model, sphere.dim, draw, n, larger / noise**2))
    return pd.DataFrame(rows, columns=_COLUMNS)


def descent(
    sphere: Sphere,
    sizes: list[int],
    width: int,
    draws: int,
    noise: float,
    seed: int,
    training: Training,
) -> pd.DataFrame:
    """The real network, and its limit of infinite width, on the same samples."""
    rows = []
    horizon: dict[str, Any] = {"iterations": 10_000, "max_iterations": _LONGEST_RUN}
    for n, draw in product(sizes, range(seed, seed + draws)):
        for name, model in (
            ("network", FiniteWidth(width=width, seed=draw, training=training, **horizon)),
            ("descent", InfiniteWidth(training=training, **horizon)),
        ):
            curves = Experiment(data=sphere, n=n, noise=noise, seed=draw, model=model).run().curves
            rows.append((name, sphere.dim, draw, n, least_larger_risk(curves) / noise**2))
    return pd.DataFrame(rows, columns=_COLUMNS)
