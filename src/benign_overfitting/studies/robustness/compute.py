"""Do the crossings survive another split or another draw? All at infinite width."""

from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from benign_overfitting.analysis.summaries import landmark
from benign_overfitting.arrays import Array, unit_rows
from benign_overfitting.data.split import Split, with_ones
from benign_overfitting.experiment import Experiment, InfiniteWidth, Rows, Sphere, Training
from benign_overfitting.models.filters import Filter, descent_filter
from benign_overfitting.models.infinite import KernelSolver
from benign_overfitting.models.ntk import ntk
from benign_overfitting.models.run import Schedule

# Closed forms make a long horizon free.
_HORIZON = 10**9
_SCHEDULE = Schedule.of(_HORIZON, None, None)
_READINGS_SCHEDULE = Schedule.of(10**7, None, None)


def _crossings(
    variant: str,
    data: Sphere | Rows,
    *values: Array,
    sizes: list[int],
    noise: float,
    training: Training,
    seed: int,
    draws: int,
) -> pd.DataFrame:
    model = InfiniteWidth(iterations=_HORIZON, training=training)
    rows = []
    for draw, n in product(range(seed, seed + draws), sizes):
        run = Experiment(data=data, n=n, noise=noise, seed=draw, model=model).run(*values)
        rows.append({"variant": variant, "seed": draw, "n": n} | landmark(run.curves))
    return pd.DataFrame(rows)


def _shuffled(data: Rows, test_rows: int) -> Rows:
    """Shuffled, with one test set for every n, standardised on all the other rows."""
    return Rows(table=data.table, shuffle=True, test_rows=test_rows, standardise="train")


def _noise_draws(clean: Split, noise: float, seeds: range) -> Array:
    return np.array([clean.with_noise(noise, seed).y_train for seed in seeds])


def new_noise(
    values: Array,
    data: Rows,
    sizes: list[int],
    noise: float,
    training: Training,
    seed: int,
    draws: int,
) -> pd.DataFrame:
    """The config's own split, with new noise for each draw."""
    variant = f"{data.name}: {'one shuffle' if data.shuffle else 'file order'}"
    rows, seeds = [], range(seed, seed + draws)
    for n in sizes:
        clean = data.split(values, n=n, seed=seed)
        solver = KernelSolver(clean, targets=_noise_draws(clean, noise, seeds), **training.hardware)
        for draw, run in zip(seeds, solver.descent(_SCHEDULE, training.learning_rate), strict=True):
            rows.append({"variant": variant, "seed": draw, "n": n} | landmark(run.curves))
    return pd.DataFrame(rows)


def shuffled(values: Array, data: Rows, sizes: list[int], **settings: Any) -> pd.DataFrame:
    """A new shuffle for each draw."""
    split = _shuffled(data, len(values) - max(sizes))
    return _crossings(f"{data.name}: shuffled", split, values, sizes=sizes, **settings)


def repeated_rows(values: Array, data: Rows, sizes: list[int], **settings: Any) -> pd.DataFrame:
    """Shuffles of the table as it is, and of the table without the rows that repeat another."""
    distinct = np.unique(values, axis=0)
    split = _shuffled(data, len(distinct) - max(sizes))
    return pd.concat(
        _crossings(f"{data.name}: {variant}", split, rows, sizes=sizes, **settings)
        for variant, rows in (("all rows", values), ("distinct rows", distinct))
    )


def redrawn(data: Sphere, **settings: Any) -> pd.DataFrame:
    """The sphere, with new points and new noise for each draw."""
    return _crossings("Sphere: redrawn", data, **settings)


def _both_layers(x: Array, z: Array) -> Array:
    """The tangent kernel when the output weights train too: it gains E[relu(w·x) relu(w·z)]."""
    lengths = np.outer(np.sum(x * x, axis=1), np.sum(z * z, axis=1))
    return np.asarray(
        2 * ntk(x, z) + np.sqrt(np.maximum(lengths - (x @ z.T) ** 2, 0)) / (2 * np.pi)
    )


def momentum_filter(iterations: list[int], learning_rate: float, momentum: float) -> Filter:
    """Heavy-ball descent. A mode's residual obeys r' = (1 + β − 2ηλ) r − β r_before, from 1."""

    def gains(eigenvalues: Array) -> Array:
        # Smaller eigenvalues have not moved by the last iteration, and would only bring rounding.
        values = np.maximum(eigenvalues, 1e-3 * (1 - momentum) / max(iterations))[:, None]
        rates = 2 * learning_rate * values
        half = (1 + momentum - rates) / 2
        slow, fast = (half + sign * np.emath.sqrt(half**2 - momentum) for sign in (1, -1))
        share = (1 - rates - fast) / (slow - fast)
        residuals = share * slow**iterations + (1 - share) * fast**iterations
        return np.asarray((1 - residuals.real) / values)

    return gains


def readings(
    values: Array,
    data: Rows,
    sizes: list[int],
    noise: float,
    training: Training,
    seed: int,
    draws: int,
) -> pd.DataFrame:
    """Other networks, losses and optimisers that the paper's text might mean, for new noise."""
    rows, seeds = [], range(seed, seed + draws)
    for n in sizes:
        split = data.split(values, n=n, seed=seed)
        # Each reading is a kernel, a factor on the learning rate, and a momentum.
        speeds = {
            "as described": (1, 0),
            "momentum 0.9": (1, 0.9),
            "loss halved": (0.5, 0),
            "output scaled by √(2/m)": (2, 0),
            "output scaled by 2/√m": (4, 0),
            "loss summed": (n, 0),
        }
        for inputs, kernel, variants in (
            (np.asarray, ntk, speeds),
            (np.asarray, _both_layers, {"output layer trained": (1, 0)}),
            (with_ones, ntk, {"biases": (1, 0)}),
            (with_ones, _both_layers, {"biases, output layer trained": (1, 0)}),
            (lambda x: unit_rows(x)[0], ntk, {"rows of unit length": (1, 0)}),
        ):
            changed = replace(split, x_train=inputs(split.x_train), x_test=inputs(split.x_test))
            hardware = training.hardware if kernel is ntk else {}
            solver = KernelSolver(changed, kernel, _noise_draws(split, noise, seeds), **hardware)
            for name, (speed, momentum) in variants.items():
                marks = _landmarks(solver, speed * training.learning_rate, momentum, draws)
                labels = ({"variant": f"Reading: {name}", "seed": draw, "n": n} for draw in seeds)
                rows += [label | mark for label, mark in zip(labels, marks, strict=True)]
    return pd.DataFrame(rows)


def _landmarks(
    solver: KernelSolver, rate: float, momentum: float, draws: int
) -> list[dict[str, object]]:
    if rate * solver.top_eigenvalue >= 1 + momentum:
        return [{"status": "diverges"}] * draws
    times = _READINGS_SCHEDULE.measured
    path = momentum_filter(times, rate, momentum) if momentum else descent_filter(times, rate)
    runs = (zip(train, test, strict=True) for train, test in zip(*solver.risks(path), strict=True))
    return [landmark(_READINGS_SCHEDULE.record(risks).curves) for risks in runs]
