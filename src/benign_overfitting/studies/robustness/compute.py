"""Do the crossings survive another split or another draw? All at infinite width."""

from typing import Any

import numpy as np
import pandas as pd

from benign_overfitting.analysis.summaries import landmark
from benign_overfitting.arrays import Array
from benign_overfitting.data.split import Split
from benign_overfitting.experiment import Experiment, InfiniteWidth, Rows, Sphere, Training
from benign_overfitting.models.infinite import KernelSolver
from benign_overfitting.models.ntk import ntk
from benign_overfitting.models.run import Schedule

# Closed forms make a long horizon free.
_HORIZON = 10**9
_SCHEDULE = Schedule.of(_HORIZON, None, None)


def _crossings(
    variant: str,
    data: Sphere | Rows,
    *values: Array,
    sizes: list[int],
    noise: float,
    training: Training,
    seed: int,
) -> pd.DataFrame:
    model = InfiniteWidth(iterations=_HORIZON, training=training)
    rows = []
    for n in sizes:
        run = Experiment(data=data, n=n, noise=noise, seed=seed, model=model).run(*values)
        rows.append({"variant": variant, "seed": seed, "n": n} | landmark(run.curves))
    return pd.DataFrame(rows)


def _shuffled(data: Rows, test_rows: int) -> Rows:
    """Shuffled, with one test set for every n, standardised on all the other rows."""
    return Rows(table=data.table, shuffle=True, test_rows=test_rows, standardise="train")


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
    rows = []
    for n in sizes:
        clean, seeds = data.split(values, n=n, seed=seed), range(seed, seed + draws)
        targets = np.array([clean.with_noise(noise, draw).y_train for draw in seeds])
        solver = KernelSolver(clean, targets=targets, **training.hardware)
        for draw, run in zip(seeds, solver.descent(_SCHEDULE, training.learning_rate), strict=True):
            rows.append({"variant": variant, "seed": draw, "n": n} | landmark(run.curves))
    return pd.DataFrame(rows)


def shuffled(values: Array, data: Rows, sizes: list[int], **settings: Any) -> pd.DataFrame:
    """One shuffled split."""
    split = _shuffled(data, len(values) - max(sizes))
    return _crossings(f"{data.name}: shuffled", split, values, sizes=sizes, **settings)


def repeated_rows(values: Array, data: Rows, sizes: list[int], **settings: Any) -> pd.DataFrame:
    """One shuffled split of the table as it is, and one without the rows that repeat another."""
    distinct = np.unique(values, axis=0)
    split = _shuffled(data, len(distinct) - max(sizes))
    return pd.concat(
        _crossings(f"{data.name}: {variant}", split, rows, sizes=sizes, **settings)
        for variant, rows in (("all rows", values), ("distinct rows", distinct))
    )


def redrawn(data: Sphere, seed: int, draws: int, **settings: Any) -> pd.DataFrame:
    """The sphere, with new points and new noise for each draw."""
    return pd.concat(
        _crossings("Sphere: redrawn", data, seed=seed + draw, **settings) for draw in range(draws)
    )


def _both_layers(x: Array, z: Array) -> Array:
    """The tangent kernel when the output weights train too: it gains E[relu(w·x) relu(w·z)]."""
    lengths = np.outer(np.sum(x * x, axis=1), np.sum(z * z, axis=1))
    return np.asarray(
        2 * ntk(x, z) + np.sqrt(np.maximum(lengths - (x @ z.T) ** 2, 0)) / (2 * np.pi)
    )


def _with_bias(x: Array) -> Array:
    return np.column_stack([x, np.ones(len(x))])


def _unit_rows(x: Array) -> Array:
    return np.asarray(x / np.linalg.norm(x, axis=1, keepdims=True))


def readings(
    values: Array, data: Rows, sizes: list[int], noise: float, training: Training, seed: int
) -> pd.DataFrame:
    """Other networks and losses that the paper's text might mean. Each is a kernel and a speed."""
    rows = []
    for n in sizes:
        split = data.split(values, n=n, seed=seed).with_noise(noise, seed)
        speeds = {
            "as described": 1.0,
            "loss halved": 0.5,
            "output scaled by √(2/m)": 2.0,
            "output scaled by 2/√m": 4.0,
            "loss summed": float(n),
        }
        for inputs, kernel, variants in (
            (np.asarray, ntk, speeds),
            (np.asarray, _both_layers, {"output layer trained": 1.0}),
            (_with_bias, ntk, {"biases": 1.0}),
            (_with_bias, _both_layers, {"biases, output layer trained": 1.0}),
            (_unit_rows, ntk, {"rows of unit length": 1.0}),
        ):
            changed = Split(
                inputs(split.x_train), split.y_train, inputs(split.x_test), split.y_test
            )
            solver = KernelSolver(changed, kernel, **training.hardware if kernel is ntk else {})
            for name, speed in variants.items():
                rate = speed * training.learning_rate
                result: dict[str, object] = {"status": "diverges"}
                if rate * solver.top_eigenvalue < 1:
                    result = landmark(solver.descent(_SCHEDULE, rate)[0].curves)
                rows.append({"variant": f"Reading: {name}", "seed": seed, "n": n} | result)
    return pd.DataFrame(rows)
