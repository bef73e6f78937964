"""Products with the tangent kernel on the CPU: lays the arrays out and threads the loops.

κ(x, z) is ‖x‖ ‖z‖ times κ of their directions, and the loops see the directions alone.
"""

from typing import Any

import numba
import numpy as np

from benign_overfitting.arrays import Array, unit_rows
from benign_overfitting.models.simd import kernel_loop
from benign_overfitting.models.simd.compiling import load_or_compile
from benign_overfitting.models.simd.lanes import LANES, aligned, zeros
from benign_overfitting.models.threads import Threads

_ROWS_PER_CHUNK, _MAX_CHUNKS = 1000, 32


class TangentProduct:
    """Multiplies the rows of an array by the Gram matrix K of ``x``.

    If ``stored``, half of K is kept in 2n² bytes. Otherwise each product computes K anew, in the
    precision ``dtype``.
    """

    def __init__(self, x: Array, dtype: Any, stored: bool) -> None:
        self._dtype, self._threads = dtype, Threads()
        self._chunks = min(_MAX_CHUNKS, 2 * -(-len(x) // (2 * _ROWS_PER_CHUNK)))
        groups, self._lengths = _directions(x, dtype)
        self._operands: tuple[Array, ...] = groups, kernel_loop.angle_series(dtype)
        self._loop, self._unit = kernel_loop.fused_product, 1.0
        if stored:
            count = len(groups) * (len(groups) + 1) // 2
            tiles = zeros(count * LANES, np.int32).reshape(count, LANES, LANES)
            _run(self._threads, len(groups), kernel_loop.store_tiles, *self._operands, tiles)
            self._loop, self._unit = kernel_loop.stored_product, kernel_loop.UNIT
            self._operands = (tiles,)

    def __call__(self, vectors: Array) -> Array:
        scale = self._lengths.max() or 1  # which keeps float32 within its range
        scaled = _grouped(vectors * (self._lengths / scale), self._dtype)
        sums = zeros(self._chunks * scaled.size // LANES, np.float64).reshape(-1, *scaled.shape)
        _run(self._threads, self._chunks, self._loop, *self._operands, scaled, sums)
        return _ungrouped(sums.sum(axis=0), self._lengths * (scale / 2 / self._unit))


def tangent_cross_product(x: Array, z: Array, columns: Array) -> Array:
    """K(x, z) times ``columns``, in float64."""
    (x_groups, x_lengths), (z_groups, z_lengths) = (_directions(a, np.float64) for a in (x, z))
    vectors = _grouped(columns.T * z_lengths, np.float64)
    sums = zeros(len(x_groups) * columns.shape[1], np.float64).reshape(len(x_groups), -1, LANES)
    operands = z_groups, x_groups, kernel_loop.angle_series(np.float64), vectors, sums
    _run(Threads(), len(x_groups), kernel_loop.cross_product, *operands)
    return _ungrouped(sums, x_lengths / 2).T


def _run(threads: Threads, copies: int, loop: Any, *arrays: Array) -> None:
    arguments = *arrays, np.zeros(1, np.int64)
    load_or_compile(loop, tuple(map(numba.typeof, arguments)))
    threads.run(lambda: loop(*arguments), copies)


def _directions(x: Array, dtype: Any) -> tuple[Array, Array]:
    """The rows of ``x`` at unit length, as (groups, d, LANES), and their lengths."""
    units, lengths = unit_rows(x)
    return _grouped(units.T, dtype), lengths


def _grouped(rows: Array, dtype: Any) -> Array:
    """The rows as (groups, rows, LANES), filled up with zeros."""
    padded = np.pad(rows, ((0, 0), (0, -rows.shape[1] % LANES)))
    return aligned(padded.reshape(len(rows), -1, LANES).swapaxes(0, 1), dtype)


def _ungrouped(groups: Array, factors: Array) -> Array:
    """The rows that :func:`_grouped` took, with each column times its factor."""
    rows = groups.swapaxes(0, 1).reshape(groups.shape[1], -1)
    return np.asarray(rows[:, : len(factors)] * factors)
