"""The kernel's eigenvalues three ways, and the quantities that Lemmas 16 and 17 bound."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from benign_overfitting.analysis.series import series
from benign_overfitting.analysis.spectrum import (
    eigenvalue_by_quadrature,
    multiplicity,
    ntk_eigenvalue,
    printed_eigenvalue,
)
from benign_overfitting.arrays import Array
from benign_overfitting.data.prepare import sphere
from benign_overfitting.models.network import Network
from benign_overfitting.models.ntk import ntk

_ORDERS = np.arange(13)
_RANKS = 100
# The least dimension that Assumption 2(i) admits at δ = 0.1, and the number of draws in it.
_LEMMA_DIM, _LEMMA_DRAWS = 5, 10
# The least n that Assumption 2(ii) admits there, at C = 1.
_LEMMA_SAMPLES = 449


def table(sizes: list[int], widths: list[int], seed: int) -> pd.DataFrame:
    """The panels ``orders``, ``gram``, ``least`` and ``lemmas``."""
    lemmas = _lemmas(sizes, widths, seed)
    return pd.concat([*_orders(), *_gram(max(sizes), seed), *_least(sizes, seed), *lemmas])


def _inputs(n: int, dim: int, seed: int) -> Array:
    return sphere(n, dim, seed, test_rows=1).x_train


def _gram_eigenvalues(n: int, dim: int, seed: int) -> Array:
    x = _inputs(n, dim, seed)
    return np.linalg.eigvalsh(ntk(x, x))[::-1]


def _orders() -> Iterator[pd.DataFrame]:
    for dim in (3, 7):
        for name, eigenvalue in (
            ("closed form", ntk_eigenvalue),
            ("quadrature", eigenvalue_by_quadrature),
            ("as printed", printed_eigenvalue),
        ):
            values = [eigenvalue(dim, int(order)) for order in _ORDERS]
            yield series("orders", f"d = {dim}: {name}", _ORDERS, values)


def _gram(n: int, seed: int) -> Iterator[pd.DataFrame]:
    ranks = np.arange(1, min(n, _RANKS) + 1)
    yield series("gram", f"K/n at n = {n:,}", ranks, _gram_eigenvalues(n, 3, seed)[:_RANKS] / n)
    operator = [ntk_eigenvalue(3, h) for h in range(30) for _ in range(multiplicity(3, h))]
    yield series("gram", "operator", ranks, sorted(operator, reverse=True)[: len(ranks)])


def _least(sizes: list[int], seed: int) -> Iterator[pd.DataFrame]:
    for dim in (3, 5, 11):
        least = [_gram_eigenvalues(n, dim, seed)[-1] for n in sizes]
        yield series("least", f"d = {dim}: measured", sizes, least)
        yield series("least", f"d = {dim}: Lemma 17(ii)", sizes, np.divide(sizes, 5 * dim))


def _operator_norm(width: int, seed: int) -> float:
    """‖H_W‖ on 50 random orthonormal frames and their opposites, a sample with exact moments."""
    frames = np.linalg.qr(_inputs(50 * _LEMMA_DIM, _LEMMA_DIM, seed).reshape(50, _LEMMA_DIM, -1))[0]
    x = np.vstack([*frames, *-frames])
    masks = (x @ Network.antisymmetric(width, _LEMMA_DIM, seed).hidden.T > 0).astype(np.float32)
    return float(np.linalg.eigvalsh(x @ x.T * (masks @ masks.T) / width)[-1] / len(x))


def _lemmas(sizes: list[int], widths: list[int], seed: int) -> Iterator[pd.DataFrame]:
    """Each quantity over its bound, the worst of the draws."""
    d, seeds = _LEMMA_DIM, range(seed, seed + _LEMMA_DRAWS)
    # The operators H₀ and H are compared on a sample, where they are matrices.
    x = _inputs(min(max(sizes), 500), d, seed)
    limit, dots = ntk(x, x), x @ x.T
    norms, distances = [], []
    for m in widths:
        drawn = [Network.antisymmetric(m, d, s).hidden for s in seeds]
        norms.append(np.linalg.norm(drawn, axis=2).max() / np.sqrt(5 * d + 4 * np.log(m)))
        masks = ((x @ hidden.T > 0).astype(np.float32) for hidden in drawn)
        gap = max(np.abs(np.linalg.eigvalsh(dots * (on @ on.T) / m - limit)).max() for on in masks)
        distances.append(gap / len(x) / (2.5 * np.sqrt(np.log(2 * m) / (d * m))))
    yield series("lemmas", "16(i): longest neuron", widths, norms)
    yield series("lemmas", "16(ii): ‖H₀ − H‖", widths, distances)
    operators = [2 * d * max(_operator_norm(m, s) for s in seeds) for m in widths]
    yield series("lemmas", "15(ii): ‖H_W‖", widths, operators)
    sizes = [n for n in sizes if n >= _LEMMA_SAMPLES] or [_LEMMA_SAMPLES]
    spectral = [max(np.linalg.norm(_inputs(n, d, s), 2) for s in seeds) for n in sizes]
    yield series("lemmas", "17(i): ‖X‖", sizes, spectral / (2 * np.sqrt(np.divide(sizes, d))))
