"""The compiled product of the tangent kernel's Gram matrix with vectors.

The inputs have unit length. The matrix is symmetric, so only square tiles of ``LANES`` rows on and
below its diagonal are computed, and each serves its mirror image too. Rows of tiles are dealt to a
fixed number of chunks, each with sums of its own, so the thread count changes no result.
"""

from typing import Any

import numpy as np

from benign_overfitting.arrays import Array
from benign_overfitting.models.simd.compiling import cached, inline
from benign_overfitting.models.simd.lanes import (
    LANES,
    add,
    copy_sign,
    fma,
    load,
    magnitude,
    mul,
    negative_bits,
    root,
    rounded,
    splat,
    store,
    sub,
    take_next,
    total,
    where_positive,
    widen,
    zeros,
)

# A stored entry is κ times this, as a whole number. With κ in [−0.1, 0.5], four bytes then hold it
# a hundred times more exactly than a float32 would.
UNIT = 2.0**32 - 2**8
# Below this 1 − |cos θ|, a dot product has lost too many of the angle's digits.
_CLOSE = 1e-3


def angle_series(dtype: Any) -> Array:
    """The coefficients, highest first, of P(t) = arccos(1 − t) / (2π √t) on [0, 1]."""

    def exact(t: Array) -> Array:
        return np.asarray(np.arcsin(np.sqrt(t / 2)) / (np.pi * np.sqrt(t)))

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
def _entries(cosine: Any, gap: Any, polynomial: Any, half: Any) -> Any:
    """κ = cos θ (π − θ) / 2π, from the acute angle between the two lines."""
    acute = mul(root(gap), polynomial)
    return sub(where_positive(cosine, mul(cosine, half)), mul(magnitude(cosine), acute))


@inline
def _fill(row: Array, column: Array, series: Array, tile: Array) -> None:
    """The kernel between two groups of inputs, each (d, LANES). Two rows share each load."""
    real = row.dtype.type
    for i in range(0, LANES, 2):
        cosine0 = cosine1 = splat(real(0))
        for k in range(len(column)):
            z = load(column, k)
            cosine0 = fma(z, splat(row[k, i]), cosine0)
            cosine1 = fma(z, splat(row[k, i + 1]), cosine1)
        gap0, gap1 = _gap(cosine0, row, i, column), _gap(cosine1, row, i + 1, column)
        sum0 = sum1 = splat(series[0])
        for power in range(1, len(series)):
            sum0 = fma(sum0, gap0, splat(series[power]))
            sum1 = fma(sum1, gap1, splat(series[power]))
        store(tile, i, _entries(cosine0, gap0, sum0, splat(real(0.5))))
        store(tile, i + 1, _entries(cosine1, gap1, sum1, splat(real(0.5))))


@inline
def _apply(tile: Array, read: Any, vector: Array, row: int, column: int, sums: Array) -> None:
    """Add a tile's share of the product to ``sums``, and below the diagonal its mirror image's."""
    across, mirrored = load(vector, column), splat(vector.dtype.type(0))
    for i in range(LANES):
        entries = read(load(tile, i))
        sums[row, i] += total(mul(entries, across))
        mirrored = fma(entries, splat(vector[row, i]), mirrored)
    if column < row:
        store(sums, column, add(load(sums, column), widen(mirrored)))


@inline
def _as_it_is(entries: Any) -> Any:
    return entries


@inline
def _widened(entries: Any) -> Any:
    return widen(entries)


@cached
def fused_product(x: Array, series: Array, vectors: Array, sums: Array, taken: Array) -> None:
    """Add the product to ``sums``, and keep no tile.

    Args:
        x: The inputs, as (groups, d, LANES), in the precision of ``series`` and ``vectors``.
        vectors: As (count, groups, LANES).
        sums: For each chunk, its share of the product, in the shape of ``vectors``.
        taken: Counts the chunks that threads have taken, from zero.
    """
    tile = zeros(LANES, x.dtype)
    while True:
        chunk = take_next(taken)
        if chunk >= len(sums):
            return
        for row in range(chunk, len(x), len(sums)):
            for column in range(row + 1):
                _fill(x[row], x[column], series, tile)
                for v in range(len(vectors)):
                    _apply(tile, _as_it_is, vectors[v], row, column, sums[chunk, v])


@cached
def store_tiles(x: Array, series: Array, tiles: Array, taken: Array) -> None:
    """Fill ``tiles``, row after row, with the kernel in multiples of 1 / ``UNIT``."""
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
    while True:
        chunk = take_next(taken)
        if chunk >= len(sums):
            return
        for row in range(chunk, vectors.shape[1], len(sums)):
            for column in range(row + 1):
                tile = tiles[row * (row + 1) // 2 + column]
                for v in range(len(vectors)):
                    _apply(tile, _widened, vectors[v], row, column, sums[chunk, v])
