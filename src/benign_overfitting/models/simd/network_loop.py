"""The compiled loop over neurons and samples, and the vector type it is written in.

Neurons come in **blocks** of ``LANES``, and in **tiles** of ``TILE`` that point in similar
directions. Seen from one sample, most tiles are then wholly on or wholly off, which a bounding box
proves, and such a tile acts as one linear map. Only the samples near a tile's kinks are visited
pair by pair, four at a time so that the sums stay in registers. Test samples are sorted and boxed
in groups too, so that most groups need no look at their samples. Nothing is approximated.

Evaluating a tile leaves a mask of which neurons are on, from which the next update needs no w·x. A
mask is a run of ``LANES``-bit words. For each group of ``LANES`` samples, two words mark those for
which the tile is wholly on and those that are near. Then, for each four near samples and each
block, four words mark the neurons that are on.
"""

from typing import Any

import numba
import numpy as np
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import register_jitable

from benign_overfitting.arrays import Array
from benign_overfitting.models.simd.blocks import Blocks, Move, add_maps, move_block, take_maps
from benign_overfitting.models.simd.compiling import cached, inline, load_or_compile
from benign_overfitting.models.simd.lanes import (
    LANES,
    PARTS,
    WORD,
    add,
    count_bits,
    div,
    fma,
    fma_parts,
    four_totals,
    greater,
    greater_bits,
    lesser,
    load,
    magnitude,
    maximum,
    minimum,
    mul,
    narrow,
    negative_bits,
    positive_bits,
    prefetch,
    relu,
    splat,
    splatter,
    store,
    sub,
    take_next,
    total,
    where_nonnegative,
    where_positive,
    where_set,
    zeros,
)

TILE = 128
_BLOCKS = TILE // LANES
# An unsigned index spares Numba's test for a negative one.
_at = np.uintp
_PADDING = 5  # of the list of near samples
_BELOW_ZERO = -np.finfo(np.float32).smallest_normal
_fill_register = splatter(2 * PARTS)


@register_jitable
def longest_mask(n: int, groups: int) -> int:
    """The most words that one tile's mask can need."""
    return 2 * groups + _BLOCKS * (n + 3)


@inline
def _bound(dim: int, w: Array, a: Array, spread: Array, inverses: Array, box: Array) -> None:
    """Bound a tile's directions by ``box[0] ± box[1]``. ``box[2]`` is its map when all is on."""
    for block in range(_BLOCKS):
        length = splat(np.float32(1e-30))
        for k in range(dim):
            length = greater(mul(magnitude(load(w, block * dim + k)), splat(spread[k])), length)
        store(inverses, block, div(splat(np.float32(1)), length))
    for k in range(dim):
        lows = highs = mul(load(w, k), load(inverses, 0))
        slope = mul(load(a, 0), load(w, k))
        for block in range(1, _BLOCKS):
            weight = load(w, block * dim + k)
            direction, slope = (
                mul(weight, load(inverses, block)),
                fma(load(a, block), weight, slope),
            )
            lows, highs = lesser(lows, direction), greater(highs, direction)
        low, high = minimum(lows), maximum(highs)
        # The slack covers rounding: a neuron exactly on a kink is always visited.
        box[0, k], box[1, k] = (high + low) / 2, (high - low) / 2 + 1e-5 * max(high, -low, 1e-9)
        box[2, k] = total(slope)


@inline
def _append(bits: Any, group: int, near: Array, count: int) -> int:
    """Add the samples that ``bits`` marks in a group to the ``count`` in ``near``."""
    end: int = count + count_bits(bits)
    # Four at a time, whether or not there are so many: a branch for each would be mispredicted.
    while True:
        for extra in range(4):
            near[_at(count + extra)] = group * LANES + np.intp(trailing_zeros(bits))
            bits &= bits - np.uint64(1)
        count += 4
        if not bits:
            return end


@inline
def _list_near(mask: Array, chosen: Array, near: Array) -> int:
    """List the near samples of the ``chosen`` groups, and count them."""
    count = 0
    for at in range(len(chosen)):
        count = _append(np.uint64(mask[_at(2 * at + 1)]), chosen[at], near, count)
    # The last four are completed with the list's final entry, which names a row of zeros.
    for extra in range(3):
        near[_at(count + extra)] = near[-1]
    return count


@inline
def _classify(dim: int, group: int, columns: Array, box: Array, f: Array) -> tuple[Any, Any]:
    """Bits for the samples of a group for which a tile is wholly on, and for those near a kink.

    The tile's output for the former is added to ``f``.
    """
    centre = reach = value = splat(np.float32(0))
    for k in range(dim):
        x = load(columns, group * dim + k)
        centre = fma(x, splat(box[0, k]), centre)
        reach = fma(magnitude(x), splat(box[1, k]), reach)
        value = fma(x, splat(box[2, k]), value)
    # One difference decides both "near" and "on", so a tie cannot fall between them.
    margin = sub(magnitude(centre), reach)
    active = where_nonnegative(margin, centre)
    store(f, group, add(load(f, group), where_positive(active, value)))
    return positive_bits(active), negative_bits(margin)


@inline
def _classify_groups(dim: int, band: int, bounds: Array, box: Array, maps: Array) -> Any:
    """Bits for those of ``LANES`` groups that have samples near a tile's kinks.

    For the groups on whose side the tile is wholly on, its linear map is added to ``maps``.
    """
    centre = reach = splat(np.float32(0))
    for k in range(dim):
        middle, radius = load(bounds, 2 * (band * dim + k)), load(bounds, 2 * (band * dim + k) + 1)
        centre = fma(middle, splat(box[0, k]), centre)
        reach = fma(magnitude(middle), splat(box[1, k]), reach)
        reach = fma(radius, splat(abs(box[0, k]) + box[1, k]), reach)
    margin = sub(magnitude(centre), reach)
    active = where_nonnegative(margin, centre)
    for k in range(dim):
        row = band * dim + k
        store(maps, row, add(load(maps, row), where_positive(active, splat(box[2, k]))))
    return negative_bits(margin)


@inline
def _visit(
    dim: int,
    count: int,
    w: Array,
    a: Array,
    edges: Array,
    rows: Array,
    near: Array,
    f: Array,
    mask: Array,
    masked: bool,
    ahead: Array,
) -> int:
    """Add a tile's output at the ``near`` samples to ``f``. Returns the words for its ``mask``."""
    length = 0
    for s in range(0, count, 4):
        i = near[_at(s)], near[_at(s + 1)], near[_at(s + 2)], near[_at(s + 3)]
        f0 = f1 = f2 = f3 = _fill_register(np.float32(0))
        for block in range(_BLOCKS):
            z0 = z1 = z2 = z3 = splat(np.float32(0))
            for k in range(dim):
                weight = load(w, block * dim + k)
                z0 = fma(weight, splat(rows[i[0], k]), z0)
                z1 = fma(weight, splat(rows[i[1], k]), z1)
                z2 = fma(weight, splat(rows[i[2], k]), z2)
                z3 = fma(weight, splat(rows[i[3], k]), z3)
            if masked:
                edge = load(edges, block)
                mask[_at(length)] = greater_bits(z0, edge)
                mask[_at(length + 1)] = greater_bits(z1, edge)
                mask[_at(length + 2)] = greater_bits(z2, edge)
                mask[_at(length + 3)] = greater_bits(z3, edge)
            prefetch(ahead, 2 * length)
            length, sign = length + 4, load(a, block)
            f0, f1 = fma_parts(sign, relu(z0), f0), fma_parts(sign, relu(z1), f1)
            f2, f3 = fma_parts(sign, relu(z2), f2), fma_parts(sign, relu(z3), f3)
        totals = four_totals((f0, f1, f2, f3))
        for at in range(4):
            f[i[at]] += totals[at]
    return length


@inline
def _evaluate(
    dim: int,
    w: Array,
    a: Array,
    spread: Array,
    samples: Any,
    lists: Any,
    f: Array,
    mask: Array,
    masked: bool,
    ahead: Array,
) -> int:
    """Add Σ_j a_j relu(w_j·x_i) over one tile to ``f``. Returns the length of its ``mask``.

    Unless ``masked``, no update will read the mask, and it is left unfinished. Meanwhile the
    weights ``ahead`` come in from memory.
    """
    (rows, columns, bounds), (box, near, chosen, maps, inverses, edges) = samples, lists
    groups, count = len(columns), len(near) - _PADDING
    if groups:
        _bound(dim, w, a, spread, inverses, box)
        seen = 0 if len(bounds) else groups
        for band in range(len(bounds)):
            bits = _classify_groups(dim, band, bounds, box, maps)
            while bits:
                chosen[_at(seen)] = band * LANES + np.intp(trailing_zeros(bits))
                seen, bits = seen + 1, bits & (bits - np.uint64(1))
        for at in range(seen):
            mask[_at(2 * at)], mask[_at(2 * at + 1)] = _classify(dim, chosen[at], columns, box, f)
        count = _list_near(mask, chosen[:seen], near)
    visited = mask[2 * groups :]
    words: int = _visit(dim, count, w, a, edges, rows, near, f, visited, masked, ahead)
    return 2 * groups + words


@inline
def _gradient(
    dim: int, mask: Array, push: Array, samples: Any, lists: Any, gradient: Array, ahead: Array
) -> int:
    """Set a tile's ``gradient`` to Σ_i 1{w_j·x_i > 0} push_i x_i. Returns its ``mask``'s length.

    Meanwhile the weights ``ahead`` come in from memory.
    """
    (rows, columns, _), (_, near, chosen, _, _, _) = samples, lists
    groups, count = len(columns), len(near) - _PADDING
    if groups:
        count = _list_near(mask, chosen, near)
    for k in range(dim):
        sums = splat(np.float32(0))
        for group in range(groups):
            p = where_set(mask[_at(2 * group)], load(push, group))
            sums = fma(p, load(columns, group * dim + k), sums)
        for block in range(_BLOCKS):
            store(gradient, block * dim + k, splat(total(sums)))
    word = 2 * groups
    for s in range(0, count, 4):
        i = near[_at(s)], near[_at(s + 1)], near[_at(s + 2)], near[_at(s + 3)]
        for block in range(_BLOCKS):
            p0 = where_set(mask[_at(word)], splat(push[i[0]]))
            p1 = where_set(mask[_at(word + 1)], splat(push[i[1]]))
            p2 = where_set(mask[_at(word + 2)], splat(push[i[2]]))
            p3 = where_set(mask[_at(word + 3)], splat(push[i[3]]))
            prefetch(ahead, 2 * (word - 2 * groups))
            word += 4
            for k in range(dim):
                g = fma(p0, splat(rows[i[0], k]), load(gradient, block * dim + k))
                g = fma(p1, splat(rows[i[1], k]), g)
                g = fma(p2, splat(rows[i[2], k]), g)
                store(gradient, block * dim + k, fma(p3, splat(rows[i[3], k]), g))
    return word


@inline
def _run_chunk(
    dim: int,
    tiles: range,
    network: Blocks,
    spread: Array,
    samples: Any,
    move: Move,
    masks: tuple[Array, Array],
    f: Array,
    scratch: Any,
) -> None:
    """One chunk of tiles. It is a function of its own so that threads share no reference count."""
    (w, gradient, linear, spare, ignored, lists), (old, new) = scratch, masks
    read, written, edges = 0, 0, lists[-1]
    for tile in tiles:
        first = tile * _BLOCKS
        a, ahead = network.output[first:], network.hidden[first + _BLOCKS :]
        for block in range(_BLOCKS):
            prefetch(a, TILE + 16 * block)
        known = read + len(spare) <= len(old)
        if not (known and len(move.push)):
            for row in range(_BLOCKS * dim):
                store(w, row, narrow(load(network.hidden, first * dim + row)))
        for block in range(_BLOCKS):  # a neuron on its kink is off, so its opposite must be on
            store(edges, block, where_set(network.folded[first + block], splat(_BELOW_ZERO)))
        if len(move.push):
            mask = old[read:] if known else spare
            if not known:
                _evaluate(dim, w, a, spread, samples, lists, ignored, mask, True, ahead)
            read += _gradient(dim, mask, move.push, samples, lists, gradient, move.moved[first:])
            for block in range(_BLOCKS):
                move_block(dim, network, first + block, gradient[block], move, w[block])
        for block in range(_BLOCKS):
            add_maps(dim, network, first + block, w[block], linear)
        fits = written + len(spare) <= len(new)
        mask = new[written:] if fits else spare
        written += _evaluate(dim, w, a, spread, samples, lists, f, mask, fits, ahead)


@cached
def update_and_forward(
    blocks: Any,
    spread: Array,
    rows: Array,
    columns: Array,
    bounds: Array,
    moving: Any,
    old: Array,
    new: Array,
    sums: Array,
    taken: Array,
) -> None:
    """Make a move, and evaluate the weights, chunk by chunk.

    Args:
        blocks: The fields of :class:`Blocks`, as a plain tuple, which Numba takes in far sooner.
        moving: The same of a :class:`Move`.
        spread: The samples' scale by axis.
        rows: The n samples and at least one row of zeros.
        columns: The same as (groups, d, LANES). With no groups, every pair is visited.
        bounds: The middle and the radius of a box around each group's directions, as
            (bands of LANES groups, 2d, LANES). It may have no bands, and must have none in an
            update.
        old: For each chunk, as many of the weights' masks as fit. The others are made again.
        new: Receives the same for the weights that are evaluated.
        sums: Receives a row for each chunk: Σ_j a_j relu(w_j·x_i) for each sample, and then the
            2d totals of :func:`blocks.add_maps`.
        taken: Counts the chunks that threads have taken, from zero.
    """
    network, move = Blocks(*blocks), Move(*moving)
    dim, vectors = len(spread), len(rows) // LANES
    n, f, ignored = sums.shape[1] - 2 * dim, zeros(vectors).ravel(), zeros(vectors).ravel()
    near = np.minimum(np.arange(n + _PADDING), n).astype(np.uint32)
    spare = np.empty(longest_mask(n, len(columns)), old.dtype)
    maps, tiles = zeros(len(bounds) * dim), len(network.output) // _BLOCKS
    box, linear = np.empty((3, dim), np.float32), zeros(2 * dim)
    lists = box, near, np.arange(len(columns)), maps, zeros(_BLOCKS), zeros(_BLOCKS)
    w, gradient = zeros(2 * _BLOCKS * dim).reshape(2, _BLOCKS, dim, LANES)
    scratch, samples = (w, gradient, linear, spare, ignored, lists), (rows, columns, bounds)
    while True:
        chunk = take_next(taken)
        if chunk >= len(sums):
            return
        f[:], maps[:] = 0, 0
        own = range(chunk * tiles // len(sums), (chunk + 1) * tiles // len(sums))
        work = own, network, spread, samples, move, (old[chunk], new[chunk]), f, scratch
        if dim == 3:  # with the paper's dimension as a constant, the compiler unrolls inner loops
            _run_chunk(3, *work)
        else:
            _run_chunk(dim, *work)
        for group in range(len(columns) if len(bounds) else 0):
            for k in range(dim):
                slope = splat(maps[group // LANES * dim + k, group % LANES])
                store(f, group, fma(load(columns, group * dim + k), slope, load(f, group)))
        for sample in range(n):
            sums[chunk, sample] = f[sample]
        take_maps(linear, sums[chunk, n:])


def _signature() -> tuple[Any, ...]:
    f32, word, weights = types.float32, numba.from_dtype(WORD), types.float64[:, :, ::1]
    network = types.Tuple((weights, f32[:, ::1], word[::1]))
    samples = f32[::1], f32[:, ::1], f32[:, :, ::1], f32[:, :, ::1]
    move = types.Tuple((f32[::1], f32[:, ::1], types.float64, weights, weights))
    return network, *samples, move, word[:, ::1], word[:, ::1], f32[:, ::1], types.int64[::1]


load_or_compile(update_and_forward, _signature())
update_and_forward.disable_compile()
