"""Lists a chain's stretches and near pairs. :mod:`chain_layout` defines the terms."""

from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from benign_overfitting.arrays import Array
from benign_overfitting.models.simd.chain_flips import distance
from benign_overfitting.models.simd.chain_layout import (
    BLOCKS,
    CHAIN,
    FAR,
    NEAR,
    STREAMS,
    STRETCHES,
    TIERS,
    WAS_ON,
    WHOLE,
    Lists,
    Samples,
    Scratch,
    arrange,
    empty_entry,
    fill_chain,
    load_chain,
)
from benign_overfitting.models.simd.compiling import inline
from benign_overfitting.models.simd.lanes import (
    bits_above,
    count_bits,
    div,
    fma,
    greater,
    load,
    magnitude,
    maximum,
    minimum,
    mul,
    negative_bits,
    root,
    splat,
    store,
    sub,
    to_bytes,
)

# Lengths are in such units that a slack is about the share of the pairs that it makes near.
_MIN_SLACK, _FIRST_SLACK, _MAX_SLACK = 1e-4, 0.03, 0.1
# The cost of listing a pair, over that of a pass for a near one.
_LISTING = 0.6
# Neurons tend to go on as they were going, so the anchor lies this share of the slack ahead.
_LEAD = 0.6
_at, _ONE = np.uintp, np.uint64(1)


@inline
def _order(columns: Array, spread: Array, places: Array, units: Array) -> None:
    """Give each neuron a place, by going on to the one that points most nearly the same way."""
    dim, squares = len(spread), fill_chain(np.float32(1e-30))
    for k in range(dim):
        store(units, k, mul(load_chain(columns, k), fill_chain(spread[k])))
        squares = fma(load_chain(units, k), load_chain(units, k), squares)
    for k in range(dim):
        store(units, k, div(load_chain(units, k), root(squares)))
    store(units, dim, fill_chain(np.float32(0)))  # a handicap for those that have a place
    j, left = 0, ~np.uint64(0)
    for place in range(CHAIN):
        places[j], units[dim, j], left = place, -4, left ^ (_ONE << np.uint64(j))
        cosines = load_chain(units, dim)
        for k in range(dim):
            cosines = fma(load_chain(units, k), fill_chain(units[k, j]), cosines)
        best = left & ~negative_bits(sub(cosines, fill_chain(maximum(cosines))))
        j = int(np.intp(trailing_zeros(best if best else left)))


@inline
def _append_stretches(on: Any, sample: int, entries: Array, count: int) -> int:
    """Add to ``count`` entries the stretches of the neurons that are ``on`` for a sample."""
    firsts, lasts = on & ~(on << _ONE), on & ~(on >> _ONE)
    end: int = count + count_bits(firsts)
    # Four at a time, whether or not there are so many: a branch for each would be mispredicted.
    while True:
        for extra in range(4):
            first, last = np.intp(trailing_zeros(firsts)), np.intp(trailing_zeros(lasts))
            entries[_at(count + extra)] = (sample << 16) + (first << 8) + last + 1
            firsts, lasts = firsts & (firsts - _ONE), lasts & (lasts - _ONE)
        count += 4
        if not firsts:
            return end


@inline
def _append_near(bits: Any, levels: Array, sample: int, entries: Array, count: int) -> int:
    """The same for the near pairs that the ``bits`` mark. The lowest byte is a pair's level."""
    end: int = count + count_bits(bits)
    while True:
        for extra in range(4):
            j, bits = trailing_zeros(bits) & np.uint64(CHAIN - 1), bits & (bits - _ONE)
            entries[_at(count + extra)] = (sample << 16) + (np.intp(j) << 8) + np.uint8(levels[j])
        count += 4
        if not bits:
            return end


@inline
def _bound(columns: Array, spread: Array, box: Array) -> float:
    """Bound the directions u by ``box[0] ± box[1]``. Returns a u·x that is far for all."""
    lengths = fill_chain(np.float32(1e-30))
    for k in range(len(columns)):
        lengths = greater(mul(magnitude(load_chain(columns, k)), fill_chain(spread[k])), lengths)
    for k in range(len(columns)):
        directions = div(load_chain(columns, k), lengths)
        low, high = minimum(directions), maximum(directions)
        box[0, k], box[1, k] = (high + low) / 2, (high - low) / 2 + 1e-5 * max(high, -low)
    return float((FAR + 1) / minimum(lengths))


@inline
def _not_far_off(group: int, samples: Samples, box: Array, far: float) -> Any:
    """A bit for each of ``CHAIN`` samples, unless the box proves that every neuron is far off."""
    highest, dim = fill_chain(np.float32(far)), len(samples.spread)
    for k in range(dim):
        x = load_chain(samples.columns, group * dim + k)
        highest = fma(magnitude(x), fill_chain(box[1, k]), fma(x, fill_chain(box[0, k]), highest))
    return ~negative_bits(highest)


@inline
def _find(columns: Array, samples: Samples, scratch: Scratch) -> Any:
    """Write the entries of three parts to ``scratch``, and count them. w·x must be in levels."""
    levels, directions, box = scratch.levels, samples.directions, scratch.columns[1]
    far, n = _bound(columns, samples.spread, box), len(directions) - 1
    near = whole = stretches = 0
    for start in range(0, n, CHAIN):
        present = ~np.uint64(0) >> np.uint64(max(0, start + CHAIN - n))
        left = present & _not_far_off(start // CHAIN, samples, box, far)
        bits, all_on, not_off = left, np.uint64(0), np.uint64(0)
        while bits:
            at, z = trailing_zeros(bits), fill_chain(np.float32(0))
            for k in range(len(columns)):
                z = fma(load_chain(columns, k), fill_chain(directions[_at(start) + at, k]), z)
            store(levels, at, to_bytes(z))
            bits &= bits - _ONE
        while left:
            at, left = trailing_zeros(left), left & (left - _ONE)
            all_on |= np.uint64(~bits_above(FAR - 1, load_chain(levels, at)) == 0) << at
            not_off |= np.uint64(bits_above(-FAR, load_chain(levels, at)) != 0) << at
        mixed = not_off ^ all_on
        while all_on:
            scratch.whole[_at(whole)] = start + np.intp(trailing_zeros(all_on)) << 16
            whole, all_on = whole + 1, all_on & (all_on - _ONE)
        while mixed:
            row, mixed = int(np.intp(trailing_zeros(mixed))), mixed & (mixed - _ONE)
            level, i = load_chain(levels, row), start + row
            stretches = _append_stretches(bits_above(0, level), i, scratch.stretches, stretches)
            unsure = bits_above(-FAR, level) ^ bits_above(FAR - 1, level)
            near = _append_near(unsure, levels[_at(row)], i, scratch.near, near)
    return near, whole, stretches


@inline
def _sort(near: Array, bins: Array, tiers: Array, entries: Array) -> None:
    """Sort near pairs into ``entries`` by neuron and tier. ``tiers`` gets where each one ends."""
    for at in range(len(near)):
        level, j = np.int8(near[at]), near[at] >> 8 & 255
        bins[at] = j * TIERS + abs(level) * TIERS // (FAR + 1)
        near[at] = (near[at] & 0xFFFFFF00) + j + (WAS_ON + 1 << 8 if level > 0 else 1)
    tiers[:], start = 0, 0
    for at in range(len(near)):  # the high bytes get the pair's rank within its tier
        tier = bins[at]
        rank = tiers[tier] + 1
        tiers[tier], bins[at] = rank, tier + (rank << 16)
    for tier in range(len(tiers)):
        tiers[tier] = start = start + tiers[tier]
    for at in range(len(near)):
        entries[_at(tiers[_at(bins[at] & 0xFFFF)] - (bins[at] >> 16))] = near[at]


@inline
def find_entries(chain: int, lists: Lists, samples: Samples, vectors: Any, scratch: Scratch) -> Any:
    """Set a new anchor for the weights in ``scratch``. Returns the sizes for :func:`keep`."""
    w, dim = scratch.w, len(samples.metric)
    anchor, start = lists.anchors[chain], lists.starts[chain]
    # More slack makes passes dearer, and listing rarer. This balances the two.
    moved = distance(w, start, samples.metric, scratch.z)
    speed, first = moved / max(lists.ages[chain], 1), not lists.slacks[chain]
    slack = min(np.sqrt(_LISTING * speed), _MAX_SLACK) if speed < _MAX_SLACK else 0
    lists.slacks[chain] = _FIRST_SLACK if first else max(slack, _MIN_SLACK)
    lead = splat(np.float32(0 if first or not moved > 0 else _LEAD * slack / moved))
    lists.ages[chain], columns, ahead = 0, scratch.columns[0], scratch.ahead
    for block in range(BLOCKS):
        for k in range(dim):
            now = load(w[block], k)
            later = fma(lead, sub(now, load(start[block], k)), now)
            store(start[block], k, now)
            store(anchor[block], k, later)
            store(ahead[block], k, later)
            store(columns, k * BLOCKS + block, later)
    _order(columns, samples.spread, lists.places[chain], scratch.columns[1])
    arrange(ahead, lists.places[chain], vectors, scratch.neurons)
    per_length = FAR / lists.slacks[chain]
    for j in range(CHAIN):
        for k in range(dim):
            columns[k, j] = scratch.neurons[j, k] * per_length
    return _find(columns[:dim], samples, scratch)


@inline
def _deal(source: Array, count: int, empty: int, entries: Array) -> int:
    """Copy entries from ``STREAMS`` places in turn, and return their number once filled up."""
    source[count : count + STREAMS], turns = empty, -(-count // STREAMS)
    for turn in range(turns):
        for stream in range(STREAMS):
            entries[_at(turn * STREAMS + stream)] = source[_at(stream * turns + turn)]
    return turns * STREAMS


@inline
def keep(
    chain: int, sizes: Any, entries: Array, lists: Lists, samples: Samples, scratch: Scratch
) -> None:
    """Move the parts from ``scratch`` to the chain's ``entries``."""
    (near, whole, stretches), ends, empty = sizes, lists.ends[chain], empty_entry(samples)
    ends[NEAR] = near
    ends[WHOLE] = start = near + whole
    for at in range(whole):
        entries[_at(near + at)] = scratch.whole[_at(at)]
    ends[STRETCHES:] = start + _deal(scratch.stretches, stretches, empty, entries[start:])
    # Sorting within the cache and then copying is faster than sorting into memory.
    _sort(scratch.near[:near], scratch.z.view(np.uint32), lists.tiers[chain], scratch.stretches)
    for at in range(near):
        entries[_at(at)] = scratch.stretches[_at(at)]
