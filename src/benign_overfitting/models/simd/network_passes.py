"""The network's two passes on the CPU: lays the arrays out for the loop and threads it."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from benign_overfitting.arrays import Array
from benign_overfitting.models.simd.lanes import LANES, WORD, aligned, zeros
from benign_overfitting.models.simd.network_loop import longest_mask, update_and_forward
from benign_overfitting.models.threads import Threads

# Sums are formed in chunks fixed by the width alone, so the thread count never changes a result.
_MAX_CHUNKS = 64
# Below this many multiplications in a pass, waking a thread costs more than it saves.
_WORK_PER_THREAD = 2_000_000
# The memory for one mask of which neurons are on, a bit a pair. Pairs past it are computed twice.
_MASK_WORDS = 48_000_000 // WORD.itemsize
_NO_MASKS = np.empty((_MAX_CHUNKS, 0), WORD)
# Sorting a neuron costs about as much as this many visits of it to a sample.
_SORT_COST = 5_000
# Boxes cost more than they save once this share of the samples is near a block's kinks.
_MAX_NEAR = 0.7
# Over a long run a typical neuron turns by about this angle times 1/√m.
_TURN = 5


@dataclass
class _Masks:
    """Which neurons are on for each sample, and the buffer of weights that this is true ``of``."""

    words: Array
    of: Array | None = None


class _Samples(NamedTuple):
    n: int
    rows: Array
    columns: Array


class NumbaPasses:
    """See :class:`benign_overfitting.models.passes.Passes`.

    Where it pays, neurons are sorted by direction and held in the principal axes of the training
    inputs, in which boxes around them are tightest.
    """

    def __init__(self, hidden: Array, output: Array, x: Array, visits: int) -> None:
        self._width, dim = hidden.shape
        self._root = math.sqrt(self._width)
        self._axes: Array | None = None
        self._order = np.arange(self._width)
        self._spread = np.ones(dim, np.float32)
        if visits > _SORT_COST:
            _, singular, axes = np.linalg.svd(x, full_matrices=len(x) < dim)
            spread = np.pad(singular, (0, dim - len(singular))) / (singular[0] or 1)
            if spread.any() and _near_share(spread, self._width) < _MAX_NEAR:
                self._axes, self._spread = axes.T, spread.astype(np.float32)
                hidden = hidden @ self._axes
                self._order = _by_direction(hidden * spread, output)
        # The last block is filled with silent copies of a neuron, which leave its box as it is.
        spare = -self._width % LANES
        order = np.pad(self._order, (0, spare), mode="edge")
        self._output = np.pad(output[self._order], (0, spare)).astype(np.float32).reshape(-1, LANES)
        self.weights = aligned(hidden[order].reshape(-1, LANES, dim).swapaxes(1, 2), np.float64)
        self._chunks = min(_MAX_CHUNKS, -(-len(self._output) // 4))
        self._masks: list[_Masks] = []
        self._threads = Threads()

    def samples(self, x: Array) -> _Samples:
        # At least one row of zeros follows the samples: the loop pads with it.
        turned = x if self._axes is None else x @ self._axes
        rows = np.pad(turned, ((0, LANES - len(x) % LANES), (0, 0))).astype(np.float32)
        # Boxes around unsorted neurons prove nothing, so no group is tested against them.
        groups = rows.reshape(-1, LANES, x.shape[1])[: 0 if self._axes is None else None]
        return _Samples(len(x), rows, aligned(groups.swapaxes(1, 2), np.float32))

    def forward(self, weights: Array, samples: _Samples) -> Array:
        still = np.empty(0, np.float32), 0.0, weights, weights
        return self._run_loop(weights, samples, *still, _NO_MASKS, _NO_MASKS)

    def advance(
        self,
        weights: Array,
        samples: _Samples,
        push: Array,
        out: Array,
        repeat: float,
        before: Array | None,
    ) -> Array:
        padded = np.zeros(len(samples.rows), np.float32)
        np.divide(push, self._root, out=padded[: samples.n])
        move = padded, float(repeat), weights if before is None else before, out

        if not self._masks:
            blocks = math.ceil(len(self._output) / self._chunks)
            needed = blocks * longest_mask(samples.n, len(samples.columns))
            shape = self._chunks, min(needed, _MASK_WORDS // self._chunks)
            self._masks = [_Masks(np.empty(shape, WORD)) for _ in range(2)]
        # There are two sets of masks, so that those of the present weights are still there
        # after a leap is rejected.
        old, new = self._masks[:: 1 if self._masks[0].of is weights else -1]
        known = old.words if old.of is weights else _NO_MASKS
        if old.of is out:
            old.of = None
        new.of = out
        return self._run_loop(weights, samples, *move, known, new.words)

    def spare(self) -> Array:
        return np.reshape(zeros(self.weights.size // LANES, np.float64), self.weights.shape)

    def hidden(self, weights: Array) -> Array:
        ordered = weights.swapaxes(1, 2).reshape(-1, weights.shape[1])[: self._width]
        if self._axes is None:
            return ordered
        hidden = np.empty_like(ordered)
        hidden[self._order] = ordered @ self._axes.T
        return hidden

    def _run_loop(self, weights: Array, samples: _Samples, *more: Any) -> Array:
        sums, taken = np.empty((self._chunks, samples.n), np.float32), np.zeros(1, np.int64)
        arguments = (weights, self._output, self._spread, *samples, *more, sums, taken)
        work = weights.size * len(samples.rows)
        threads = min(self._chunks, work // _WORK_PER_THREAD)
        self._threads.run(lambda: update_and_forward(*arguments), threads)
        return np.asarray(sums.sum(axis=0, dtype=np.float64) / self._root)


def _near_share(spread: Array, width: int) -> float:
    """Roughly the share of the samples that would be near the kinks of a block, once sorted."""
    sides = spread.copy()
    for _ in range((width // LANES).bit_length() - 1):
        sides[sides.argmax()] /= 2
    return float(sides.sum() / np.linalg.norm(spread))


def _by_direction(hidden: Array, output: Array) -> Array:
    """A k-d tree order of the neurons, in which each run of ``LANES`` points one way."""
    length = np.abs(hidden).sum(axis=1) + 1e-30
    # Short neurons turn fastest, and a twin turns the other way: keeping such neurons together
    # keeps the boxes small as training goes on.
    slowness = np.maximum(length / np.median(length), 1e-6)
    turning = np.sign(output) / slowness * (_TURN / math.sqrt(len(hidden)))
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
