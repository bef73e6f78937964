"""Finds the near pairs that have flipped. :mod:`chain_layout` defines the terms.

A pair that has come on adds a stretch of one neuron. One that has gone off adds that stretch
backwards, which takes it away.
"""

from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from benign_overfitting.arrays import Array
from benign_overfitting.models.simd.chain_layout import (
    BLOCKS,
    CHAIN,
    FAR,
    FLIPS,
    NEAR,
    ROW,
    STREAMS,
    STRETCHES,
    TIERS,
    WORK,
    Lists,
    Samples,
    Scratch,
    arrange,
    empty_entry,
    fill_chain,
    fill_vector,
    load_chain,
    load_row,
    parse,
)
from benign_overfitting.models.simd.compiling import inline
from benign_overfitting.models.simd.lanes import (
    eight_totals,
    fma,
    fma_parts,
    load,
    loader,
    maximum,
    mul,
    positive_bits,
    prefetch,
    prefetch_address,
    root,
    splat,
    store,
    sub,
    to_bytes,
)

_at, _load_line = np.uintp, loader(16)


@inline
def distance(w: Array, anchor: Array, metric: Array, distances: Array) -> float:
    """Find each neuron's distance from the anchor, and return the largest."""
    furthest, dim = np.float32(0), len(metric)
    for block in range(BLOCKS):
        squares = splat(np.float32(0))
        for k in range(dim):
            move = mul(sub(load(w[block], k), load(anchor[block], k)), splat(metric[k]))
            squares = fma(move, move, squares)
        store(distances, block, root(squares))
        furthest = max(furthest, maximum(root(squares)))
    return float(furthest)


@inline
def fetch(chain: int, j: int, lists: Lists) -> None:
    """Start to read the pairs that neuron j lately reached, and its tiers in the chain after."""
    # Just before the entries lies their count of references.
    start = np.intp(lists.tiers[chain, _at(j * TIERS - 1)]) if j else -16
    for line in range(lists.lines[chain]):
        prefetch_address(lists.addresses[chain] + 4 * start + 64 * line)
    prefetch(lists.tiers, ((chain + 1) * CHAIN + j) * TIERS)


@inline
def _within_reach(entries: Array, tiers: Array, places: Array, empty: int, scratch: Scratch) -> int:
    """Copy each neuron's pairs, up to the tier in ``scratch.levels``, and count them."""
    near = scratch.near
    count, source, target = 0, entries.view(np.int32), near.view(np.int32)
    for j in range(CHAIN):
        first = np.intp(places[j]) * TIERS
        tier = min(int(np.uint8(scratch.levels[0, j])), TIERS - 1)
        start = tiers[_at(first - 1)] if first else 0
        size: Any = np.intp(tiers[_at(first + tier)]) - start
        for line in range(max(size, 1) + 15 >> 4):  # what is copied too much is overwritten
            store(target[count:], line, _load_line(source[start:], line))
        count += size
    for at in range(CHAIN):
        near[_at(count + at)] = empty
    return -(-count // CHAIN) * CHAIN


@inline
def _products(entry: Any, directions: Array, neurons: Array, vectors: Any) -> Any:
    sample, neuron, _ = parse(entry, 255)
    x, w = load_row(directions, sample, vectors), load_row(neurons, neuron, vectors)
    return fma_parts(x, w, fill_vector(np.float32(0)))


@inline
def _check(near: Array, rows: Any, flipped: Array) -> None:
    """Set a bit of the bytes ``flipped`` for each near pair that has changed its side."""
    for run in range(len(near) // ROW):
        at = run * ROW
        products = (
            _products(near[at], *rows),
            _products(near[at + 1], *rows),
            _products(near[at + 2], *rows),
            _products(near[at + 3], *rows),
            _products(near[at + 4], *rows),
            _products(near[at + 5], *rows),
            _products(near[at + 6], *rows),
            _products(near[at + 7], *rows),
        )
        flipped[run] = positive_bits(eight_totals(products))


@inline
def _append_flips(near: Array, flipped: Array, entries: Array, count: int) -> int:
    """Add to ``count`` entries a stretch for each near pair that has flipped."""
    for run in range(len(near) // CHAIN):
        bits = flipped[run]
        while bits:
            entries[_at(count)] = near[_at(run * CHAIN) + trailing_zeros(bits)]
            count, bits = count + 1, bits & (bits - np.uint64(1))
    return count


@inline
def list_flips(
    chain: int, entries: Array, lists: Lists, samples: Samples, vectors: Any, scratch: Scratch
) -> bool:
    """List the flips for the weights in ``scratch``, or return false if they are past the slack."""
    slack, places, ends, z = lists.slacks[chain], lists.places[chain], lists.ends[chain], scratch.z
    furthest = distance(scratch.w, lists.anchors[chain], samples.metric, z)
    # A new list serves in any case, even if the weights have overflowed.
    if not len(entries) or (lists.ages[chain] and not furthest <= slack):
        return False
    arrange(scratch.w, places, vectors, scratch.neurons)
    per_length = fill_chain(np.float32(FAR * TIERS / (FAR + 1) / slack))
    empty = empty_entry(samples)
    store(scratch.levels, 0, to_bytes(mul(load_chain(z, 0), per_length)))
    near = scratch.near[: _within_reach(entries, lists.tiers[chain], places, empty, scratch)]
    _check(near, (samples.directions, scratch.neurons, vectors), scratch.flipped.view(np.uint8))
    end = _append_flips(near, scratch.flipped, entries, ends[STRETCHES])
    while (end - ends[STRETCHES]) % STREAMS:
        entries[end], end = empty, end + 1
    ends[FLIPS], ends[WORK] = end, end - ends[NEAR] + len(near)
    lists.ages[chain], lists.lines[chain] = lists.ages[chain] + 1, len(near) // (CHAIN * 16) + 2
    return True
