"""The compiled pass that visits a sample only where it switches on or off. See docs/leaps.md.

A **chain** is ``CHAIN`` neurons, each of which points nearly the way of the one before. The neurons
that are on for a sample then form a few **stretches**, and a sum over a stretch is the difference
of two running sums. Stretches are listed for the weights at one moment, the chain's **anchor**.
They serve until a neuron has moved further from there than the chain's **slack**. The **near**
pairs, which such a move could flip, are listed too, in **tiers** by the move that it would take.
A pass checks the tiers within reach. A pair that has come on adds a stretch of one neuron, and one
that has gone off adds that stretch backwards, which takes it away. Nothing is approximated.

An entry of a list has a sample's number in its two high bytes, then a stretch's first neuron, and
then the neuron past its last. A near pair has only the first, plus ``CHAIN`` if it was on. A list
has the near pairs, the stretches, and then room for the flips. A sample or a neuron is a row of
vectors of ``ROW`` numbers. The length of the tuple ``vectors`` says how many, so that this is known
when the loop is compiled.
"""

from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import register_jitable
from numba.typed import List

from benign_overfitting.arrays import Array
from benign_overfitting.models.simd.compiling import cached, inline
from benign_overfitting.models.simd.lanes import (
    LANES,
    add,
    bits_above,
    count_bits,
    div,
    eight_totals,
    fma,
    load,
    loader,
    maximum,
    mul,
    narrow,
    negative_bits,
    positive_bits,
    prefetch,
    root,
    splat,
    splatter,
    store,
    sub,
    take_next,
    to_bytes,
    total,
    zeros,
)
from benign_overfitting.models.simd.network_loop import move_block

CHAIN, ROW, TIERS, MAX_SAMPLES = 64, 8, 16, 2**16 - 1
_BLOCKS = CHAIN // LANES
# The stretches are dealt from this many places in turn, as those of one sample add to one sum.
_STREAMS = 4
# Lengths are in such units that a slack is about the share of the pairs that it makes near.
_MIN_SLACK, _FIRST_SLACK, _MAX_SLACK = 1e-4, 0.02, 0.1
# In a listing, w·x is measured in **levels**, of which this many make the slack.
_FAR = 127
# The cost of listing a pair, over that of visiting a near one.
_LISTING = 0.5

_row, _fill_row = loader(ROW), splatter(ROW)
_chain, _fill_chain = loader(CHAIN), splatter(CHAIN)
_sixteen = loader(16)
_at, _ONE = np.uintp, np.uint64(1)


@inline
def _append(firsts: Any, lasts: Any, sample: int, entries: Array, count: int) -> int:
    """Add to ``count`` entries a sample's stretches, whose first and last neurons the bits mark."""
    end: int = count + count_bits(firsts)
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
    """Add to ``count`` entries a sample's near pairs, which the ``bits`` mark."""
    end: int = count + count_bits(bits)
    while True:
        for extra in range(4):
            j, bits = trailing_zeros(bits) & np.uint64(CHAIN - 1), bits & (bits - _ONE)
            entries[_at(count + extra)] = (sample << 16) + (np.intp(j) << 8) + np.uint8(levels[j])
        count += 4
        if not bits:
            return end


@inline
def _parse(entry: Any, vectors: Any) -> Any:
    """Where the rows of an entry's sample and of its two neurons start."""
    number, count = np.intp(entry), len(vectors)
    return count * (number >> 16), count * (number >> 8 & 255), count * (number & 255)


@inline
def _order(columns: Array, spread: Array, places: Array, work: Array) -> None:
    """Give each neuron a place, by going on to the one that points most nearly the same way."""
    dim, squares = len(spread), _fill_chain(np.float32(1e-30))
    for k in range(dim):
        store(work, k, mul(_chain(columns, k), _fill_chain(spread[k])))
        squares = fma(_chain(work, k), _chain(work, k), squares)
    for k in range(dim):
        store(work, k, div(_chain(work, k), root(squares)))
    store(work, dim, _fill_chain(np.float32(0)))
    j, left = 0, ~np.uint64(0)
    for place in range(CHAIN):
        places[j], work[dim, j], left = place, -4, left ^ (_ONE << np.uint64(j))
        cosines = _chain(work, dim)
        for k in range(dim):
            cosines = fma(_chain(work, k), _fill_chain(work[k, j]), cosines)
        best = left & ~negative_bits(sub(cosines, _fill_chain(maximum(cosines))))
        j = int(np.intp(trailing_zeros(best if best else left)))


@inline
def _list(w: Array, directions: Array, room: Any) -> Any:
    """List the stretches and the near pairs, and count them. The slack of ``w`` is ``_FAR``."""
    (stretches, near, levels), length, close, n = room, 0, 0, len(directions) - 1
    for start in range(0, n, len(levels)):
        whole = mixed = np.uint64(0)
        for at in range(min(len(levels), n - start)):
            z = _fill_chain(np.float32(0))
            for k in range(len(w)):
                z = fma(_chain(w, k), _fill_chain(directions[_at(start + at), k]), z)
            store(levels, at, to_bytes(z))
        for at in range(min(len(levels), n - start)):
            whole |= np.uint64(~bits_above(_FAR - 1, _chain(levels, at)) == 0) << _at(at)
            mixed |= np.uint64(bits_above(-_FAR, _chain(levels, at)) != 0) << _at(at)
        mixed ^= whole
        while whole:
            stretches[_at(length)] = (start + np.intp(trailing_zeros(whole)) << 16) + CHAIN
            length, whole = length + 1, whole & (whole - _ONE)
        while mixed:
            row, mixed = int(np.intp(trailing_zeros(mixed))), mixed & (mixed - _ONE)
            level, sample = _chain(levels, row), start + row
            on, unsure = bits_above(0, level), bits_above(-_FAR, level) ^ bits_above(_FAR - 1, level)
            length = _append(on & ~(on << _ONE), on & ~(on >> _ONE), sample, stretches, length)
            close = _append_near(unsure, levels[_at(row)], sample, near, close)
    return length, close


@inline
def _products(entry: Any, directions: Array, neurons: Array, vectors: Any) -> Any:
    i, j, _ = _parse(entry, vectors)
    products = mul(_row(directions, i), _row(neurons, j))
    for v in range(1, len(vectors)):
        products = fma(_row(directions, i + v), _row(neurons, j + v), products)
    return products


@inline
def _towards_flip(near: Array, directions: Array, neurons: Array, vectors: Any, z: Array) -> None:
    """Set ``z`` to w·x for each near pair that was off, and to −w·x for each that was on."""
    rows = directions, neurons, vectors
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
        store(z, run, eight_totals(products))


@inline
def _sort(near: Array, bins: Array, tiers: Array, entries: Array) -> None:
    """Sort near pairs into ``entries`` by neuron and tier. ``tiers`` gets where each one ends."""
    for at in range(len(near)):
        level, j = np.int8(near[at]), near[at] >> 8 & 255
        bins[at] = j * TIERS + abs(level) * TIERS // (_FAR + 1)
        near[at] = (near[at] & 0xFFFFFF00) + (level > 0) * (CHAIN << 8)
    tiers[:], start = 0, 0
    for at in range(len(near)):
        tiers[bins[at]] += 1
    for tier in range(len(tiers)):
        tiers[tier], start = start, start + tiers[tier]
    for at in range(len(near)):
        place = tiers[bins[at]]
        entries[place], tiers[bins[at]] = near[at], place + 1


@inline
def _within_reach(entries: Array, tiers: Array, reaches: Array, empty: int, near: Array) -> int:
    """Copy each neuron's pairs up to the tier that it ``reaches`` to ``near``, and count them."""
    count, source, target = 0, entries.view(np.int32), near.view(np.int32)
    for j in range(CHAIN):
        start = tiers[_at(j * TIERS - 1)] if j else 0
        size = np.intp(tiers[_at(j * TIERS) + _at(reaches[j])]) - start
        for at in range(max(size, 1) + 15 >> 4):
            store(target[count:], at, _sixteen(source[start:], at))
        count += size
    for at in range(CHAIN):
        near[_at(count + at)] = empty
    return -(-count // CHAIN) * CHAIN


@inline
def _flips(near: Array, z: Array, flips: Array) -> int:
    """List the near pairs that have flipped, and count them."""
    count = 0
    for run in range(len(near) // CHAIN):
        bits = positive_bits(_chain(z, run))
        while bits:
            pair, bits = near[_at(run * CHAIN) + trailing_zeros(bits)], bits & (bits - _ONE)
            j, was_on = pair >> 8 & CHAIN - 1, pair >> 14 & 1
            flips[_at(count)] = (pair & 0xFFFF0000) + (j + was_on << 8) + j + 1 - was_on
            count += 1
    return count


@inline
def _move(
    chain: int, entries: Array, places: Array, network: Any, move: Any, vectors: Any, scratch: Any
) -> None:
    """Update a chain's weights by Σ_i 1{w_j·x_i > 0} push_i x_i, as a running sum of changes."""
    (hidden, output), (w, _, table, gradient, _) = network, scratch
    count, length, size = len(vectors), len(entries) // _STREAMS, (CHAIN + 1) * len(vectors)
    for at in range(_STREAMS * size):
        store(table, at, _fill_row(np.float32(0)))
    for place in range(length):
        for stream in range(_STREAMS):
            i, first, past = _parse(entries[_at(place * _STREAMS + stream)], vectors)
            for v in range(count):
                push, at = _row(move[0], i + v), stream * size + v
                store(table, at + first, add(_row(table, at + first), push))
                store(table, at + past, sub(_row(table, at + past), push))
    for v in range(count):
        running = _fill_row(np.float32(0))
        for at in range(v, CHAIN * count, count):
            for stream in range(_STREAMS):
                running = add(running, _row(table, stream * size + at))
            store(table, at, running)
    for part in range(_BLOCKS):
        for lane in range(LANES):
            for k in range(len(gradient)):
                gradient[k, lane] = table[places[part * LANES + lane], k]
        block = chain * _BLOCKS + part
        move_block(hidden, block, load(output, block), gradient, move, w[part])


@inline
def _evaluate(
    entries: Array, a: Array, places: Array, vectors: Any, scratch: Any, slopes: Array
) -> None:
    """Add to each sample's slope the sum of a_j w_j over the chain's neurons that are on."""
    neurons, table, count, length = scratch[1], scratch[2], len(vectors), len(entries) // _STREAMS
    signs = scratch[4]
    for j in range(CHAIN):
        signs[places[j]] = a[j]
    for v in range(count):
        running = _fill_row(np.float32(0))
        store(table, v, running)
        for j in range(CHAIN):
            running = fma(_fill_row(signs[j]), _row(neurons, j * count + v), running)
            store(table, (j + 1) * count + v, running)
    for place in range(length):
        for stream in range(_STREAMS):
            i, first, past = _parse(entries[_at(place * _STREAMS + stream)], vectors)
            for v in range(count):
                stretch = sub(_row(table, past + v), _row(table, first + v))
                store(slopes, i + v, add(_row(slopes, i + v), stretch))


@inline
def _distance(w: Array, anchor: Array, metric: Array, distances: Array) -> float:
    """Find each neuron's distance from the anchor, and return the largest."""
    furthest, dim = np.float32(0), len(metric)
    for part in range(_BLOCKS):
        squares = splat(np.float32(0))
        for k in range(dim):
            move = mul(sub(load(w, part * dim + k), load(anchor, part * dim + k)), splat(metric[k]))
            squares = fma(move, move, squares)
        store(distances, part, root(squares))
        furthest = max(furthest, maximum(root(squares)))
    return float(furthest)


@inline
def _arrange(w: Array, places: Array, vectors: Any, neurons: Array) -> None:
    """Copy each neuron to the row of its place, and its negative to ``CHAIN`` rows further on."""
    for part in range(_BLOCKS):
        for lane in range(LANES):
            for k in range(w.shape[1]):
                neurons[places[part * LANES + lane], k] = w[part, k, lane]
    size = CHAIN * len(vectors)
    for at in range(size):
        store(neurons, size + at, sub(_fill_row(np.float32(0)), _row(neurons, at)))


@register_jitable
def _relist(chain: int, state: Any, samples: Any, vectors: Any, scratch: Any, room: Any) -> Array:
    """Make the weights in ``scratch`` the chain's anchor, and return its new list."""
    lists, anchors, slacks, ages, places, tiers, spans, longest = state
    (_, directions, metric, spread), (stretches, near, _) = samples, room
    w, neurons, dim = scratch[0], scratch[1], len(metric)
    # More slack makes passes dearer, and listing rarer. This balances the two.
    speed = _distance(w, anchors[chain], metric, scratch[4]) / max(ages[chain], 1)
    slack = min(np.sqrt(_LISTING * speed), _MAX_SLACK) if speed < _MAX_SLACK else 0
    slacks[chain], ages[chain] = max(slack, _MIN_SLACK) if spans[chain, 1] else _FIRST_SLACK, 0
    for row in range(w.size // LANES):
        store(anchors[chain], row, load(w, row))

    columns, work = zeros(2 * _BLOCKS * (dim + 1)).reshape(2, -1, CHAIN)
    for part in range(_BLOCKS):
        for k in range(dim):
            store(columns, k * _BLOCKS + part, load(w, part * dim + k))
    _order(columns, spread, places[chain], work)
    _arrange(w, places[chain], vectors, neurons)
    for j in range(CHAIN):
        for k in range(dim):
            columns[k, j] = neurons[j, k] * (_FAR / slacks[chain])
    length, close = _list(columns[:dim], directions, room)

    stretches[length : length + _STREAMS] = (len(directions) - 1) << 16
    length = -(-length // _STREAMS)
    entries: Array = lists[chain]
    if len(entries) < 2 * close + _STREAMS * length + CHAIN:
        entries = np.empty(2 * close + _STREAMS * length + CHAIN, np.uint32)
        lists[chain] = entries if len(entries) <= longest else np.empty(0, np.uint32)
    for place in range(length):
        for stream in range(_STREAMS):
            entries[_at(close + place * _STREAMS + stream)] = stretches[_at(stream * length + place)]
    _sort(near[:close], scratch[4].view(np.uint32), tiers[chain], stretches)
    for at in range(close):
        entries[_at(at)] = stretches[_at(at)]
    spans[chain], spans[chain, 0] = close + _STREAMS * length, close
    return entries


@inline
def _check(chain: int, entries: Array, state: Any, samples: Any, vectors: Any, scratch: Any, near: Array) -> bool:
    """List the flips for the weights in ``scratch``, unless these are past the chain's slack."""
    (anchors, slacks, ages, places, tiers, spans), (w, neurons, _, _, z) = state, scratch
    _, directions, metric, _ = samples
    if not (len(entries) and _distance(w, anchors[chain], metric, z) <= slacks[chain]):
        return False
    _arrange(w, places[chain], vectors, neurons)
    reaches, per_length = z[CHAIN:], _FAR * TIERS / (_FAR + 1) / slacks[chain]
    for j in range(CHAIN):
        reaches[places[chain, j]] = z[j] * per_length
    first, middle, empty = spans[chain, 0], spans[chain, 1], (len(directions) - 1) << 16
    reach = _within_reach(entries, tiers[chain], reaches, empty, near)
    _towards_flip(near[:reach], directions, neurons, vectors, z)
    end = middle + _flips(near[:reach], z, entries[middle:])
    while (end - first) % _STREAMS:
        entries[end], end = empty, end + 1
    spans[chain, 2], spans[chain, 3] = end, end - first + reach
    ages[chain] += 1
    return True


@inline
def _fetch(entries: Array, tiers: Array, chain: int) -> None:
    """Start to read each neuron's nearest pairs, and the next chain's tiers."""
    for j in range(CHAIN):
        prefetch(entries, tiers[chain, j * TIERS])
        prefetch(tiers, ((chain + 1) * CHAIN + j) * TIERS)


@register_jitable
def _rows(count: int, vectors: Any) -> Array:
    size = count * ROW * len(vectors)
    spare: Array = zeros(size // LANES + 1)
    return spare.ravel()[:size].reshape(count, ROW * len(vectors))


@cached
def empty_lists(chains: int) -> Any:
    """A list of entries for each chain."""
    return List([np.empty(0, np.uint32) for _ in range(chains)])


@cached
def update_and_forward(
    network: Any,
    samples: Any,
    vectors: Any,
    state: Any,
    move: Any,
    marked: bool,
    sums: Array,
    taken: Array,
) -> None:
    """Move the weights and evaluate them, as :func:`network_loop.update_and_forward` does.

    Args:
        network: The hidden and the output weights, in blocks.
        samples: Their rows, and then one of zeros; the same for their directions; the metric in
            which a neuron's move bounds its change along any of these; and their scale by axis.
        state: For each chain its list, its anchor, its slack, the passes since it was listed, its
            neurons' places, the ends of its tiers, and its span: where its stretches start and
            end, where its flips end, and the work of its last pass. Then the longest list to keep.
        move: Each sample's row times its push, or no rows for no move; ``repeat``, ``before`` and
            ``moved``.
        marked: Whether there is a move, and the last pass ended with the weights it starts from.
    """
    (hidden, output), rows, (lists, _, _, _, places, tiers, spans, _) = network, samples[0], state
    signs = output.ravel()
    dim, chains, pairs = hidden.shape[1], len(hidden) // _BLOCKS, CHAIN * len(rows)
    room = (
        np.empty(pairs, np.uint32),
        np.empty(pairs, np.uint32),
        np.empty((64, CHAIN), np.int8),
    )
    w, z = zeros(_BLOCKS * dim).reshape(_BLOCKS, dim, LANES), np.empty(pairs, np.float32)
    neurons, table = _rows(2 * CHAIN, vectors), _rows(_STREAMS * (CHAIN + 1), vectors)
    scratch = w, neurons, table, zeros(dim), z
    slopes = _rows(len(rows), vectors)
    while True:
        chunk = take_next(taken)
        if chunk >= len(sums):
            return
        for chain in range(chunk * chains // len(sums), (chunk + 1) * chains // len(sums)):
            entries, span = lists[chain], spans[chain]
            _fetch(entries, tiers, chain)
            known = marked and len(entries) > 0
            for row in range(0 if known else _BLOCKS * dim):
                store(w, row, narrow(load(hidden, chain * _BLOCKS * dim + row)))
            for moving in range(len(move[0]) > 0, -1, -1):
                for fresh in range(0 if known else 2):
                    if fresh:
                        entries = _relist(chain, state, samples, vectors, scratch, room)
                    if _check(chain, entries, state[1:7], samples, vectors, scratch, room[1]):
                        break
                active, known = entries[span[0] : span[2]], False
                if moving:
                    _move(chain, active, places[chain], network, move, vectors, scratch)
                else:
                    _evaluate(active, signs[chain * CHAIN :], places[chain], vectors, scratch, slopes)
        for i in range(sums.shape[1]):
            product = _fill_row(np.float32(0))
            for at in range(i * len(vectors), (i + 1) * len(vectors)):
                product = fma(_row(slopes, at), _row(rows, at), product)
                store(slopes, at, _fill_row(np.float32(0)))
            sums[chunk, i] = total(product)
