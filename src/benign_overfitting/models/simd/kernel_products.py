"""Products with the tangent kernel on the CPU: lays the arrays out and threads the loops."""

from typing import Any

import numba
import numpy as np

from benign_overfitting.arrays import Array
from benign_overfitting.models.simd import kernel_loop
from benign_overfitting.models.simd.compiling import load_or_compile
from benign_overfitting.models.simd.lanes import LANES, aligned, zeros
from benign_overfitting.models.threads import Threads

_ROWS_PER_CHUNK, _MAX_CHUNKS = 500, 32


class TangentProduct:
    """Multiplies the rows of an array by the Gram matrix K of ``x``.

    If ``stored``, half of K is kept in 2n² bytes. Otherwise each product computes K anew, in the
    precision ``dtype``.
    """

    def __init__(self, x: Array, dtype: Any, stored: bool) -> None:
        self._lengths, self._dtype, self._threads = np.linalg.norm(x, axis=1), dtype, Threads()
        self._chunks = min(_MAX_CHUNKS, -(-len(x) // _ROWS_PER_CHUNK))
        directions = x.T / np.where(self._lengths > 0, self._lengths, 1)
        groups = aligned(_grouped(directions).swapaxes(0, 1), dtype)
        self._operands: tuple[Array, ...] = groups, kernel_loop.angle_series(dtype)
        self._loop, self._unit = kernel_loop.fused_product, 1.0
        if stored:
            count = len(groups) * (len(groups) + 1) // 2
            tiles = zeros(count * LANES, np.int32).reshape(count, LANES, LANES)
            self._run(kernel_loop.store_tiles, *self._operands, tiles)
            self._loop, self._unit = kernel_loop.stored_product, kernel_loop.UNIT
            self._operands = (tiles,)

    def __call__(self, vectors: Array) -> Array:
        # κ(x, z) is ‖x‖ ‖z‖ times κ of their directions. The scale keeps float32 within its range.
        scale = self._lengths.max() or 1
        scaled = aligned(_grouped(vectors * (self._lengths / scale)), self._dtype)
        sums = zeros(self._chunks * scaled.size // LANES, np.float64).reshape(-1, *scaled.shape)
        self._run(self._loop, *self._operands, scaled, sums)
        product = sums.sum(axis=0).reshape(len(vectors), -1)[:, : len(self._lengths)]
        return np.asarray(product * (self._lengths * scale / self._unit))

    def _run(self, loop: Any, *arrays: Array) -> None:
        arguments = *arrays, np.zeros(1, np.int64)
        load_or_compile(loop, tuple(map(numba.typeof, arguments)))
        self._threads.run(lambda: loop(*arguments), self._chunks)


def _grouped(rows: Array) -> Array:
    """Each row in groups of ``LANES`` values, filled up with zeros."""
    return np.pad(rows, ((0, 0), (0, -rows.shape[1] % LANES))).reshape(len(rows), -1, LANES)
