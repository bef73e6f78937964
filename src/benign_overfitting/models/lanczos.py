"""The block Lanczos process: the part of K/n's spectrum that a few vectors of targets meet."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.linalg import eigh_tridiagonal

from benign_overfitting.arrays import Array
from benign_overfitting.models.gram import Product
from benign_overfitting.models.ritz import Ritz, Solution
from benign_overfitting.models.span import Span
from benign_overfitting.randomness import stream

_FIRST_STEPS, _GROWTH = 16, 1.08


class Lanczos:
    """An orthonormal basis of Y, YK, YK² and so on, a block of rows for each power of K.

    Each block is made orthogonal to all before it. One that adds fewer directions is smaller. See
    :class:`benign_overfitting.models.krylov.Basis`.
    """

    def __init__(self, targets: Array, product: Product, max_size: int) -> None:
        (draws, n), self._product, self._top = targets.shape, product, 0.0
        self._max_steps = max(1, max_size // draws)
        capacity = (self._max_steps + 1) * draws
        self._span = Span(capacity, n)
        self._projection = np.zeros((capacity, capacity))  # the lower half of V (K/n) Vᵀ
        starts = targets if targets.any() else stream(0, "lanczos").standard_normal((1, n))
        self._span.add(starts)
        self._starts = targets @ self._span.rows.T
        self._ends = [
            0,
            len(self._span.rows),
        ]  # of each block, and of the next, whose product is to come
        self._reach(_FIRST_STEPS)

    @property
    def steps(self) -> int:
        return len(self._ends) - 2

    def rows(self, start: int) -> Array:
        return self._span.rows[start : self._ends[-2]]

    def combine(self, weights: Array) -> Array:
        return np.asarray(self.rows(0).T @ weights)

    def images(self, ritz: Ritz, places: Array) -> Array:
        within, following = np.vsplit(self._span.rows[:, places], [self._ends[-2]])
        return np.asarray(within.T @ ritz.vectors * ritz.eigenvalues + following.T @ ritz.overflow)

    def grow(self, solutions: Sequence[Solution], aims: Array) -> None:
        excess = np.max([one.own_residual for one in solutions] / aims)
        decades = np.clip(np.log10(max(1, excess)), 0.5, 3)
        self._reach(math.ceil(self.steps * _GROWTH**decades))

    def _reach(self, steps: int) -> None:
        while self.steps < min(steps, self._max_steps) and self._ends[-2] < self._ends[-1]:
            previous, start, end = [0, *self._ends][-3:]
            recent = self._span.rows[previous:]
            products = self._product(self._span.rows[start:]) / recent.shape[1]
            known = products @ recent.T
            self._top = max(self._top, float(np.abs(known).max()))
            self._span.add_remainder(products - known @ recent, self._top)
            self._ends.append(len(self._span.rows))
            rows = slice(start, self._ends[-1])
            self._projection[rows, start:end] = self._span.rows[rows] @ products.T

    def ritz(self, steps: int) -> Ritz:
        last, size, end = self._ends[steps - 1 : steps + 2]
        matrix = self._projection[:size, :size]
        values, vectors = (
            eigh_tridiagonal(matrix.diagonal(), matrix.diagonal(-1))
            if size == steps
            else np.linalg.eigh(matrix)
        )
        overflow = self._projection[size:end, last:size] @ vectors[last:]
        starts = self._starts @ vectors[: self._ends[1]]
        return Ritz(values, vectors, starts, overflow, self._span.rows.shape[1])
