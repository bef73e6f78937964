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
_MAX_NEAR, _MAX_NEAR_FOR_GROUPS = 0.7, 0.2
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
    bounds: Array
    order: Array | slice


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
        self._near_share = 1.0
        if visits > _SORT_COST:
            _, singular, axes = np.linalg.svd(x, full_matrices=len(x) < dim)
            spread = np.pad(singular, (0, dim - len(singular))) / (singular[0] or 1)
            self._near_share = _near_share(spread, self._width) if spread.any() else 1
            if self._near_share < _MAX_NEAR:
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

    def samples(self, x: Array, training: bool = True) -> _Samples:
        dim = x.shape[1]
        order: Array | slice = slice(None)
        turned = x if self._axes is None else x @ self._axes
        # Boxes around groups of samples pay where those around neurons are tight.
        boxed = not training and self._near_share < _MAX_NEAR_FOR_GROUPS and len(x) > 8 * LANES
        if boxed:
            order = _kd_order(_directions(turned)[0].astype(np.float32))
        # At least one row of zeros follows the samples: the loop pads with it.
        spare = LANES - len(x) % LANES
        rows = np.pad(turned[order], ((0, spare), (0, 0))).astype(np.float32)
        # Boxes around unsorted neurons prove nothing, so no group is tested against them.
        groups = rows.reshape(-1, LANES, dim)[: 0 if self._axes is None else None]
        bounds = _group_bounds(rows[: len(x)]) if boxed else np.empty((0, 2 * dim, LANES))
        columns, bounds = (aligned(a, np.float32) for a in (groups.swapaxes(1, 2), bounds))
        return _Samples(len(x), rows, columns, bounds, order)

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
        arguments = (weights, self._output, self._spread, *samples[:-1], *more, sums, taken)
        work = weights.size * len(samples.rows)
        threads = min(self._chunks, work // _WORK_PER_THREAD)
        self._threads.run(lambda: update_and_forward(*arguments), threads)
        f = np.empty(samples.n)
        f[samples.order] = sums.sum(axis=0, dtype=np.float64) / self._root
        return f


def _near_share(spread: Array, width: int) -> float:
    """Roughly the share of the samples that would be near the kinks of a block, once sorted."""
    sides = spread.copy()
    for _ in range((width // LANES).bit_length() - 1):
        sides[sides.argmax()] /= 2
    return float(sides.sum() / np.linalg.norm(spread))


def _directions(x: Array) -> tuple[Array, Array]:
    """Each row over its length, which is measured as the sum of its sizes; and those lengths."""
    lengths = np.abs(x) @ np.ones(x.shape[1]) + 1e-30
    return x / lengths[:, None], lengths


def _group_bounds(x: Array) -> Array:
    """A box around the directions of each group of samples, laid out as the loop reads it."""
    starts, directions = np.arange(0, len(x), LANES), _directions(x)[0]
    low, high = (extreme.reduceat(directions, starts) for extreme in (np.minimum, np.maximum))
    # The slack covers rounding. Groups past the last have an empty box, and are never near.
    radius = (high - low) / 2 + 1e-5 * np.maximum(high, -low)
    boxes = np.stack([(high + low) / 2, radius], axis=2).reshape(len(starts), -1)
    padded = np.pad(boxes, ((0, LANES - len(starts) % LANES), (0, 0)))
    return padded.reshape(-1, LANES, boxes.shape[1]).swapaxes(1, 2)


def _by_direction(hidden: Array, output: Array) -> Array:
    """An order of the neurons in which each run of ``LANES`` points one way."""
    directions, length = _directions(hidden)
    # Short neurons turn fastest, and a twin turns the other way: keeping such neurons together
    # keeps the boxes small as training goes on.
    slowness = np.maximum(length / np.median(length), 1e-6)
    turning = np.sign(output) / slowness * (_TURN / math.sqrt(len(hidden)))
    return _kd_order(np.column_stack([directions, turning]).astype(np.float32))


def _kd_order(points: Array) -> Array:
    """The order of a k-d tree, in which each run of ``LANES`` points lies close together."""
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
