"""The network's two passes on the CPU: lays the arrays out for the loop and threads it."""

import math
from dataclasses import dataclass

import numpy as np

from benign_overfitting.arrays import Array, distinct_rows
from benign_overfitting.models.simd import ordering
from benign_overfitting.models.simd.blocks import Blocks, Move
from benign_overfitting.models.simd.chains import Chains, fit, order_if_they_pay
from benign_overfitting.models.simd.lanes import LANES, WORD, aligned, zeros
from benign_overfitting.models.simd.network_loop import TILE, longest_mask, update_and_forward
from benign_overfitting.models.simd.sample_layout import SampleLayout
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


@dataclass
class _Samples:
    layout: SampleLayout
    chains: Chains | None


class NumbaPasses:
    """See :class:`benign_overfitting.models.passes.Passes`.

    Where it pays, neurons are folded, sorted by direction, and held in the principal axes of the
    training inputs, in which boxes around them are tightest.
    """

    def __init__(self, hidden: Array, output: Array, x: Array, visits: int) -> None:
        self._width, dim = hidden.shape
        self._root = math.sqrt(self._width)
        self._axes: Array | None = None
        self._order, self._signs = np.arange(self._width), np.ones(self._width)
        self._spread = np.ones(dim, np.float32)
        self._near_share, self._chained = 1.0, False
        if visits > _SORT_COST and x.any():
            hidden = self._sort(hidden, output, x, visits)
        if self._chained:  # a neuron of zeros never moves, yet a folded sample would find it on
            output = output * hidden.any(axis=1)
        # The last tile is filled with silent copies of a neuron, which leave its box as it is.
        spare = -self._width % TILE
        order = np.pad(self._order, (0, spare), mode="edge")
        self._output = np.pad(output[self._order], (0, spare)).astype(np.float32).reshape(-1, LANES)
        self._folded = np.packbits((self._signs < 0)[order], bitorder="little").view(WORD)
        self.weights = aligned(hidden.take(order, axis=0).reshape(-1, LANES, dim).mT, np.float64)
        self._chunks = min(_MAX_CHUNKS, self._output.size // TILE)
        self._masks: list[_Masks] = []
        self._threads = Threads()

    def _sort(self, hidden: Array, output: Array, x: Array, visits: int) -> Array:
        """Choose chains, boxes or neither. Returns the weights as they are to be held."""
        dim = x.shape[1]
        _, singular, axes = np.linalg.svd(x, full_matrices=len(x) < dim)
        spread = np.pad(singular, (0, dim - len(singular))) / singular[0]
        self._near_share = _near_share(spread, self._width)
        (turned, signs), order = ordering.fold(hidden @ axes.T), None
        if visits >= _CHAIN_UPDATES * len(x) and self._near_share * dim >= _CHAIN_WORK:
            order = order_if_they_pay(turned, x @ axes.T, spread)
        self._chained = order is not None
        if order is None:
            if self._near_share >= _MAX_NEAR:
                return hidden
            order = ordering.for_boxes(turned * spread, output * signs, TILE)
        self._axes, self._spread = axes.T, spread.astype(np.float32)
        self._order, self._signs = order, signs
        return turned

    def samples(self, x: Array, training: bool = True) -> _Samples:
        x, places = distinct_rows(x)  # equal samples are visited once
        turned = x if self._axes is None else x @ self._axes
        # Boxes around unsorted or scattered neurons prove nothing. Those around groups of samples
        # pay where those around neurons are tight.
        boxes = self._near_share < _MAX_NEAR
        groups = not training and self._near_share < _MAX_NEAR_FOR_GROUPS and len(x) > 8 * LANES
        chained = self._chained and fit(self._width, len(x))
        layout = SampleLayout(turned, places, fold=groups or chained, boxes=boxes, groups=groups)
        chains = Chains(self.weights, layout.x, self._spread, not training) if chained else None
        return _Samples(layout, chains)

    def forward(self, weights: Array, samples: _Samples, aside: bool = False) -> Array:
        nothing = np.zeros(0, np.float32), np.zeros((2, len(self._spread)), np.float32)
        return self._run(weights, samples, Move(*nothing, 0.0, weights, weights), aside)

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
        pushes = samples.layout.pushes(push / self._root)
        move = Move(*pushes, float(repeat), weights if before is None else before, out)
        return self._run(weights, samples, move, aside)

    def spare(self) -> Array:
        return np.reshape(zeros(self.weights.size // LANES, np.float64), self.weights.shape)

    def hidden(self, weights: Array) -> Array:
        ordered = weights.mT.reshape(-1, weights.shape[1])[: self._width]
        if self._axes is None:
            return ordered
        places = np.empty_like(self._order)
        places[self._order] = np.arange(self._width)
        return np.asarray(ordered.take(places, axis=0) @ self._axes.T * self._signs[:, None])

    def _run(self, weights: Array, samples: _Samples, move: Move, aside: bool) -> Array:
        if samples.chains and not samples.chains.pay:
            samples.chains = None  # which frees their lists
        layout, chains = samples.layout, samples.chains
        network = Blocks(weights, self._output, self._folded)
        if chains and not aside:
            return layout.outputs(chains.advance(network, move)) / self._root
        masks = _NO_MASKS, _NO_MASKS
        if len(move.push) and not chains:
            masks = self._masks_for(layout, weights, move.moved)
        sums = np.empty((self._chunks, layout.n + move.excess.size), np.float32)
        known = tuple(network), self._spread, layout.rows, layout.columns, layout.bounds
        arguments = *known, tuple(move), *masks, sums, np.zeros(1, np.int64)
        threads = min(self._chunks, weights.size * len(layout.rows) // _WORK_PER_THREAD)
        self._threads.run(lambda: update_and_forward(*arguments), threads)
        return layout.outputs(sums) / self._root

    def _masks_for(self, layout: SampleLayout, weights: Array, out: Array) -> tuple[Array, Array]:
        """The masks of the ``weights``, if they are known, and room for those of ``out``."""
        if not self._masks:
            tiles = math.ceil(self._output.size / TILE / self._chunks)
            needed = tiles * longest_mask(layout.n, len(layout.columns))
            shape = self._chunks, min(needed, _MASK_WORDS // self._chunks)
            self._masks = [_Masks(np.empty(shape, WORD)) for _ in range(2)]
        # There are two sets of masks, so that those of the present weights are still there
        # after a leap is rejected.
        old, new = self._masks[:: 1 if self._masks[0].of is weights else -1]
        known = old.words if old.of is weights else _NO_MASKS
        if old.of is out:
            old.of = None
        new.of = out
        return known, new.words


def _near_share(spread: Array, width: int) -> float:
    """Roughly the share of the samples that would be near the kinks of a tile, once sorted."""
    sides = spread.copy()
    for _ in range((width // TILE).bit_length() - 1):
        sides[sides.argmax()] /= 2
    return float(sides.sum() / np.linalg.norm(spread))
