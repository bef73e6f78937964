"""The compiled loop over neurons and samples, and the vector type it is written in.

Neurons come in blocks of ``LANES`` that point in similar directions. Seen from one sample, most
blocks are then wholly on or wholly off, which a bounding box proves, and such a block acts as one
linear map. Only the samples near a block's kinks are visited pair by pair, four at a time so that
the sums stay in registers. Nothing is approximated.

Evaluating a block leaves a mask of which neurons are on, from which the next update needs no w·x. A
mask is a run of ``LANES``-bit words: for each group of ``LANES`` samples, those for which the block
is wholly on and those for which it is mixed; then, for each of the latter, the neurons that are on.
"""

from typing import Any

import numba
import numpy as np
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import register_jitable

from benign_overfitting.arrays import Array
from benign_overfitting.models.simd.compiling import cached, inline, load_or_compile
from benign_overfitting.models.simd.lanes import (
    LANES,
    WORD,
    add,
    div,
    fma,
    load,
    magnitude,
    maximum,
    minimum,
    mul,
    narrow,
    negative_bits,
    positive_bits,
    scale,
    splat,
    store,
    sub,
    take_next,
    total,
    where_nonnegative,
    where_positive,
    where_set,
    widen,
    zeros,
)

# An unsigned index spares Numba's test for a negative one.
_at = np.uintp
_ALL = np.uint64(2**LANES - 1)


@register_jitable
def longest_mask(n: int, groups: int) -> int:
    """The most words that one block's mask can need."""
    return 2 * groups + n + 3


@inline
def _bound(w: Array, a: Any, spread: Array, box: Array) -> None:
    """Bound a block's directions by ``box[0] ± box[1]``. ``box[2]`` is its map when all is on."""
    length = splat(np.float32(1e-30))
    for k in range(len(w)):
        length = fma(magnitude(load(w, k)), splat(spread[k]), length)
    inverse = div(splat(np.float32(1)), length)
    for k in range(len(w)):
        direction = mul(load(w, k), inverse)
        low, high = minimum(direction), maximum(direction)
        # The slack covers rounding: a neuron exactly on a kink is always visited.
        box[0, k], box[1, k] = (high + low) / 2, (high - low) / 2 + 1e-5 * max(high, -low)
        box[2, k] = total(mul(a, load(w, k)))


@inline
def _list_near(mask: Array, groups: int, near: Array) -> int:
    """Fill ``near`` with the samples that a mask puts near a kink, and count them.

    Its last entry names a row of zeros, which completes the final group of four.
    """
    count = 0
    for group in range(groups):
        bits = np.uint64(mask[_at(2 * group + 1)])
        while bits:
            near[_at(count)] = group * LANES + np.intp(trailing_zeros(bits))
            count += 1
            bits &= bits - np.uint64(1)
    for extra in range(3):
        near[_at(count + extra)] = near[-1]
    return count


@inline
def _evaluate(
    w: Array,
    a: Any,
    spread: Array,
    rows: Array,
    columns: Array,
    box: Array,
    near: Array,
    f: Array,
    mask: Array,
    masked: bool,
) -> int:
    """Add Σ_j a_j relu(w_j·x_i) over one block to ``f``. Returns the length of its ``mask``.

    Unless ``masked``, no update will read the mask, and it is left unfinished.
    """
    dim, groups, count = len(w), len(columns), len(near) - 4
    if groups:
        _bound(w, a, spread, box)
        for group in range(groups):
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
            mask[_at(2 * group)] = positive_bits(active)
            mask[_at(2 * group + 1)] = negative_bits(margin)
        count = _list_near(mask, groups, near)
    length = 2 * groups
    for s in range(0, count, 4):
        i = near[_at(s)], near[_at(s + 1)], near[_at(s + 2)], near[_at(s + 3)]
        z0 = z1 = z2 = z3 = splat(np.float32(0))
        for k in range(dim):
            weight = load(w, k)
            z0 = fma(weight, splat(rows[i[0], k]), z0)
            z1 = fma(weight, splat(rows[i[1], k]), z1)
            z2 = fma(weight, splat(rows[i[2], k]), z2)
            z3 = fma(weight, splat(rows[i[3], k]), z3)
        f[i[0]] += total(mul(a, where_positive(z0, z0)))
        f[i[1]] += total(mul(a, where_positive(z1, z1)))
        f[i[2]] += total(mul(a, where_positive(z2, z2)))
        f[i[3]] += total(mul(a, where_positive(z3, z3)))
        if masked:
            length = _add_to_mask(z0, i[0], mask, groups, length)
            length = _add_to_mask(z1, i[1], mask, groups, length)
            length = _add_to_mask(z2, i[2], mask, groups, length)
            length = _add_to_mask(z3, i[3], mask, groups, length)
    return length if groups else count


@inline
def _add_to_mask(z: Any, i: int, mask: Array, groups: int, length: int) -> int:
    """Add a near sample's word to a mask of this ``length``, and return the new length."""
    mask[_at(length)] = bits = positive_bits(z)
    if not groups:
        return length + 1
    # A box is loose: many near samples prove wholly on or off, and the update can skip those too.
    active, inactive = np.uint64(bits == _ALL), np.uint64(bits == 0)
    group, place = _at(i) // _at(LANES), _at(i) % _at(LANES)
    mask[_at(2) * group] |= active << place
    mask[_at(2) * group + _at(1)] &= ~((active | inactive) << place)
    return length + int((active | inactive) == 0)


@inline
def _gradient(
    mask: Array, push: Array, rows: Array, columns: Array, near: Array, gradient: Array
) -> int:
    """Set ``gradient`` to Σ_i 1{w_j·x_i > 0} push_i x_i. Returns the length of the ``mask``."""
    dim, groups, count = len(gradient), len(columns), len(near) - 4
    for k in range(dim):
        store(gradient, k, splat(np.float32(0)))
    if groups:
        for group in range(groups):
            p = where_set(mask[_at(2 * group)], load(push, group))
            for k in range(dim):
                store(gradient, k, fma(p, load(columns, group * dim + k), load(gradient, k)))
        for k in range(dim):
            store(gradient, k, splat(total(load(gradient, k))))
        count = _list_near(mask, groups, near)
    for s in range(0, count, 4):
        i = near[_at(s)], near[_at(s + 1)], near[_at(s + 2)], near[_at(s + 3)]
        word = 2 * groups + s
        p0 = where_set(mask[_at(word)], splat(push[i[0]]))
        p1 = where_set(mask[_at(word + 1)], splat(push[i[1]]))
        p2 = where_set(mask[_at(word + 2)], splat(push[i[2]]))
        p3 = where_set(mask[_at(word + 3)], splat(push[i[3]]))
        for k in range(dim):
            g = fma(p0, splat(rows[i[0], k]), load(gradient, k))
            g = fma(p1, splat(rows[i[1], k]), g)
            g = fma(p2, splat(rows[i[2], k]), g)
            store(gradient, k, fma(p3, splat(rows[i[3], k]), g))
    return 2 * groups + count


@inline
def _run_chunk(
    blocks: range,
    network: Any,
    rows: Array,
    columns: Array,
    move: Any,
    old: Array,
    new: Array,
    f: Array,
    scratch: Any,
) -> None:
    """One chunk of blocks. It is a function of its own so that threads share no reference count."""
    (hidden, output, spread), (push, repeat, before, moved) = network, move
    w, gradient, box, near, spare, ignored = scratch
    dim, read, written = len(w), 0, 0
    for block in blocks:
        a, start = load(output, block), block * dim
        known = read + len(spare) <= len(old)
        if not (known and len(push)):
            for k in range(dim):
                store(w, k, narrow(load(hidden, start + k)))
        if len(push):
            mask = old[read:] if known else spare
            if not known:
                _evaluate(w, a, spread, rows, columns, box, near, ignored, mask, True)
            read += _gradient(mask, push, rows, columns, near, gradient)
            for k in range(dim):
                weight = load(hidden, start + k)
                if repeat:
                    weight = add(weight, scale(repeat, sub(weight, load(before, start + k))))
                weight = add(weight, widen(mul(a, load(gradient, k))))
                store(moved, start + k, weight)
                store(w, k, narrow(weight))
        fits = written + len(spare) <= len(new)
        mask = new[written:] if fits else spare
        written += _evaluate(w, a, spread, rows, columns, box, near, f, mask, fits)


@cached
def update_and_forward(
    hidden: Array,
    output: Array,
    spread: Array,
    n: int,
    rows: Array,
    columns: Array,
    push: Array,
    repeat: float,
    before: Array,
    moved: Array,
    old: Array,
    new: Array,
    sums: Array,
    taken: Array,
) -> None:
    """Move the weights, unless ``push`` is empty, and evaluate them, chunk by chunk.

    Args:
        hidden: The weights, (blocks, d, LANES), with ``output`` (blocks, LANES).
        spread: The samples' scale by axis.
        rows: The ``n`` samples and at least one row of zeros.
        columns: The same as (groups, d, LANES). With no groups, every pair is visited.
        moved: Receives w_j + a_j Σ_i 1{w_j·x_i > 0} push_i x_i + repeat (w_j − before_j).
            It may be ``hidden`` itself.
        old: For each chunk, as many of ``hidden``'s masks as fit. The others are made again.
        new: Receives the same for the weights that are evaluated.
        sums: ``sums[p, i]`` receives Σ_j a_j relu(w_j·x_i) over chunk p.
        taken: Counts the chunks that threads have taken, from zero.
    """
    dim, vectors = len(spread), len(rows) // LANES
    f, ignored = zeros(vectors).ravel(), zeros(vectors).ravel()
    near = np.minimum(np.arange(n + 4), n).astype(np.uint32)
    spare = np.empty(longest_mask(n, len(columns)), old.dtype)
    scratch = zeros(dim), zeros(dim), np.empty((3, dim), np.float32), near, spare, ignored
    network, move = (hidden, output, spread), (push, repeat, before, moved)
    while True:
        chunk = take_next(taken)
        if chunk >= len(sums):
            return
        f[:] = 0
        blocks = range(chunk * len(hidden) // len(sums), (chunk + 1) * len(hidden) // len(sums))
        _run_chunk(blocks, network, rows, columns, move, old[chunk], new[chunk], f, scratch)
        for sample in range(n):
            sums[chunk, sample] = f[sample]


def _signature() -> tuple[Any, ...]:
    f32, i64 = types.float32, types.int64
    weights, masks = types.float64[:, :, ::1], numba.from_dtype(WORD)[:, ::1]
    network, samples = (weights, f32[:, ::1], f32[::1]), (i64, f32[:, ::1], f32[:, :, ::1])
    move = f32[::1], types.float64, weights, weights
    return *network, *samples, *move, masks, masks, f32[:, ::1], i64[::1]


load_or_compile(update_and_forward, _signature())
update_and_forward.disable_compile()
