"""Davidson's method: a basis that grows by rough solutions for a path's own residuals.

It needs far fewer products with K than the Lanczos process, and more work for each.
"""

import math
from collections.abc import Sequence
from typing import Protocol

import numpy as np

from benign_overfitting.arrays import Array
from benign_overfitting.models.filters import ridge_filter
from benign_overfitting.models.gram import Product
from benign_overfitting.models.ritz import Ritz, Solution
from benign_overfitting.models.span import Span

# New directions in a step, for a single draw and for each of several.
_DIRECTIONS, _DIRECTIONS_EACH = 3, 2
# The steps that make the top eigenvalue known, and let a solution be compared with an earlier one.
_FIRST_STEPS = 4
# The basis has room for this many full steps. Each factorises V (K/n) Vᵀ, which by then costs more
# than a product.
_MAX_STEPS = 400


class Rough(Protocol):
    """An approximation of K/n. ``remainder`` is the mean eigenvalue of what it leaves out."""

    remainder: float

    def leading(self) -> Array:
        """A row or two, whose span comes near the top eigenvector."""

    def solve(self, rows: Array, shifts: Array) -> Array:
        """A multiple of (K/n + γ)⁻¹ r, roughly, for each of the ``rows`` r and its shift γ."""


class Davidson:
    """The basis V and its products with K/n are held as coordinates in one span of both.

    See :class:`benign_overfitting.models.krylov.Basis`.
    """

    def __init__(self, targets: Array, product: Product, max_size: int, rough: Rough) -> None:
        (draws, self._n), self._product, self._rough = targets.shape, product, rough
        self._directions = _DIRECTIONS if draws == 1 else _DIRECTIONS_EACH
        size = min(max(max_size, draws + 2), _MAX_STEPS * self._directions * draws)
        self._span, self._basis = Span(2 * size, self._n), Span(size, 2 * size)
        self._images = np.zeros((size, 2 * size))
        self._ends = [0]
        self._extend(np.vstack([targets, rough.leading()]))
        self._starts = targets @ self.rows(0).T
        for _ in range(1, _FIRST_STEPS):
            ritz = self.ritz(self.steps)
            top = ritz.overflow[:, -1:], np.abs(ritz.eigenvalues[-1:])
            highest = max(rough.remainder, ritz.eigenvalues[-1])
            shifts = np.geomspace(
                rough.remainder / 2, highest, self._directions - 1, endpoint=False
            )
            ridge = (Solution(ritz, draw, ridge_filter(shifts)) for draw in range(draws))
            self._extend_for([top, *((one.outside, shifts) for one in ridge)])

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

    def grow(self, solutions: Sequence[Solution], aims: Array) -> None:
        chosen = []
        for solution, aim in zip(solutions, aims, strict=True):
            # A point of any path is much like ridge regression with γ = 1 / g(0).
            shifts = 1 / np.maximum(solution.filter(np.zeros(1))[0], 1e-300)
            excess = solution.own_residual / aim
            # A run that goes on will need the smaller γ too.
            further = self._shifts(shifts[-1])
            ahead = Solution(solution.ritz, solution.draw, ridge_filter(further))
            past = _spread(ahead.own_residual / aim[-1], 1, 0.5)
            own = _spread(excess, self._directions - len(past), min(0.5, excess.max() / 2))
            chosen += [
                (solution.outside[:, own], shifts[own]),
                (ahead.outside[:, past], further[past]),
            ]
        self._extend_for(chosen)

    def _shifts(self, below: float) -> Array:
        """Three values of γ to a decade, down to where the approximation ceases to help."""
        return 10 ** -np.arange(
            -math.log10(below) + 0.3, -math.log10(self._rough.remainder / 2), 1 / 3
        )

    def _extend_for(self, chosen: list[tuple[Array, Array]]) -> None:
        residuals, shifts = map(np.hstack, zip(*chosen, strict=True))
        if 0 < len(shifts) <= len(self._images) - self._ends[-1]:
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


def _spread(excess: Array, count: int, least: float) -> list[int]:
    """The worst point in each of ``count`` parts of those whose ``excess`` is above ``least``."""
    parts = np.array_split(np.flatnonzero(excess > least), count)
    return [part[excess[part].argmax()] for part in parts if len(part)]
