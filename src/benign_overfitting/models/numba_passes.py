"""The network's two passes on the CPU: lays the arrays out for the kernels and threads them."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numba
import numpy as np

from benign_overfitting.arrays import Array
from benign_overfitting.models import kernels
from benign_overfitting.models.kernels import LANES

# Sums are formed in parts fixed by the width alone, so the thread count never changes a result.
_MOST_PARTS = 64
# Below this many multiplications in a pass, waking a thread costs more than it saves.
_WORK_PER_THREAD = 4_000_000
# Sorting a neuron costs about as much as this many visits of it to a sample.
_SORT_COST = 5_000
# Over a long run a typical neuron turns by about this angle times 1/√m.
_TURN = 5


class NumbaPasses:
    """See :class:`benign_overfitting.models.passes.Passes`.

    Where it pays, neurons are sorted by direction and held in the principal axes of the training
    inputs, in which boxes around them are tightest.
    """

    def __init__(self, hidden: Array, output: Array, x: Array, visits: int) -> None:
        self._width, dim = hidden.shape
        self._axes: Array | None = None
        self._order = np.arange(self._width)
        self._spread = np.ones(dim, np.float32)
        if visits > _SORT_COST:
            _, singular, axes = np.linalg.svd(x, full_matrices=len(x) < dim)
            spread = np.pad(singular, (0, dim - len(singular))) / (singular[0] or 1)
            # Sorting helps only if it can halve the blocks along each axis that matters.
            if 0 < spread.sum() < math.log2(self._width / LANES):
                self._axes, self._spread = axes.T, spread.astype(np.float32)
                hidden = hidden @ self._axes
                self._order = _by_direction(hidden * spread, output)
        # The last block is filled with silent copies of a neuron, which leave its box as it is.
        spare = -self._width % LANES
        order = np.pad(self._order, (0, spare), mode="edge")
        self._output = np.pad(output[self._order], (0, spare)).astype(np.float32).reshape(-1, LANES)
        self.weights = _aligned(hidden[order].reshape(-1, LANES, dim).swapaxes(1, 2), np.float64)
        self._parts = min(_MOST_PARTS, -(-len(self._output) // 4))
        self._threads = numba.get_num_threads()
        self._pool = ThreadPoolExecutor(max(1, self._threads - 1))

    def samples(self, x: Array) -> tuple[int, Array, Array]:
        # At least one row of zeros follows the samples: the kernels pad with it.
        turned = x if self._axes is None else x @ self._axes
        rows = np.pad(turned, ((0, LANES - len(x) % LANES), (0, 0))).astype(np.float32)
        return (
            len(x),
            rows,
            _aligned(rows.reshape(-1, LANES, x.shape[1]).swapaxes(1, 2), np.float32),
        )

    def forward(self, weights: Array, samples: tuple[int, Array, Array]) -> Array:
        n, rows, columns = samples
        sums = np.empty((self._parts, len(rows)), np.float32)
        self._run(kernels.forward, weights, rows, columns, sums)
        return np.asarray(sums.sum(axis=0, dtype=np.float64)[:n] / math.sqrt(self._width))

    def update(
        self, weights: Array, samples: tuple[int, Array, Array], push: Array, out: Array
    ) -> None:
        n, rows, columns = samples
        padded = np.zeros(len(rows), np.float32)
        padded[:n] = push / math.sqrt(self._width)
        self._run(kernels.update, weights, rows, columns, padded, out)

    def copy(self, weights: Array) -> Array:
        return _aligned(weights, np.float64)

    def hidden(self, weights: Array) -> Array:
        ordered = weights.swapaxes(1, 2).reshape(-1, weights.shape[1])[: self._width]
        if self._axes is None:
            return ordered
        hidden = np.empty_like(ordered)
        hidden[self._order] = ordered @ self._axes.T
        return hidden

    def _run(self, kernel: Callable[..., None], weights: Array, rows: Array, *rest: Any) -> None:
        work = weights.size * len(rows)
        threads = max(1, min(self._threads, self._parts, work // _WORK_PER_THREAD))
        arguments = (weights, self._output, self._spread, rows, *rest, self._parts)
        others = [self._pool.submit(kernel, *arguments, t, threads) for t in range(1, threads)]
        kernel(*arguments, 0, threads)
        for other in others:
            other.result()


def _aligned(values: Array, dtype: type[np.floating[Any]]) -> Array:
    """A contiguous copy that starts on a cache line; vector loads across two cost double."""
    size = np.dtype(dtype).itemsize
    spare = np.empty(values.size + 64 // size, dtype)
    start = -spare.ctypes.data % 64 // size
    array = spare[start : start + values.size].reshape(values.shape)
    array[...] = values
    return array


def _by_direction(hidden: Array, output: Array) -> Array:
    """A k-d tree order of the neurons, in which each run of ``LANES`` points one way."""
    length = np.abs(hidden).sum(axis=1) + 1e-30
    # Short neurons turn fastest, and a twin turns the other way: keeping such neurons together
    # keeps the boxes small as training goes on.
    turning = np.sign(output) * np.median(length) / length * (_TURN / math.sqrt(len(hidden)))
    points = np.column_stack([hidden / length[:, None], turning]).astype(np.float32)
    order = np.arange(len(points))
    size = LANES << math.ceil(math.log2(len(points) / LANES))
    while size > LANES:
        whole = len(points) // size * size
        for nodes in (order[:whole].reshape(-1, size), order[None, whole:]):
            if len(nodes) and nodes.shape[1] > size // 2:
                sample = points.take(nodes[:, :: max(1, size // 32)], axis=0)
                axis = sample.var(axis=1).argmax(axis=1)
                keys = points.take(nodes * points.shape[1] + axis[:, None])
                nodes[:] = np.take_along_axis(nodes, keys.argpartition(size // 2, axis=1), axis=1)
        size //= 2
    return order
