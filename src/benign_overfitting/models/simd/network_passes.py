"""The network's two passes on the CPU: lays the arrays out for the loop and threads it."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from benign_overfitting.arrays import Array, distinct_rows
from benign_overfitting.models.simd import ordering
from benign_overfitting.models.simd.chains import Chains, fit, order_if_they_pay
from benign_overfitting.models.simd.lanes import LANES, WORD, aligned, zeros
from benign_overfitting.models.simd.network_loop import TILE, longest_mask, update_and_forward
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
# Boxes cost more than they save once this share of the samples is near a tile's kinks.
_MAX_NEAR, _MAX_NEAR_FOR_GROUPS = 0.7, 0.35
# Chains pay in a run of many updates, if boxes leave about this many multiplications for a pair.
_CHAIN_UPDATES, _CHAIN_WORK = 50, 2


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
    places: Array  # of the caller's samples among the rows
    chains: Chains | None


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
        self._near_share, chained = 1.0, None
        if visits > _SORT_COST and x.any():
            _, singular, axes = np.linalg.svd(x, full_matrices=len(x) < dim)
            spread = np.pad(singular, (0, dim - len(singular))) / singular[0]
            self._near_share = _near_share(spread, self._width)
            if visits >= _CHAIN_UPDATES * len(x) and self._near_share * dim >= _CHAIN_WORK:
                chained = order_if_they_pay(hidden, x, axes.T * spread)
            if chained is not None or self._near_share < _MAX_NEAR:
                self._axes, self._spread = axes.T, spread.astype(np.float32)
                hidden = hidden @ self._axes
                if chained is None:
                    self._order = ordering.for_boxes(hidden * spread, output, TILE)
                else:
                    self._order = chained
        # The last tile is filled with silent copies of a neuron, which leave its box as it is.
        spare = -self._width % TILE
        order = np.pad(self._order, (0, spare), mode="edge")
        self._output = np.pad(output[self._order], (0, spare)).astype(np.float32).reshape(-1, LANES)
        self.weights = aligned(hidden[order].reshape(-1, LANES, dim).swapaxes(1, 2), np.float64)
        self._chunks = min(_MAX_CHUNKS, self._output.size // TILE)
        self._masks: list[_Masks] = []
        self._threads = Threads()
        self._chained = chained is not None

    def samples(self, x: Array, training: bool = True) -> _Samples:
        x, places = distinct_rows(x)  # equal samples are visited once
        dim = x.shape[1]
        turned = x if self._axes is None else x @ self._axes
        # Boxes around groups of samples pay where those around neurons are tight.
        boxed = not training and self._near_share < _MAX_NEAR_FOR_GROUPS and len(x) > 8 * LANES
        if boxed:
            order = ordering.kd_order(ordering.directions(turned)[0].astype(np.float32))
            turned, places = turned[order], order.argsort()[places]
        # At least one row of zeros follows the samples: the loop pads with it.
        spare = LANES - len(x) % LANES
        rows = np.pad(turned, ((0, spare), (0, 0))).astype(np.float32)
        # Boxes around unsorted or scattered neurons prove nothing, so no group meets them.
        groups = rows.reshape(-1, LANES, dim)[: None if self._near_share < _MAX_NEAR else 0]
        bounds = _group_bounds(rows[: len(x)]) if boxed else np.empty((0, 2 * dim, LANES))
        columns, bounds = (aligned(a, np.float32) for a in (groups.swapaxes(1, 2), bounds))
        chains = None
        if self._chained and fit(self._width, len(x)):
            chains = Chains(self.weights, self._output, turned, self._spread, not training)
        return _Samples(len(x), rows, columns, bounds, places, chains)

    def forward(self, weights: Array, samples: _Samples, aside: bool = False) -> Array:
        still = np.empty(0, np.float32), 0.0, weights, weights
        if samples.chains and samples.chains.pay and not aside:
            return self._outputs(samples.chains.advance(weights, *still), samples)
        return self._run_loop(weights, samples, *still, _NO_MASKS, _NO_MASKS)

    def advance(
        self,
        weights: Array,
        samples: _Samples,
        push: Array,
        out: Array,
        repeat: float,
        before: Array | None,
        aside: bool = False,
    ) -> Array:
        padded = np.bincount(samples.places, push / self._root, len(samples.rows))
        move = padded.astype(np.float32), float(repeat), weights if before is None else before, out
        if samples.chains and samples.chains.pay:
            if aside:
                return self._run_loop(weights, samples, *move, _NO_MASKS, _NO_MASKS)
            return self._outputs(samples.chains.advance(weights, *move), samples)
        if not self._masks:
            tiles = math.ceil(self._output.size / TILE / self._chunks)
            needed = tiles * longest_mask(samples.n, len(samples.columns))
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
        arguments = (weights, self._output, self._spread, *samples[:4], *more, sums, taken)
        work = weights.size * len(samples.rows)
        threads = min(self._chunks, work // _WORK_PER_THREAD)
        self._threads.run(lambda: update_and_forward(*arguments), threads)
        return self._outputs(sums, samples)

    def _outputs(self, sums: Array, samples: _Samples) -> Array:
        return np.asarray(sums.sum(axis=0, dtype=np.float64)[samples.places] / self._root)


def _near_share(spread: Array, width: int) -> float:
    """Roughly the share of the samples that would be near the kinks of a tile, once sorted."""
    sides = spread.copy()
    for _ in range((width // TILE).bit_length() - 1):
        sides[sides.argmax()] /= 2
    return float(sides.sum() / np.linalg.norm(spread))


def _group_bounds(x: Array) -> Array:
    """A box around the directions of each group of samples, laid out as the loop reads it."""
    starts, directions = np.arange(0, len(x), LANES), ordering.directions(x)[0]
    low, high = (extreme.reduceat(directions, starts) for extreme in (np.minimum, np.maximum))
    # The slack covers rounding. Groups past the last have an empty box, and are never near.
    radius = (high - low) / 2 + 1e-5 * np.maximum(high, -low)
    boxes = np.stack([(high + low) / 2, radius], axis=2).reshape(len(starts), -1)
    padded = np.pad(boxes, ((0, LANES - len(starts) % LANES), (0, 0)))
    return padded.reshape(-1, LANES, boxes.shape[1]).swapaxes(1, 2)
