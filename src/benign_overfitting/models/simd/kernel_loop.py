"""The compiled product of the tangent kernel's Gram matrix with vectors.

The inputs have unit length, and each entry is 2κ. The matrix is symmetric, so only square tiles of
``LANES`` rows on and below its diagonal are computed, and each serves its mirror image too. Rows of
tiles are dealt to a fixed number of chunks, each with sums of its own, so the thread count changes
no result.
"""

from functools import cache
from typing import Any

import numpy as np
from numba.extending import register_jitable

from benign_overfitting.arrays import Array
from benign_overfitting.models.simd.compiling import cached, inline
from benign_overfitting.models.simd.lanes import (
    LANES,
    PARTS,
    add,
    copy_sign,
    fma,
    like,
    load,
    loader,
    magnitude,
    mul,
    negative_bits,
    prefetch,
    root,
    rounded,
    splat,
    store,
    store_parts,
    sub,
    take_next,
    totals,
    where_positive,
    widen,
    zeros,
)

# A stored entry is multiplied by this, and rounded to a whole number. As entries lie in [−0.2, 1],
# four bytes then hold it a hundred times more exactly than a float32 would.
UNIT = 2.0**31 - 2**7
# Below this 1 − |cos θ|, a dot product has lost too many of the angle's digits.
_CLOSE = 1e-3
_load_two = loader(registers=2)


@cache
def angle_series(dtype: Any) -> Array:
    """The coefficients, highest first, of P(t) = arccos(1 − t) / (π √t) on [0, 1]."""

    def exact(t: Array) -> Array:
        return np.asarray(2 * np.arcsin(np.sqrt(t / 2)) / (np.pi * np.sqrt(t)))

    series = np.polynomial.Chebyshev.interpolate(exact, 7 if dtype == np.float32 else 15, (0, 1))
    return np.array(series.convert(kind=np.polynomial.Polynomial).coef[::-1], dtype)


@inline
def _gap(cosine: Any, row: Array, i: int, column: Array) -> Any:
    """1 − |cos θ|. For nearly parallel inputs it comes from their difference, as ½‖x ∓ z‖²."""
    real = row.dtype.type
    one = splat(real(1))
    gap = sub(one, magnitude(cosine))
    if negative_bits(sub(gap, splat(real(_CLOSE)))):
        sign, squares = copy_sign(one, cosine), splat(real(0))
        for k in range(len(column)):
            difference = fma(sign, splat(-row[k, i]), load(column, k))
            squares = fma(difference, difference, squares)
        gap = mul(squares, splat(real(0.5)))
    return gap


@inline
def _entries(cosine: Any, gap: Any, polynomial: Any) -> Any:
    """2κ = cos θ (π − θ) / π, from the acute angle between the two lines."""
    return sub(where_positive(cosine, cosine), mul(mul(magnitude(cosine), root(gap)), polynomial))


@inline
def _cosines(row: Array, column: Array, tile: Array) -> None:
    """Four rows share each load, and keep eight registers of sums busy."""
    runs = LANES * np.finfo(row.dtype).bits // (2 * 64 * PARTS)
    for run in range(runs):
        for i in range(0, LANES, 4):
            z = _load_two(column, run)
            c0, c1 = mul(z, like(row[0, i], z)), mul(z, like(row[0, i + 1], z))
            c2, c3 = mul(z, like(row[0, i + 2], z)), mul(z, like(row[0, i + 3], z))
            for k in range(1, len(column)):
                z, x = _load_two(column, k * runs + run), row[np.uintp(k)]
                c0, c1 = fma(z, like(x[i], z), c0), fma(z, like(x[i + 1], z), c1)
                c2, c3 = fma(z, like(x[i + 2], z), c2), fma(z, like(x[i + 3], z), c3)
            for at, cosine in enumerate((c0, c1, c2, c3)):
                store(tile, (i + at) * runs + run, cosine)


@inline
def _fill(row: Array, column: Array, series: Array, tile: Array) -> None:
    """The kernel between two groups of inputs, each (d, LANES)."""
    _cosines(row, column, tile)
    for i in range(0, LANES, 2):
        cosine0, cosine1 = load(tile, i), load(tile, i + 1)
        gap0, gap1 = _gap(cosine0, row, i, column), _gap(cosine1, row, i + 1, column)
        sum0 = sum1 = splat(series[0])
        for power in range(1, len(series)):
            sum0 = fma(sum0, gap0, splat(series[power]))
            sum1 = fma(sum1, gap1, splat(series[power]))
        store(tile, i, _entries(cosine0, gap0, sum0))
        store(tile, i + 1, _entries(cosine1, gap1, sum1))


@inline
def _apply(tile: Array, read: Any, across: Array, down: Array, sums: Any, parts: Array) -> None:
    """Add a tile's products with the vectors ``across`` to ``sums[0]``.

    Its mirror image's products with the vectors ``down`` are added to ``sums[1]``.
    """
    for v in range(len(across)):
        vector, mirrored = load(across, v), splat(down.dtype.type(0))
        for i in range(LANES):
            entries = read(tile, i, v)
            store_parts(parts[v], i, mul(entries, vector))
            mirrored = fma(entries, splat(down[v, i]), mirrored)
        store(sums[1], v, add(load(sums[1], v), widen(mirrored)))
    # A load that spans several stores must wait for them all, so it comes late.
    for v in range(len(across)):
        store(sums[0], v, add(load(sums[0], v), widen(totals(parts[v]))))


@register_jitable
def _parts(count: int, dtype: Any) -> Array:
    """Room for the :func:`totals` of each of so many vectors."""
    parts: Array = zeros(count * (2 * PARTS - 1), dtype)
    return parts.reshape(count, -1, LANES)


@inline
def _computed_row(tile: Array, i: int, v: int) -> Any:
    return load(tile, i)


@inline
def _stored_row(tile: Array, i: int, v: int) -> Any:
    """Meanwhile the next tile comes in from memory, a cache line for each row of each vector."""
    prefetch(tile, LANES * LANES + 16 * (v * LANES + i))
    return widen(load(tile, i))


@cached
def fused_product(x: Array, series: Array, vectors: Array, sums: Array, taken: Array) -> None:
    """Add the product to ``sums``, and keep no tile.

    Args:
        x: The inputs, as (groups, d, LANES), in the precision of ``series`` and ``vectors``.
        vectors: As (groups, count, LANES), so that they are read in one stream.
        sums: For each chunk, its share of the product, in the shape of ``vectors``.
        taken: Counts the chunks that threads have taken, from zero.
    """
    tile, parts = zeros(LANES, x.dtype), _parts(vectors.shape[1], x.dtype)
    unused = zeros(vectors.shape[1], np.float64)
    while True:
        chunk = take_next(taken)
        if chunk >= len(sums):
            return
        own = sums[chunk]
        for row in range(chunk, len(x), len(sums)):
            for column in range(row + 1):
                _fill(x[row], x[column], series, tile)
                both = own[row], own[column] if column < row else unused
                _apply(tile, _computed_row, vectors[column], vectors[row], both, parts)


@cached
def cross_product(
    x: Array, z: Array, series: Array, vectors: Array, sums: Array, taken: Array
) -> None:
    """Add K(z, x) times the ``vectors`` to ``sums``. The layouts are :func:`fused_product`'s."""
    tile = zeros(LANES, x.dtype)
    while True:
        column = take_next(taken)
        if column >= len(z):
            return
        own = sums[column]
        for row in range(len(x)):
            _fill(x[row], z[column], series, tile)
            for v in range(len(own)):
                product = load(own, v)
                for i in range(LANES):
                    product = fma(load(tile, i), splat(vectors[row, v, i]), product)
                store(own, v, product)


@cached
def store_tiles(x: Array, series: Array, tiles: Array, taken: Array) -> None:
    """Fill ``tiles``, row after row, with the entries in multiples of 1 / ``UNIT``."""
    tile = zeros(LANES, x.dtype)
    while True:
        row = len(x) - 1 - take_next(taken)
        if row < 0:
            return
        for column in range(row + 1):
            _fill(x[row], x[column], series, tile)
            for i in range(LANES):
                entries = rounded(mul(load(tile, i), splat(UNIT)))
                store(tiles, (row * (row + 1) // 2 + column) * LANES + i, entries)


@cached
def stored_product(tiles: Array, vectors: Array, sums: Array, taken: Array) -> None:
    """As :func:`fused_product`, from the tiles of :func:`store_tiles`."""
    parts, unused = _parts(vectors.shape[1], np.float64), zeros(vectors.shape[1], np.float64)
    while True:
        chunk = take_next(taken)
        if chunk >= len(sums):
            return
        own = sums[chunk]
        for row in range(chunk, len(vectors), len(sums)):
            for column in range(row + 1):
                tile = tiles[row * (row + 1) // 2 + column]
                both = own[row], own[column] if column < row else unused
                _apply(tile, _stored_row, vectors[column], vectors[row], both, parts)
