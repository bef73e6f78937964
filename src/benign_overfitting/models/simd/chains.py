"""Passes by chains of neurons: when they pay, and what their loop remembers between passes."""

import numba
import numpy as np

from benign_overfitting.arrays import Array
from benign_overfitting.models.simd import chain_loop, ordering
from benign_overfitting.models.simd.blocks import Blocks, Move
from benign_overfitting.models.simd.chain_layout import (
    CHAIN,
    MAX_SAMPLES,
    ROW,
    TIERS,
    WORK,
    Lists,
    Samples,
)
from benign_overfitting.models.simd.compiling import load_or_compile
from benign_overfitting.models.simd.lanes import LANES, aligned
from benign_overfitting.models.threads import Threads

# The most entries that are kept, of 4 bytes each. A chain with more than its share keeps none.
_MAX_ENTRIES = 200_000_000
# Shares of all pairs: the entries that every run has, and those past which chains no longer pay.
_LEAST_SHARE, _MAX_SHARE = 0.025, 0.15
# Test points leave the chains once this share of them has been listed a second time.
_MAX_RELISTED = 0.1
_MIN_SAMPLES, _MIN_PAIRS, _MAX_DIM = 200, 1_000_000, 2 * ROW
_CHAINS_PER_CHUNK, _MAX_CHUNKS, _ENTRIES_PER_THREAD = 20, 32, 100_000


def fit(width: int, n: int, share: float = _LEAST_SHARE) -> bool:
    """Whether chains can serve ``n`` samples, with entries for this ``share`` of the pairs."""
    room = _MAX_ENTRIES / 3  # as lists differ in length, and grow
    return _MIN_SAMPLES <= n <= MAX_SAMPLES and _MIN_PAIRS <= width * n <= room / share


def order_if_they_pay(hidden: Array, x: Array, spread: Array) -> Array | None:
    """The neurons' order in chains. ``spread`` is the scale of ``x`` along each axis."""
    (n, dim), width = x.shape, len(hidden)
    if not fit(width, n) or dim > _MAX_DIM or width < CHAIN:
        return None
    order = ordering.for_chains(hidden * spread)
    neighbours = np.linspace(0, len(order) - 3, 128).astype(int)[:, None] + np.arange(3)
    on = hidden[order[neighbours]] @ x[:: n // _MIN_SAMPLES].T > 0
    share = _LEAST_SHARE + np.mean(on[:, 1:] & ~on[:, :-1])
    return order if fit(width, n, share) and share <= 0.7 * _MAX_SHARE else None


class Chains:
    """Passes over the samples ``x``, for weights that are in the order of chains."""

    def __init__(self, weights: Array, x: Array, spread: Array, test: bool) -> None:
        (n, dim), chains = x.shape, len(weights) * LANES // CHAIN
        self._pairs, self._threads = chains * CHAIN * (n + 1), Threads()
        self._vectors = (0,) * -(-dim // ROW)
        # Neurons move furthest along the axes on which the samples spread least.
        metric = np.sqrt(np.maximum(spread, 1e-3), dtype=np.float64)
        directions = x / (np.linalg.norm(x / metric, axis=1, keepdims=True) + 1e-300)
        # A Gaussian lies within ε of its mean with the chance ε / 1.25σ.
        unit = 1.25 * np.sqrt(np.mean(weights**2) * np.sum(directions**2) / n) or 1
        padding = (0, 1), (0, -dim % ROW)
        directions, metric = directions / unit, metric / unit
        columns = np.pad(directions, ((0, -n % CHAIN), (0, 0))).reshape(-1, CHAIN, dim).mT
        arrays = np.pad(x, padding), np.pad(directions, padding), columns, metric, spread
        self._samples = Samples(*(aligned(array, np.float32) for array in arrays))
        self._pushed = aligned(self._samples.rows, np.float32)
        self._lists = Lists(
            anchors=np.zeros((chains, CHAIN // LANES, dim, LANES), np.float32),
            starts=np.zeros((chains, CHAIN // LANES, dim, LANES), np.float32),
            slacks=np.zeros(chains, np.float32),
            ages=np.zeros(chains, np.int64),
            addresses=np.zeros(chains, np.int64),
            lines=np.zeros(chains, np.int64),
            places=np.zeros((chains, CHAIN), np.uint8),
            tiers=np.zeros((chains, CHAIN * TIERS), np.uint32),
            ends=np.zeros((chains, WORK + 1), np.int64),
        )
        load_or_compile(chain_loop.no_entries, (numba.int64,))
        self._kept = chain_loop.no_entries(chains), _MAX_ENTRIES // chains
        self._chunks = min(_MAX_CHUNKS, 2 * -(-chains // (2 * _CHAINS_PER_CHUNK)))
        self._test, self._passes = test, 0
        self._marked_for: Array | None = None

    @property
    def _work(self) -> int:
        return int(self._lists.ends[:, WORK].sum())

    @property
    def pay(self) -> bool:
        """They cease to, once training has taken neighbours far apart.

        Test points have few passes, so for them a second listing costs more than it saves.
        """
        if self._test and np.mean(self._lists.ages < self._passes) > _MAX_RELISTED:
            return False
        return bool(self._work <= _MAX_SHARE * self._pairs)

    def advance(self, network: Blocks, move: Move) -> Array:
        """Make the ``move``, and return the ``sums`` of :func:`network_loop.update_and_forward`."""
        n, loop, push = len(self._pushed) - 1, chain_loop.update_and_forward, move.push
        pushed = self._pushed[: len(push)]
        np.multiply(self._samples.rows[: len(push)], push[: n + 1, None], out=pushed)
        marked, self._marked_for = self._marked_for is network.hidden and len(push) > 0, move.moved
        sums = np.empty((self._chunks, n + move.excess.size), np.float32)
        known = network, self._samples, self._vectors, self._lists, *self._kept
        arguments = *known, move._replace(push=pushed), marked, sums, np.zeros(1, np.int64)
        if not self._passes:
            load_or_compile(loop, tuple(map(numba.typeof, arguments)))
        threads = (self._work or self._pairs) // _ENTRIES_PER_THREAD
        self._threads.run(lambda: loop(*arguments), min(self._chunks, threads))
        self._passes += 1
        return sums
