"""Exact kernel methods: descent at infinite width, and kernel ridge regression."""

import copy
import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.linalg import eigh_tridiagonal, lapack

from benign_overfitting.arrays import Array, finite_array, positive_number
from benign_overfitting.data.split import Split
from benign_overfitting.models.limits import require_small
from benign_overfitting.models.ntk import geometric_sum, ntk, require_stable
from benign_overfitting.models.run import Run, Schedule

_TILE_ENTRIES = 1 << 18
_BLOCK = 64  # of LAPACK's blocked routines, which sizes their workspace


class Spectrum:
    """K/n = U diag(λ) Uᵀ on the training inputs: 24 n² bytes and O(n³) time, once.

    Both methods predict K(x, X) U diag(g(λ)) Uᵀ y / n, each with its own filter g.
    """

    def __init__(self, data: Split, kernel: Callable[[Array, Array], Array] = ntk) -> None:
        require_small(data.n)
        self.data, self._kernel = data, kernel
        # K = Q T Qᵀ with T tridiagonal, and U = QV. Applying Q to the few vectors that need it,
        # and never forming U, saves a third of the time.
        gram = kernel(data.x_train, data.x_train).T  # column order lets LAPACK work in place
        gram, diagonal, beside, self._scales, _ = lapack.dsytrd(
            gram, lower=1, lwork=_BLOCK * data.n, overwrite_a=1
        )
        self._reflectors = np.asfortranarray(gram[1:, :-1])
        del gram
        values, self._vectors = eigh_tridiagonal(diagonal, beside)
        self.eigenvalues: Array = np.maximum(values, 0) / data.n
        self._targets = self._in_eigenbasis(data.y_train)

    def _in_eigenbasis(self, y: Array) -> Array:
        """Uᵀy, as a column."""
        return np.asarray(self._vectors.T @ self._reflect("T", y[:, None]))

    def _reflect(self, transpose: Literal["N", "T"], columns: Array) -> Array:
        """Q, or Qᵀ, times ``columns``. Q leaves the first row alone."""
        if len(columns) == 1:
            return columns
        work = _BLOCK * (columns.shape[1] + 2 * _BLOCK)
        rest = lapack.dormqr("L", transpose, self._reflectors, self._scales, columns[1:], work)[0]
        return np.vstack([columns[:1], rest])

    def with_targets(self, y_train: Array) -> "Spectrum":
        """The same factorisation, for other training targets."""
        other = copy.copy(self)
        other.data = replace(self.data, y_train=y_train)
        other._targets = self._in_eigenbasis(y_train)
        return other

    def descent_filter(self, iterations: ArrayLike, learning_rate: float) -> Array:
        """g(λ) = (1 − (1 − 2ηλ)^t) / λ, with a column for each t."""
        require_stable(learning_rate, self.eigenvalues[-1])
        rates = 2 * learning_rate * self.eigenvalues[:, None]
        return 2 * learning_rate * geometric_sum(rates, iterations)

    def ridge_filter(self, gammas: Array) -> Array:
        """g(λ) = 1 / (λ + γ), which solves (K + nγI)α = y, with a column for each γ."""
        return np.asarray(1 / (self.eigenvalues[:, None] + gammas))

    def predict(self, filters: Array, x: Array) -> Array:
        """Predictions at ``x``, a column for each filter."""
        alpha = self._reflect("N", self._vectors @ (filters * self._targets)) / self.data.n
        tiles = np.array_split(x, -(-len(x) * self.data.n // _TILE_ENTRIES))
        return np.vstack([self._kernel(tile, self.data.x_train) @ alpha for tile in tiles])

    def risks(self, filters: Array) -> tuple[Array, Array]:
        """Training and test risk for each filter."""
        residuals = (1 - self.eigenvalues[:, None] * filters) * self._targets
        errors = self.predict(filters, self.data.x_test) - self.data.y_test[:, None]
        return np.mean(residuals**2, axis=0), np.mean(errors**2, axis=0)

    def descent(self, schedule: Schedule, learning_rate: float) -> Run:
        """See :func:`train_ntk`."""
        train, test = self.risks(self.descent_filter(schedule.measured, learning_rate))
        return schedule.record(zip(train, test, strict=True))

    def ridge(self, gammas: Array) -> Run:
        """See :func:`kernel_ridge`."""
        # The fixed grid starts above the top eigenvalue, where little is fitted yet.
        first = math.floor(math.log10(max(1, self.eigenvalues[-1]))) + 1
        grid = 10 ** (np.arange(10 * first, 10 * math.log10(gammas.min()) + 1e-6, -1) / 10)
        path = np.concatenate([gammas, grid, [gammas.min()]])
        train, test = self.risks(self.ridge_filter(path))
        table = pd.DataFrame({"gamma": path, "train_risk": train, "test_risk": test})
        return Run.of(table[: len(gammas)], table[len(gammas) :])


def train_ntk(
    data: Split,
    iterations: int,
    *,
    learning_rate: float = 0.1,
    checkpoints: Iterable[int] | None = None,
    max_iterations: int | None = None,
) -> Run:
    """Descent on the infinitely wide network, in closed form. Arguments as in ``train``."""
    schedule = Schedule.of(iterations, max_iterations, checkpoints)
    learning_rate = positive_number("learning_rate", learning_rate)
    return Spectrum(data).descent(schedule, learning_rate)


def kernel_ridge(data: Split, gammas: ArrayLike) -> Run:
    """Ridge regression with the NTK (Section 3), a row of ``curves`` for each γ as given."""
    path = finite_array("gammas", np.atleast_1d(gammas), ndim=1)
    positive_number("each gamma", float(path.min()))
    return Spectrum(data).ridge(path)


def gamma_path(smallest: float, largest: float) -> Array:
    """Ten values of γ to a decade, from ``largest`` down to ``smallest``."""
    return np.geomspace(largest, smallest, round(10 * np.log10(largest / smallest)) + 1)
