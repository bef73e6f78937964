"""The quantities that Theorems 2 to 11 bound, on the sphere.

Labels are ±1, so |y| ≤ 1 holds. Gradient flow is that of the infinitely wide network, except in
:func:`networks`.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from benign_overfitting.analysis.assumptions import Assumptions
from benign_overfitting.analysis.bounds import network_bound
from benign_overfitting.analysis.paper import THEOREM_CASE
from benign_overfitting.analysis.series import series
from benign_overfitting.analysis.spectrum import legendre, multiplicity, ntk_eigenvalue
from benign_overfitting.arrays import Array
from benign_overfitting.data.prepare import sphere
from benign_overfitting.data.split import Split
from benign_overfitting.experiment import FiniteWidth, Training
from benign_overfitting.models.dense import Spectrum
from benign_overfitting.models.filters import Filter, descent_filter, ridge_filter
from benign_overfitting.models.infinite import gamma_path
from benign_overfitting.randomness import stream

_CASE = Assumptions(**THEOREM_CASE)
_DIM = _CASE.dim
_GAMMAS = gamma_path(1e-6, 10)
_TIMES = np.geomspace(0.1, 1e6, 71)
# f* = (P₁ + P₂) / 2, in the last coordinate.
_ORDERS, _WEIGHT = (1, 2), 0.5


def table(sizes: list[int], draws: int, test_rows: int, seed: int) -> pd.DataFrame:
    """Six panels. The largest size serves wherever n is not on the axis."""
    n, seeds = max(sizes), range(seed, seed + draws)
    errors = pd.concat(part for draw in seeds for part in _decompositions(n, test_rows, draw))
    largest = errors.groupby(["panel", "series", "x"], sort=False).max().reset_index()
    fits = [*_fitting_noise(n, seed), *_by_size(sizes, seeds)]
    return pd.concat([*fits, largest, *_order_three(sizes, test_rows, seed)])


def networks(sizes: list[int], widths: list[int], training: Training, seed: int) -> pd.DataFrame:
    """The training risk of real networks on pure noise at time T_ε, and our bound on it."""
    time, parts = float(_CASE.time), []
    for width in widths:
        iterations = math.ceil(time / training.learning_rate)
        model = FiniteWidth(width=width, seed=seed, iterations=iterations, training=training)
        risks = [model.fit(_pure_noise(n, seed)).curves["train_risk"].iloc[-1] for n in sizes]
        parts.append(series("by size", f"network, at T_ε, m = {width:,}", sizes, risks))
    grid = np.geomspace(min(sizes), 10 * max(sizes), 40).round()
    bound = [network_bound(_DIM, n, time) for n in grid]
    return pd.concat([*parts, series("by size", "our bound, for any width", grid, bound)])


def _coin_flips(data: Split, seed: int) -> Split:
    """Training labels of ±1 whose mean is the clean target."""
    heads = stream(seed, "labels").random(data.n) < (1 + data.y_train) / 2
    return replace(data, y_train=2.0 * heads - 1)


def _pure_noise(n: int, seed: int) -> Split:
    return _coin_flips(sphere(n, _DIM, seed, test_rows=1, profile=np.zeros_like), seed)


def _flow_filter(times: Array) -> Filter:
    """(1 − exp(−2λt)) / λ, as descent with steps too small to tell from the flow."""
    step = 1e-9
    return descent_filter(times / step, learning_rate=step)


def _fitting_noise(n: int, seed: int) -> Iterator[pd.DataFrame]:
    spectrum = Spectrum(_pure_noise(n, seed))
    least, claimed = spectrum.eigenvalues[0], 1 / (5 * _DIM)
    risk = spectrum.risks(ridge_filter(_GAMMAS))[0][0]
    yield series("ridge fit", f"measured, n = {n:,}", 1 / _GAMMAS, risk)
    for name, eigenvalue in (("Theorem 2", claimed), ("from the true spectrum", least)):
        yield series("ridge fit", name, 1 / _GAMMAS, (_GAMMAS / (_GAMMAS + eigenvalue)) ** 2)
    risk = spectrum.risks(_flow_filter(_TIMES))[0][0]
    yield series("flow fit", f"measured, n = {n:,}", _TIMES, risk)
    yield series("flow fit", "Theorem 7", _TIMES, np.exp(-_TIMES / (4 * _DIM)))
    yield series("flow fit", "from the true spectrum", _TIMES, np.exp(-4 * least * _TIMES))


def _by_size(sizes: list[int], seeds: range) -> Iterator[pd.DataFrame]:
    """The least training risk over the draws, at the γ and the time where ε is promised."""
    gamma = next(float(c.limit) for c in _CASE.ridge() if c.quantity == "gamma")

    def risks(n: int, seed: int) -> Array:
        spectrum = Spectrum(_pure_noise(n, seed))
        ridge = ridge_filter(np.array([gamma]))
        flow = _flow_filter(np.array([float(_CASE.time)]))
        return np.array([spectrum.risks(path)[0].item() for path in (ridge, flow)])

    least = np.array([[risks(n, seed) for seed in seeds] for n in sizes]).min(axis=1)
    yield series("by size", "ridge, at Theorem 2's γ", sizes, least[:, 0])
    yield series("by size", "infinite width, at T_ε", sizes, least[:, 1])


def _harmonics(z: Array) -> Array:
    return np.asarray(_WEIGHT * np.column_stack([legendre(_DIM, order, z) for order in _ORDERS]))


def _decompositions(n: int, test_rows: int, seed: int) -> Iterator[pd.DataFrame]:
    """(3.1) and (4.4). The population solution shrinks each harmonic by a known share."""
    data = sphere(n, _DIM, seed, test_rows, profile=lambda z: _harmonics(z).sum(axis=1))
    spectrum = Spectrum(_coin_flips(data, seed))
    eigenvalues = np.array([[ntk_eigenvalue(_DIM, order)] for order in _ORDERS])
    powers = _WEIGHT**2 / np.array([multiplicity(_DIM, order) for order in _ORDERS])
    shrinkage = _GAMMAS / (eigenvalues + _GAMMAS)
    for panel, x, path, missing in (
        ("ridge split", 1 / _GAMMAS, ridge_filter(_GAMMAS), shrinkage),
        ("flow split", _TIMES, _flow_filter(_TIMES), np.exp(-2 * eigenvalues * _TIMES)),
    ):
        fitted = spectrum.predict(path, data.x_test)[0]
        population = _harmonics(data.x_test[:, -1]) @ (1 - missing)
        yield series(panel, "total", x, _norm(fitted - data.y_test[:, None]))
        yield series(panel, "approximation", x, np.sqrt(powers @ missing**2))
        yield series(panel, "estimation", x, _norm(fitted - population))
    # ½√ε, at the least ε that Assumption 1(ii), or 1(iii), admits for each γ.
    squared_norm = powers @ (1 / eigenvalues[:, 0])
    yield series("ridge split", "Theorem 3", 1 / _GAMMAS, np.sqrt(2 * _GAMMAS * squared_norm))
    bound = 2 * (1 + 1 / _GAMMAS) / _GAMMAS * np.sqrt(np.log(4 / _CASE.delta) / n)
    yield series("ridge split", "Theorem 4", 1 / _GAMMAS, bound)
    yield series("flow split", "Theorem 8", _TIMES, np.exp(-eigenvalues.min() * _TIMES / 2))


def _norm(errors: Array) -> Array:
    return np.asarray(np.sqrt(np.mean(errors**2, axis=0)))


def _order_three(sizes: list[int], test_rows: int, seed: int) -> Iterator[pd.DataFrame]:
    """f* = P₃(x₃) without noise, whose squared norm is 1/7."""
    for n in sizes:
        spectrum = Spectrum(sphere(n, 3, seed, test_rows, profile=lambda z: legendre(3, 3, z)))
        excess = spectrum.risks(_flow_filter(_TIMES))[1][0]
        yield series("order 3", f"n = {n:,}", _TIMES, excess)
    yield series("order 3", "predicting zero: 1/7", _TIMES, 1 / multiplicity(3, 3))
