"""Vecchia's approximation of the tangent kernel, which solves ridge systems roughly and cheaply.

The kernel is x·z / 4 plus an even part, which sees only the lines through x and z. The first has
rank d. For the second, each row is predicted from a few nearby rows that come before it in a random
order. The errors of those predictions are nearly uncorrelated, which makes the inverse sparse.
"""

import math
from functools import cached_property

import numpy as np
from scipy import sparse

from benign_overfitting.arrays import Array, unit_rows
from benign_overfitting.models.threads import Threads, slices
from benign_overfitting.randomness import stream

_NEIGHBOURS, _BAND_ROWS, _PART_ROWS = 16, 64, 256
# The last few bands see nearly all rows, and say how well neighbours do.
_SAMPLE_BANDS = 4
# This share of a row's own entry is added to it, so that rows on one line can be neighbours.
_JITTER = 1e-12


class Neighbours:
    """``unexplained`` is the share of the even part's diagonal that a row's neighbours leave.

    See :class:`benign_overfitting.models.davidson.Rough`.
    """

    def __init__(self, x: Array) -> None:
        self._threads, self._order = Threads(), stream(0, "neighbours").permutation(len(x))
        self._directions, lengths = unit_rows(x[self._order])
        # In these units the even part of K/n has a mean diagonal of 1.
        self._unit = float(np.mean(lengths**2)) / (4 * len(x)) or 1
        self._lengths = lengths / math.sqrt(4 * len(x) * self._unit)
        self._single = self._directions.astype(np.float32)
        self._factors: dict[int, tuple[sparse.csr_array, Array]] = {}
        self._bands = slices(len(x), _BAND_ROWS)
        last = self._gathered(self._bands[-_SAMPLE_BANDS:])[1]
        left = _weights(last, _JITTER)[:, -1] ** -2
        self.unexplained = float(np.mean(left / (last[:, -1, -1] + _JITTER)))
        self.remainder = float(np.mean(left)) * self._unit

    def _local(self, band: slice) -> tuple[Array, Array]:
        """For each row of a band: its neighbours and then itself, and the even part among these."""
        rows = np.arange(*band.indices(len(self._single)))
        closeness = np.abs(self._single[rows] @ self._single[: rows[-1] + _NEIGHBOURS + 1].T)
        later = closeness[:, rows[0] :]
        later[np.arange(later.shape[1]) >= rows[:, None] - rows[0]] = -1
        nearest = closeness.argpartition(-_NEIGHBOURS, axis=1)[:, -_NEIGHBOURS:]
        members = np.column_stack([nearest, rows])
        present = members < rows[:, None]  # the first rows have fewer before them
        present[:, -1] = True
        directions, lengths = self._directions[members], self._lengths[members] * present
        cosines = np.clip(directions @ directions.mT, -1, 1)
        even = cosines * np.arcsin(cosines) * (2 / np.pi) * lengths[:, :, None] * lengths[:, None]
        return members, even

    def _gathered(self, bands: list[slice]) -> tuple[Array, Array]:
        members, even = zip(*self._threads.map(self._local, bands), strict=True)
        return np.vstack(members), np.vstack(even)

    @cached_property
    def _locals(self) -> tuple[Array, Array]:
        return self._gathered(self._bands)

    def _factor(self, decade: int) -> tuple[sparse.csr_array, Array]:
        """L with LᵀL ≈ (the even part + 10^decade)⁻¹, and the d × d matrix that adds x·z / 4."""
        if decade not in self._factors:
            (members, even), n = self._locals, len(self._single)
            parts = slices(n, _PART_ROWS)
            weights = self._threads.map(lambda part: _weights(even[part], 10.0**decade), parts)
            starts = np.arange(n + 1) * members.shape[1]
            factor = sparse.csr_array((np.vstack(weights).ravel(), members.ravel(), starts), (n, n))
            linear = factor @ (self._directions * self._lengths[:, None])
            inverse = np.linalg.inv(linear.T @ linear + np.eye(linear.shape[1]))
            self._factors[decade] = factor, inverse
        return self._factors[decade]

    def leading(self) -> Array:
        scaled = self._directions * self._lengths[:, None]
        axis = np.linalg.eigh(scaled.T @ scaled)[1][:, -1]
        return np.array([scaled @ axis, self._lengths])[:, self._order.argsort()]

    def solve(self, rows: Array, shifts: Array) -> Array:
        solved = np.empty_like(rows)
        decades = np.log10(np.clip(shifts / self._unit, _JITTER, len(self._order))).round()
        for row, decade, answer in zip(rows, decades, solved, strict=True):
            factor, inverse = self._factor(int(decade))
            even = factor.T @ (factor @ row[self._order])
            slope = inverse @ ((even * self._lengths) @ self._directions)
            linear = self._lengths * (self._directions @ slope)
            answer[self._order] = even - factor.T @ (factor @ linear)
        return solved


def _weights(matrices: Array, shift: float) -> Array:
    """For each of the ``matrices`` plus a shift, the last row of its inverse Cholesky factor."""
    identity = np.eye(matrices.shape[1])
    shifted = matrices * (1 + _JITTER * identity) + shift * identity
    weights = np.linalg.solve(shifted, identity[-1])
    return np.asarray(weights / np.sqrt(np.abs(weights[:, -1:])))
