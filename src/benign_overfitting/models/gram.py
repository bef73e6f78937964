"""Products with a kernel's matrices, by the fastest means that their size allows."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from benign_overfitting.arrays import Array
from benign_overfitting.errors import InputError
from benign_overfitting.models.ntk import ntk
from benign_overfitting.models.threads import Threads, one_blas_thread, slices
lazy from benign_overfitting.models.simd.kernel_products import (
    TangentProduct,
    tangent_cross_product,
)
lazy from benign_overfitting.models.torch_products import TorchProduct

Kernel = Callable[[Array, Array], Array]
# Takes vectors as rows, and gives each one's product with the Gram matrix K.
Product = Callable[[Array], Array]

_TILE_ENTRIES, _MIN_TILE_ROWS = 1 << 17, 64
_MAX_STORED_BYTES = 1e9
# Below this n, loading the compiled loops takes longer than they save.
_COMPILED_FROM = 1800
# Past these, BLAS gains more in multiplying than NumPy loses in computing the kernel.
_MAX_COMPILED_COLUMNS, _MAX_COMPILED_DIM = 200, 100


def evaluate(kernel: Kernel, x: Array, z: Array) -> Array:
    """The kernel's matrix, which must have a finite number for each pair of rows."""
    matrix = np.asarray(kernel(x, z), np.float64)
    if matrix.shape != (len(x), len(z)):
        raise InputError(
            f"the kernel must give a matrix of shape {len(x), len(z)}, and gave {matrix.shape}"
        )
    if not np.isfinite(matrix.sum()):
        raise InputError("the kernel has NaN or infinite values on this data. Scale the inputs")
    return matrix


def matrix(kernel: Kernel, x: Array) -> Array:
    """The whole Gram matrix."""
    gram = np.empty((len(x), len(x)))

    def fill(rows: slice) -> None:
        gram[rows, : rows.stop] = tile = evaluate(kernel, x[rows], x[: rows.stop])
        gram[: rows.stop, rows] = tile.T

    with one_blas_thread():
        Threads().map(fill, slices(len(x), max(_MIN_TILE_ROWS, _TILE_ENTRIES // len(x))))
    return gram


def cross_product(kernel: Kernel, x: Array, z: Array, columns: Array) -> Array:
    """K(x, z) times ``columns``, in tiles that stay in the cache."""
    few_columns = columns.shape[1] <= min(_MAX_COMPILED_COLUMNS, len(x) // 10)
    if (
        kernel is ntk
        and len(z) >= _COMPILED_FROM
        and few_columns
        and x.shape[1] <= _MAX_COMPILED_DIM
    ):
        return tangent_cross_product(x, z, columns)
    product = np.empty((len(x), columns.shape[1]))
    height = max(_TILE_ENTRIES // len(z), 4 * _MIN_TILE_ROWS)
    first, *others = slices(len(z), _TILE_ENTRIES // height + 1)

    def band(rows: slice) -> None:
        np.matmul(evaluate(kernel, x[rows], z[first]), columns[first], out=product[rows])
        for tile in others:
            product[rows] += evaluate(kernel, x[rows], z[tile]) @ columns[tile]

    Threads().map(band, slices(len(x), height))
    return product


def is_stored(kernel: Kernel, n: int) -> bool:
    """Whether the CPU keeps the Gram matrix. The tangent kernel's takes 2 bytes for an entry."""
    return (2 if kernel is ntk else 8) * n * n <= _MAX_STORED_BYTES


def products(kernel: Kernel, x: Array, torch_device: str | None) -> Iterator[Product]:
    """Ways to multiply by the Gram matrix. Each is slower and more exact than the one before."""
    n = len(x)
    if torch_device:
        yield TorchProduct(x, torch_device)
    elif kernel is ntk and n >= _COMPILED_FROM:
        if is_stored(kernel, n):
            yield TangentProduct(x, np.float64, stored=True)
        else:
            yield TangentProduct(x, np.float32, stored=False)
        yield TangentProduct(x, np.float64, stored=False)
    elif is_stored(kernel, n):
        yield partial(_stored_product, matrix(kernel, x), Threads())
    else:
        yield lambda vectors: cross_product(kernel, x, x, vectors.T).T


def _stored_product(gram: Array, threads: Threads, vectors: Array) -> Array:
    bands = slices(len(gram), max(_MIN_TILE_ROWS, 8 * _TILE_ENTRIES // len(gram)))
    if len(bands) == 1:
        return np.asarray(vectors @ gram)
    return np.hstack(threads.map(lambda rows: vectors @ gram[rows].T, bands))
