"""Davidson's method: a basis that grows by rough solutions for a path's own residuals.

It needs far fewer products with K than the Lanczos process, and more work for each.
"""

import math
from collections.abc import Sequence

import numpy as np

from benign_overfitting.arrays import Array
from benign_overfitting.models.filters import ridge_filter
from benign_overfitting.models.gram import Product
from benign_overfitting.models.low_rank import LowRank
from benign_overfitting.models.ritz import Ritz, Solution
from benign_overfitting.models.span import Span

# New directions in a step, for a single draw and for each of several.
_DIRECTIONS, _DIRECTIONS_EACH = 3, 2
# The steps that make the top eigenvalue known, and let a solution be compared with an earlier one.
_FIRST_STEPS = 4
# Each step factorises V (K/n) Vᵀ, which by then costs more than a product.
_MAX_STEPS = 400


class Davidson:
    """The basis V and its products with K/n are held as coordinates in one span of both.

    See :class:`benign_overfitting.models.krylov.Basis`.
    """

    def __init__(self, targets: Array, product: Product, max_size: int, rough: LowRank) -> None:
        (draws, self._n), self._product, self._rough = targets.shape, product, rough
        self._directions = _DIRECTIONS if draws == 1 else _DIRECTIONS_EACH
        size = max(max_size, draws + 1)
        self._span, self._basis = Span(2 * size, self._n), Span(size, 2 * size)
        self._images = np.zeros((size, 2 * size))
        self._ends = [0]
        self._extend(np.vstack([targets, rough.leading()]))
        self._starts = targets @ self.rows(0).T
        for _ in range(1, _FIRST_STEPS):
            ritz = self.ritz(self.steps)
            self._extend_for([self._ahead(ritz, draw, np.inf, 0) for draw in range(draws)])

    @property
    def steps(self) -> int:
        return len(self._ends) - 1

    def rows(self, start: int) -> Array:
        return self._span.combine(self._basis.rows[start:])

    def combine(self, weights: Array) -> Array:
        return self._span.combine(weights.T @ self._basis.rows).T

    def images(self, ritz: Ritz, places: Array) -> Array:
        rows = self._span.rows[:, places]
        return np.asarray(rows.T @ self._images[: self._ends[-1], : len(rows)].T @ ritz.vectors)

    def grow(self, solutions: Sequence[Solution], excesses: Array) -> None:
        chosen = []
        for solution, excess in zip(solutions, excesses, strict=True):
            # A point of any path is much like ridge regression with γ = 1 / g(0).
            shifts = 1 / np.maximum(solution.filter(np.zeros(1))[0], 1e-300)
            unsolved = np.flatnonzero(excess > min(0.5, excess.max() / 2))
            if not len(unsolved):
                continue
            ahead = self._ahead(solution.ritz, solution.draw, shifts[-1], 1)
            parts = np.array_split(unsolved, min(len(unsolved), self._directions - len(ahead[1])))
            worst = [part[excess[part].argmax()] for part in parts]
            chosen += [(solution.outside[:, worst], shifts[worst]), ahead]
        self._extend_for(chosen)

    def _ahead(self, ritz: Ritz, draw: int, below: float, spare: int) -> tuple[Array, Array]:
        """Residuals and shifts past a path's end, where a run that goes on will need them."""
        floor = self._rough.floor
        top = max(floor, min(below, ritz.eigenvalues[-1]))
        count = min(self._directions - spare, math.floor(math.log10(top / floor) + 0.5))
        shifts = np.geomspace(floor / 2, top, count, endpoint=False)
        return Solution(ritz, draw, ridge_filter(shifts)).outside, shifts

    def _extend_for(self, chosen: list[tuple[Array, Array]]) -> None:
        residuals, shifts = map(np.hstack, zip(*chosen, strict=True))
        if 0 < len(shifts) <= len(self._images) - self._ends[-1] and self.steps < _MAX_STEPS:
            self._extend(self._rough.solve(self._span.combine(residuals.T), shifts))

    def _extend(self, directions: Array) -> None:
        start = self._ends[-1]
        self._basis.add(self._coordinates(directions))
        if (end := len(self._basis.rows)) > start:
            self._images[start:end] = self._coordinates(self._product(self.rows(start)) / self._n)
            self._ends.append(end)

    def _coordinates(self, rows: Array) -> Array:
        known = self._span.add(rows)
        return np.pad(known, ((0, 0), (0, self._images.shape[1] - known.shape[1])))

    def ritz(self, steps: int) -> Ritz:
        held = np.s_[: self._ends[steps], : len(self._span.rows)]
        basis, images = self._basis.rows[held], self._images[held]
        projection = basis @ images.T
        values, vectors = np.linalg.eigh((projection + projection.T) / 2)
        overflow = images.T @ vectors - basis.T @ (vectors * values)
        starts = self._starts @ vectors[: self._ends[1]]
        return Ritz(values, vectors, starts, overflow, self._n)
