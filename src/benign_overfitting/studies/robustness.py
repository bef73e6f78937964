"""Do the crossings survive another split or another draw? All at infinite width."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from benign_overfitting.analysis.summaries import landmark
from benign_overfitting.arrays import Array
from benign_overfitting.data.prepare import sphere, split_table
from benign_overfitting.data.split import Split
from benign_overfitting.models.infinite import Spectrum
from benign_overfitting.models.ntk import ntk
from benign_overfitting.models.run import Schedule

# Closed forms make a long horizon free.
_SCHEDULE = Schedule.of(10**9, None, None)
_in_file_order = partial(split_table, shuffle=False, test_rows=None, standardise="table")


def _runs(
    variant: str,
    split: Callable[..., Split],
    sizes: list[int],
    noise: float,
    learning_rate: float,
    seed: int,
) -> pd.DataFrame:
    rows = []
    for n in sizes:
        spectrum = Spectrum(split(n, seed=seed).with_noise(noise, seed))
        curves = spectrum.descent(_SCHEDULE, learning_rate).curves
        rows.append({"variant": variant, "seed": seed, "n": n} | landmark(curves))
    return pd.DataFrame(rows)


def _sound(table: Array, test_rows: int) -> Callable[..., Split]:
    """Shuffled, with one test set for every n, standardised on all the other rows."""
    return partial(split_table, table, shuffle=True, test_rows=test_rows, standardise="train")


def file_order(
    abalone: Array, sizes: list[int], noise: float, learning_rate: float, seed: int, draws: int
) -> pd.DataFrame:
    """Figure 2's protocol, with new noise for each draw."""
    rows = []
    for n in sizes:
        clean = Spectrum(_in_file_order(abalone, n, seed=seed))
        for draw in range(seed, seed + draws):
            noisy = clean.with_targets(clean.data.with_noise(noise, draw).y_train)
            mark = landmark(noisy.descent(_SCHEDULE, learning_rate).curves)
            rows.append({"variant": "Abalone: file order", "seed": draw, "n": n} | mark)
    return pd.DataFrame(rows)


def shuffled(
    abalone: Array, sizes: list[int], noise: float, learning_rate: float, seed: int
) -> pd.DataFrame:
    """One shuffled split of Abalone."""
    split = _sound(abalone, len(abalone) - max(sizes))
    return _runs("Abalone: shuffled", split, sizes, noise, learning_rate, seed)


def repeated_rows(
    wine: Array, sizes: list[int], noise: float, learning_rate: float, seed: int
) -> pd.DataFrame:
    """One shuffled split of Wine as it is, and one without the rows that repeat another."""
    distinct = np.unique(wine, axis=0)
    return pd.concat(
        _runs(variant, _sound(table, len(distinct) - max(sizes)), sizes, noise, learning_rate, seed)
        for variant, table in (("Wine: all rows", wine), ("Wine: distinct rows", distinct))
    )


def redrawn(
    sizes: list[int], noise: float, learning_rate: float, seed: int, draws: int
) -> pd.DataFrame:
    """Figure 4's sphere, with new points and new noise for each draw."""
    return pd.concat(
        _runs("Sphere: redrawn", partial(sphere, dim=3), sizes, noise, learning_rate, seed + draw)
        for draw in range(draws)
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
    abalone: Array, sizes: list[int], noise: float, learning_rate: float, seed: int
) -> pd.DataFrame:
    """Other networks and losses that the paper's text might mean. Each is a kernel and a speed."""
    rows = []
    for n in sizes:
        data = _in_file_order(abalone, n, seed=seed).with_noise(noise, seed)
        speeds = {
            "as described": 1.0, "loss halved": 0.5, "output scaled by √(2/m)": 2.0,
            "output scaled by 2/√m": 4.0, "loss summed": float(n),
        }  # fmt: skip
        for inputs, kernel, variants in (
            (np.asarray, ntk, speeds),
            (np.asarray, _both_layers, {"output layer trained": 1.0}),
            (_with_bias, ntk, {"biases": 1.0}),
            (_with_bias, _both_layers, {"biases, output layer trained": 1.0}),
            (_unit_rows, ntk, {"rows of unit length": 1.0}),
        ):
            changed = Split(inputs(data.x_train), data.y_train, inputs(data.x_test), data.y_test)
            spectrum = Spectrum(changed, kernel)
            for name, speed in variants.items():
                rate = speed * learning_rate
                result: dict[str, object] = {"status": "diverges"}
                if rate * spectrum.eigenvalues[-1] < 1:
                    result = landmark(spectrum.descent(_SCHEDULE, rate).curves)
                rows.append({"variant": f"Reading: {name}", "seed": seed, "n": n} | result)
    return pd.DataFrame(rows)
