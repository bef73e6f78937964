"""Minimum-norm least squares on the first d of many Gaussian features, whose weights decay."""

import numpy as np
import pandas as pd

from benign_overfitting.randomness import stream

_NOISE = 0.2


def _left_out(dim: int) -> float:
    """The squared weights past the first ``dim``. The j-th is 1/j − 1/(j + 1), so all sum to 1."""
    return 1 / (dim + 1)


def expected_risk(n: int, dim: int) -> float:
    """The exact mean excess risk. Within one of dim = n it is infinite.

    The features that are left out act as further noise.
    """
    if abs(dim - n) <= 1:
        return np.inf
    unexplained = _NOISE**2 + _left_out(dim)
    bias = _left_out(dim) + max(0, 1 - n / dim) * (1 - _left_out(dim))
    return bias + unexplained * min(n, dim) / (abs(dim - n) - 1)


def table(sizes: list[int], draws: int, seed: int) -> pd.DataFrame:
    """The simulated mean with its standard error, and the closed form, for each n and dimension."""
    dims = sorted({1, *range(2, 2 * max(sizes) + 1, 2), *sizes})
    rows = []
    for n in sizes:
        for dim in dims:
            rng = stream(seed, f"double descent {n} {dim}")
            weights = np.sqrt(-np.diff([_left_out(j) for j in range(dim + 1)]))
            x = rng.standard_normal((draws, n, dim))
            y = x @ weights + np.sqrt(_NOISE**2 + _left_out(dim)) * rng.standard_normal((draws, n))
            if dim <= n:
                fitted = np.linalg.solve(x.mT @ x, x.mT @ y[..., None])
            else:
                fitted = x.mT @ np.linalg.solve(x @ x.mT, y[..., None])
            risks = np.sum((fitted[..., 0] - weights) ** 2, axis=1) + _left_out(dim)
            rows.append(
                (n, dim, risks.mean(), risks.std() / np.sqrt(draws), expected_risk(n, dim), draws)
            )
    return pd.DataFrame(
        rows, columns=["n", "dim", "simulated", "standard_error", "closed_form", "draws"]
    )
