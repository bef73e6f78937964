"""The compiled update that visits a sample only where it switches on or off. See docs/leaps.md.

A **chain** is ``CHAIN`` neurons, each of which points nearly the way of the one before. The neurons
that are on for a sample then form a few **stretches**, and a sum over a stretch is the difference
of two running sums. Stretches are listed for the weights at one moment, the chain's **anchor**.
They hold until a neuron has moved further from there than the chain's **slack**. They leave out the
**near** pairs, which such a move could flip, and those are computed in each pass. Nothing is
approximated.

An entry of a list has a sample's number in its two high bytes, then a stretch's first neuron, and
then the neuron past its last. A sample or a neuron is a row of vectors of ``ROW`` numbers. The
length of the tuple ``vectors`` says how many, so that this is known when the loop is compiled.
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
    PARTS,
    add,
    count_bits,
    fma,
    load,
    loader,
    maximum,
    mul,
    narrow,
    positive_bits,
    splat,
    splatter,
    store,
    store_parts,
    sub,
    take_next,
    total,
    totals,
    zeros,
)
from benign_overfitting.models.simd.network_loop import move_block

CHAIN, ROW, MAX_SAMPLES = 64, 8, 2**16 - 1
_BLOCKS = CHAIN // LANES
# A list is read in this many places at once, as neighbouring entries add to the same sums.
_STREAMS = 4
# Lengths are in such units that a slack is about the share of the pairs that it makes near.
_FIRST_SLACK, _MAX_SLACK = 0.01, 0.08
# The cost of listing a pair, over that of visiting a near one.
_LISTING = 0.1

_row, _fill_row = loader(ROW), splatter(ROW)
_chain, _fill_chain = loader(CHAIN), splatter(CHAIN)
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
def _parse(entry: Any, vectors: Any) -> Any:
    """Where the rows of an entry's sample and of its two neurons start."""
    number, count = np.intp(entry), len(vectors)
    return count * (number >> 16), count * (number >> 8 & 255), count * (number & 255)


@inline
def _list(w: Array, directions: Array, slack: Any, room: Any) -> Any:
    """List the stretches and the near pairs of the weights ``w``, and return their numbers."""
    (stretches, near, words), length, close, mixed = room, 0, 0, 0
    for i in range(len(directions)):
        z = _fill_chain(slack)
        for k in range(len(w)):
            z = fma(_chain(w, k), _fill_chain(directions[i, k]), z)
        on, maybe = positive_bits(sub(z, _fill_chain(slack + slack))), positive_bits(z)
        # Both are written in any case, as a branch would be mispredicted. The counts decide.
        stretches[_at(length)] = (i << 16) + CHAIN
        words[_at(mixed), 0], words[_at(mixed), 1], words[_at(mixed), 2] = on, maybe ^ on, i
        length += int(~on == 0)
        mixed += int(~on != 0) & int(maybe != 0)
    for at in range(mixed):
        on, unsure, sample = words[at, 0], words[at, 1], int(np.intp(words[at, 2]))
        length = _append(on & ~(on << _ONE), on & ~(on >> _ONE), sample, stretches, length)
        close = _append(unsure, unsure, sample, near, close)
    return length, close


@inline
def _mark(near: Array, rows: Array, vectors: Any, scratch: Any) -> None:
    """Make each near pair a stretch of one neuron if it is on, and otherwise of none."""
    _, neurons, _, _, parts, z = scratch
    for run in range(len(near) // LANES):
        for place in range(LANES):
            i, j, _ = _parse(near[_at(run * LANES + place)], vectors)
            product = mul(_row(rows, i), _row(neurons, j))
            for v in range(1, len(vectors)):
                product = fma(_row(rows, i + v), _row(neurons, j + v), product)
            store_parts(parts, place, product)
        store(z, run, totals(parts))
    for place in range(len(near)):
        pair = near[_at(place)] >> 8
        near[_at(place)] = (pair << 8) + (pair & 255) + (z[_at(place)] > 0)


@inline
def _move(chain: int, entries: Array, network: Any, move: Any, vectors: Any, scratch: Any) -> None:
    """Update a chain's weights by Σ_i 1{w_j·x_i > 0} push_i x_i, as a running sum of changes."""
    (hidden, output), (w, _, table, gradient, _, _) = network, scratch
    count, length, size = len(vectors), len(entries) // _STREAMS, (CHAIN + 1) * len(vectors)
    for at in range(_STREAMS * size):
        store(table, at, _fill_row(np.float32(0)))
    for place in range(length):
        for stream in range(_STREAMS):
            i, first, past = _parse(entries[_at(stream * length + place)], vectors)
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
                gradient[k, lane] = table[part * LANES + lane, k]
        block = chain * _BLOCKS + part
        move_block(hidden, block, load(output, block), gradient, move, w[part])


@inline
def _evaluate(entries: Array, a: Array, vectors: Any, scratch: Any, slopes: Array) -> None:
    """Add to each sample's slope the sum of a_j w_j over the chain's neurons that are on."""
    neurons, table, count, length = scratch[1], scratch[2], len(vectors), len(entries) // _STREAMS
    for v in range(count):
        running = _fill_row(np.float32(0))
        store(table, v, running)
        for j in range(CHAIN):
            running = fma(_fill_row(a[_at(j)]), _row(neurons, j * count + v), running)
            store(table, (j + 1) * count + v, running)
    for place in range(length):
        for stream in range(_STREAMS):
            i, first, past = _parse(entries[_at(stream * length + place)], vectors)
            for v in range(count):
                stretch = sub(_row(table, past + v), _row(table, first + v))
                store(slopes, i + v, add(_row(slopes, i + v), stretch))


@inline
def _distance(w: Array, anchor: Array, metric: Array, neurons: Array) -> float:
    """How far the furthest of a chain's neurons is from the anchor. Copies them to ``neurons``."""
    furthest, dim = np.float32(0), len(metric)
    for part in range(_BLOCKS):
        squares = splat(np.float32(0))
        for k in range(dim):
            move = mul(sub(load(w, part * dim + k), load(anchor, part * dim + k)), splat(metric[k]))
            squares = fma(move, move, squares)
            for lane in range(LANES):
                neurons[part * LANES + lane, k] = w[part, k, lane]
        furthest = max(furthest, maximum(squares))
    return float(np.sqrt(furthest))


@register_jitable
def _entries(chain: int, state: Any, samples: Any, vectors: Any, scratch: Any, room: Any) -> Any:
    """The chain's entries for the weights in ``scratch``. They are listed anew if they must be."""
    (lists, anchors, slacks, ages, ends, longest), (rows, directions, metric) = state, samples
    w, neurons, stretches, near = scratch[0], scratch[1], room[0], room[1]
    distance, entries = _distance(w, anchors[chain], metric, neurons), lists[chain]
    ages[chain] += 1
    if not (len(entries) and distance <= slacks[chain]):
        # More slack makes each pass dearer, and listing rarer. This balances the two.
        speed = distance / ages[chain]
        slack = min(np.sqrt(_LISTING * speed), _MAX_SLACK) if speed < _MAX_SLACK else 0
        slacks[chain] = slack if ends[chain, 1] else _FIRST_SLACK
        columns = zeros(_BLOCKS * len(metric)).reshape(-1, CHAIN)
        for j in range(CHAIN):
            for k in range(len(metric)):
                columns[k, j] = neurons[j, k]
        length, close = _list(columns, directions, slacks[chain], room)
        # Both parts are filled up with empty stretches, of the row of zeros.
        middle = -(-length // _STREAMS) * _STREAMS
        entries = np.full(middle + (close // LANES + 1) * LANES, (len(rows) - 1) << 16, np.uint32)
        for at in range(length):
            entries[_at(at)] = stretches[_at(at)]
        for at in range(close):
            entries[_at(middle + at)] = near[_at(at)]
        for row in range(w.size // LANES):
            store(anchors[chain], row, load(w, row))
        lists[chain] = entries if len(entries) <= longest else np.empty(0, np.uint32)
        ages[chain], ends[chain, 0], ends[chain, 1] = 0, middle, len(entries)
    _mark(entries[ends[chain, 0] :], rows, vectors, scratch)
    return entries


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
        samples: Their rows, and then one of zeros; their directions; and the metric in which a
            neuron's move bounds its change along any of these directions.
        state: For each chain its entries, its anchor, its slack, the passes since it was listed,
            and where its stretches and its near pairs end; and the most entries that it may keep.
        move: Each sample's row times its push; ``repeat``, ``before`` and ``moved``.
        marked: Whether the last pass ended with the hidden weights of this one.
    """
    (hidden, output), (rows, _, metric) = network, samples
    dim, chains, pairs = len(metric), len(hidden) // _BLOCKS, CHAIN * len(rows)
    room = (
        np.empty(pairs, np.uint32),
        np.empty(pairs, np.uint32),
        np.empty((len(rows), 3), np.uint64),
    )
    w, z = zeros(_BLOCKS * dim).reshape(_BLOCKS, dim, LANES), np.empty(pairs, np.float32)
    neurons, table = _rows(CHAIN, vectors), _rows(_STREAMS * (CHAIN + 1), vectors)
    scratch = w, neurons, table, zeros(dim), zeros(2 * PARTS - 1), z
    slopes = _rows(len(rows), vectors)
    while True:
        chunk = take_next(taken)
        if chunk >= len(sums):
            return
        for chain in range(chunk * chains // len(sums), (chunk + 1) * chains // len(sums)):
            entries = state[0][chain]
            if not (marked and len(entries)):
                for row in range(_BLOCKS * dim):
                    store(w, row, narrow(load(hidden, chain * _BLOCKS * dim + row)))
                entries = _entries(chain, state, samples, vectors, scratch, room)
            _move(chain, entries, network, move, vectors, scratch)
            entries = _entries(chain, state, samples, vectors, scratch, room)
            _evaluate(entries, output.ravel()[chain * CHAIN :], vectors, scratch, slopes)
        for i in range(sums.shape[1]):
            product = _fill_row(np.float32(0))
            for at in range(i * len(vectors), (i + 1) * len(vectors)):
                product = fma(_row(slopes, at), _row(rows, at), product)
                store(slopes, at, _fill_row(np.float32(0)))
            sums[chunk, i] = total(product)
