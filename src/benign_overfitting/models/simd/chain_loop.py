"""The compiled pass that visits a sample only where it switches on or off.

A sum over a stretch is the difference of two running sums along its chain. Nothing is approximated.
:mod:`chain_layout` defines the terms.
"""

from typing import Any

import numpy as np
from numba.extending import register_jitable
from numba.typed import List

from benign_overfitting.arrays import Array
from benign_overfitting.models.simd.blocks import Blocks, Move, add_maps, move_block, take_maps
from benign_overfitting.models.simd.chain_flips import fetch, list_flips
from benign_overfitting.models.simd.chain_layout import (
    BLOCKS,
    CHAIN,
    FLIPS,
    NEAR,
    ROW,
    STREAMS,
    WAS_ON,
    WHOLE,
    Lists,
    Samples,
    Scratch,
    load_row,
    parse,
    to_block,
)
from benign_overfitting.models.simd.chain_listing import find_entries, keep
from benign_overfitting.models.simd.compiling import cached, inline
from benign_overfitting.models.simd.lanes import (
    LANES,
    add,
    fma,
    like,
    load,
    mul,
    narrow,
    store,
    sub,
    take_next,
    total,
    zeros,
)

_at = np.uintp
# A chain's pass has these stages. It stops before one if the chain must be listed anew.
_LOAD, _MOVE, _EVALUATE, _DONE = range(4)


@inline
def _zero_row(rows: Array, vectors: Any) -> Any:
    return like(np.float32(0), load_row(rows, 0, vectors))


@inline
def _gradients(whole: Array, stretches: Array, pushed: Array, vectors: Any, sums: Array) -> None:
    """Set each place's row of ``sums`` to Σ_i 1{w·x_i > 0} push_i x_i."""
    running, size = _zero_row(sums, vectors), CHAIN + 1
    for at in range(STREAMS * size):
        store(sums, at, running)
    for turn in range(len(stretches) // STREAMS):
        for stream in range(STREAMS):
            i, first, past = parse(stretches[_at(turn * STREAMS + stream)])
            push, at = load_row(pushed, i, vectors), stream * size
            store(sums, at + first, add(load_row(sums, at + first, vectors), push))
            store(sums, at + past, sub(load_row(sums, at + past, vectors), push))
    for entry in whole:
        running = add(running, load_row(pushed, parse(entry)[0], vectors))
    for at in range(CHAIN):
        for stream in range(STREAMS):
            running = add(running, load_row(sums, stream * size + at, vectors))
        store(sums, at, running)


@inline
def _add_slopes(
    parts: Any, vectors: Any, scratch: Scratch, slopes: Array, following: int, lists: Lists
) -> None:
    """Add to each sample's slope the sum of a_j w_j over the chain's neurons that are on."""
    (whole, stretches), sums, a = parts, scratch.sums, scratch.z
    running = _zero_row(sums, vectors)
    store(sums, 0, running)
    for j in range(CHAIN):
        running = fma(like(a[j], running), load_row(scratch.neurons, j, vectors), running)
        store(sums, j + 1, running)
    for entry in whole:
        i = parse(entry)[0]
        store(slopes, i, add(load_row(slopes, i, vectors), running))
    turns = len(stretches) // STREAMS
    for j in range(CHAIN):  # meanwhile the next chain comes in from memory
        fetch(following, j, lists)
        for turn in range(turns // CHAIN * j, turns // CHAIN * (j + 1) if j < CHAIN - 1 else turns):
            for stream in range(STREAMS):
                i, first, past = parse(stretches[_at(turn * STREAMS + stream)])
                stretch = sub(load_row(sums, past, vectors), load_row(sums, first, vectors))
                store(slopes, i, add(load_row(slopes, i, vectors), stretch))


@inline
def _pass(chain: int, stage: int, entries: Array, marked: bool, everything: Any) -> int:
    """Go on with one chain's pass from a ``stage``, and return the stage that it has reached."""
    network, samples, vectors, lists, move, scratch, slopes = everything
    w, places, ends, first = scratch.w, lists.places[chain], lists.ends[chain], chain * BLOCKS
    dim, marked = len(samples.metric), marked and stage == _LOAD and len(entries) > 0
    if stage == _LOAD:
        for block in range(0 if marked else BLOCKS):
            for k in range(dim):
                store(w[block], k, narrow(load(network.hidden[first + block], k)))
        stage = _MOVE if len(move.push) else _EVALUATE
    while marked or list_flips(chain, entries, lists, samples, vectors, scratch):
        whole, stretches = entries[ends[NEAR] : ends[WHOLE]], entries[ends[WHOLE] : ends[FLIPS]]
        if stage == _EVALUATE:
            for j in range(CHAIN):
                scratch.z[places[j]] = network.output[first + j // LANES, j % LANES]
            for block in range(BLOCKS):
                add_maps(dim, network, first + block, w[block], scratch.linear)
            following = min(chain + 1, len(lists.ages) - 1)
            _add_slopes((whole, stretches), vectors, scratch, slopes, following, lists)
            return _DONE
        _gradients(whole, stretches, move.push, vectors, scratch.sums)
        for block in range(BLOCKS):
            to_block(scratch.sums, places[block * LANES :], vectors, scratch.gradient)
            move_block(dim, network, first + block, scratch.gradient, move, w[block])
        stage, marked = _EVALUATE, False
    return stage


@register_jitable
def _rows(count: int, vectors: Any) -> Array:
    size = count * ROW * len(vectors)
    spare: Array = zeros(size // LANES + 1)
    return spare.ravel()[:size].reshape(count, ROW * len(vectors))


@register_jitable
def _scratch(samples: Samples, vectors: Any) -> Scratch:
    dim, room = len(samples.metric), len(samples.rows) + STREAMS
    size = ROW * len(vectors)
    return Scratch(
        zeros(BLOCKS * size).reshape(BLOCKS, size, LANES),
        zeros(BLOCKS * size).reshape(BLOCKS, size, LANES),
        zeros(2 * dim),
        _rows(WAS_ON + 1 + CHAIN, vectors),
        zeros(size),
        _rows(STREAMS * (CHAIN + 1), vectors),
        zeros(2 * BLOCKS * (dim + 1)).reshape(2, dim + 1, CHAIN),
        np.empty((CHAIN, CHAIN), np.int8),
        np.empty(room, np.uint32),
        np.empty(room, np.uint64),
        np.empty(CHAIN * room, np.uint32),
        np.empty(CHAIN * room, np.uint32),
        np.empty(CHAIN * room, np.float32),
    )


@cached
def no_entries(chains: int) -> Any:
    """An empty array of entries for each chain."""
    return List([np.empty(0, np.uint32) for _ in range(chains)])


@cached
def update_and_forward(
    network: Blocks,
    samples: Samples,
    vectors: Any,
    lists: Lists,
    kept: Any,
    longest: int,
    move: Move,
    marked: bool,
    sums: Array,
    taken: Array,
) -> None:
    """Move the weights and evaluate them, as :func:`network_loop.update_and_forward` does.

    Args:
        kept: Each chain's entries. A chain with more than ``longest`` keeps none.
        move: Its ``push`` has each sample's row times its push.
        marked: Whether there is a move, and the last pass ended with the weights it starts from.
    """
    scratch, slopes = _scratch(samples, vectors), _rows(len(samples.rows), vectors)
    # Packed once, as each unpacking here would change reference counts that threads share.
    everything, chains = (network, samples, vectors, lists, move, scratch, slopes), len(kept)
    while True:
        chunk = take_next(taken)
        if chunk >= len(sums):
            return
        for chain in range(chunk * chains // len(sums), (chunk + 1) * chains // len(sums)):
            stage, entries = _LOAD, kept[chain]
            while True:
                stage = _pass(chain, stage, entries, marked, everything)
                if stage == _DONE:
                    break
                sizes = find_entries(chain, lists, samples, vectors, scratch)
                if len(entries) < sizes[0] + sum(sizes) + CHAIN:
                    entries = np.empty(sizes[0] + sum(sizes) + CHAIN, np.uint32)
                    kept[chain] = entries if len(entries) <= longest else np.empty(0, np.uint32)
                    lists.addresses[chain] = entries.ctypes.data
                keep(chain, sizes, entries, lists, samples, scratch)
        take_maps(scratch.linear, sums[chunk, len(slopes) - 1 :])
        for i in range(len(slopes) - 1):
            slope = load_row(slopes, i, vectors)
            sums[chunk, i] = total(mul(slope, load_row(samples.rows, i, vectors)))
            store(slopes, i, _zero_row(slopes, vectors))
