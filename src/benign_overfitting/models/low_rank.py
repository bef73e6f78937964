"""A Nyström approximation of K/n, which solves ridge systems roughly and at little cost."""

import math
from collections.abc import Iterator
from functools import cached_property, partial

import numpy as np

from benign_overfitting.analysis.spectrum import legendre, multiplicity, ntk_eigenvalue
from benign_overfitting.arrays import Array, unit_rows
from benign_overfitting.models.filters import whiten
from benign_overfitting.models.gram import Kernel, evaluate
from benign_overfitting.models.ntk import ntk
from benign_overfitting.models.threads import Threads, slices
from benign_overfitting.randomness import stream

# With this many landmarks, over √n, the set-up costs about as much as a few products.
_LANDMARKS, _MAX_BYTES = 7, 5e8
# Rows on which the approximations are compared.
_SAMPLE = 400
# The share of the trace that float32 cannot explain.
_LEAST_REMAINDER = 1e-7
_TILE_ROWS, _BAND_ROWS, _PARTS = 128, 2048, 8
# The factor is cut off here, so that a freak row cannot overflow float32.
_LARGEST = 1e15
# Higher harmonics fit only in low dimensions, where the kernel itself does better.
_MAX_ORDER = 8


def _first_harmonics(x: Array, z: Array, series: np.polynomial.Polynomial) -> Array:
    """‖x‖ ‖z‖ (cos θ / 4 + ``series`` of cos² θ): the tangent kernel without its higher orders."""
    (x, x_lengths), (z, z_lengths) = unit_rows(x), unit_rows(z)
    cosines = x @ z.T
    return np.asarray((series(cosines * cosines) + cosines / 4) * x_lengths[:, None] * z_lengths)


def _candidates(kernel: Kernel, dim: int, rank: int) -> Iterator[Kernel]:
    """Kernels that nowhere exceed ``kernel``, as quadratic forms.

    Where the inputs spread over many directions, each landmark brings more of the high orders than
    the others can cancel. The low orders alone have a finite rank, so their approximation is exact.
    """
    yield kernel
    even = range(0, _MAX_ORDER + 1, 2)
    orders = [h for h in even if dim + math.comb(h + dim - 1, h) <= 0.95 * rank]
    if kernel is ntk and dim > 1 and orders:
        cosines = np.linspace(0, 1, len(orders))
        masses = [ntk_eigenvalue(dim, h) * multiplicity(dim, h) for h in orders]
        values = np.dot(masses, [legendre(dim, h, cosines) for h in orders])
        series = np.polynomial.Polynomial.fit(cosines**2, values, len(orders) - 1, domain=[])
        yield partial(_first_harmonics, series=series)


def _fit(kernel: Kernel, landmarks: Array, sample: Array) -> tuple[float, Kernel, Array]:
    """The trace that is explained on ``sample``, and the mixtures of landmarks that whiten K."""
    mixtures = whiten(evaluate(kernel, landmarks, landmarks))[1]
    features = evaluate(kernel, sample, landmarks) @ mixtures
    return float(np.sum(features**2)), kernel, mixtures


class LowRank:
    """K/n ≈ F Fᵀ, where F mixes the kernel's columns at some rows, the landmarks.

    See :class:`benign_overfitting.models.davidson.Rough`.
    """

    def __init__(self, kernel: Kernel, x: Array) -> None:
        n, self._threads = len(x), Threads()
        count = min(round(_LANDMARKS * math.sqrt(n)), int(_MAX_BYTES / 4 / n), n // 2)
        rows = stream(0, "landmarks").permutation(n)
        landmarks, sample = x[rows[:count]], x[rows[count : count + _SAMPLE]]
        fit = partial(_fit, landmarks=landmarks, sample=sample)
        fits = self._threads.map(fit, list(_candidates(kernel, x.shape[1], count)))
        explained, self._kernel, self._mixtures = max(fits, key=lambda one: one[0])
        trace = abs(float(np.trace(evaluate(kernel, sample, sample)))) or 1
        self.remainder = max(trace - explained, _LEAST_REMAINDER * trace) / len(sample) / n
        self._scale = trace / len(sample)  # of K, which keeps float32 within its range
        self._x, self._landmarks, self._bands = x, landmarks, slices(n, _BAND_ROWS)

    @cached_property
    def _factorised(self) -> tuple[Array, Array, Array]:
        """F, and the eigenvalues and eigenvectors of FᵀF."""
        mixtures = self._mixtures / math.sqrt(len(self._x) * self._scale)
        factor = np.empty((len(self._x), mixtures.shape[1]), np.float32)

        def fill(band: slice) -> Array:
            x = self._x[band]
            tiles = [
                evaluate(self._kernel, x[at], self._landmarks) for at in slices(len(x), _TILE_ROWS)
            ]
            factor[band] = np.clip(np.vstack(tiles) @ mixtures, -_LARGEST, _LARGEST)
            rounded = factor[band].astype(np.float64)
            return np.asarray(rounded.T @ rounded)

        parts = slices(len(self._bands), -(-len(self._bands) // _PARTS))
        products = sum(self._threads.map(lambda part: sum(map(fill, self._bands[part])), parts))
        return factor, *np.linalg.eigh(products)

    def leading(self) -> Array:
        """A row near the top eigenvector, and with a little of every other."""
        top = self._times(np.eye(1, self._mixtures.shape[1])[:, ::-1])
        noise = stream(0, "leading").standard_normal(top.shape)
        return np.asarray(top + 1e-6 * (np.abs(top).max() or 1) * noise)

    def solve(self, rows: Array, shifts: Array) -> Array:
        factor, eigenvalues, vectors = self._factorised
        sizes = np.abs(rows).max(axis=1, keepdims=True)
        rows = (rows / np.where(sizes > 0, sizes, 1)).astype(np.float32)
        within = self._threads.map(lambda band: rows[:, band] @ factor[band], self._bands)
        divisors = np.maximum(eigenvalues, 0) + (self.remainder + shifts[:, None]) / self._scale
        weights = np.sum(within, axis=0, dtype=np.float64) @ vectors / divisors
        return rows - self._times(weights)

    def _times(self, weights: Array) -> Array:
        """Rows that are mixed by ``weights`` from the eigenvectors, each of length √λ."""
        factor, _, vectors = self._factorised
        mixed = (vectors @ weights.T).astype(np.float32)
        products = self._threads.map(lambda band: factor[band] @ mixed, self._bands)
        return np.vstack(products, dtype=np.float64).T
