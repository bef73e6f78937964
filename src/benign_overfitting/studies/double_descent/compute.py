"""Minimum-norm least squares with isotropic inputs and a true weight vector of unit length."""

import numpy as np
import pandas as pd

from benign_overfitting.randomness import stream

_NOISE = 0.5


def expected_risk(n: int, dim: int) -> float:
    """The exact mean excess risk for Gaussian inputs. Within one of dim = n it is infinite."""
    if abs(dim - n) <= 1:
        return np.inf
    return max(0, 1 - n / dim) + _NOISE**2 * min(n, dim) / (abs(dim - n) - 1)


def table(sizes: list[int], draws: int, seed: int) -> pd.DataFrame:
    """The simulated mean with its standard error, and the closed form, for each n and dimension."""
    dims = sorted({*range(2, 2 * max(sizes) + 1, 2), *sizes})
    rows = []
    for n in sizes:
        for dim in dims:
            rng = stream(seed, f"double descent {n} {dim}")
            # The inputs are isotropic, so the first axis serves as the true weight vector.
            x = rng.standard_normal((draws, n, dim))
            y = x[..., 0] + _NOISE * rng.standard_normal((draws, n))
            if dim <= n:
                fitted = np.linalg.solve(x.mT @ x, x.mT @ y[..., None])
            else:
                fitted = x.mT @ np.linalg.solve(x @ x.mT, y[..., None])
            risks = np.sum((fitted[..., 0] - np.eye(dim)[0]) ** 2, axis=1)
            rows.append((n, dim, risks.mean(), risks.std() / np.sqrt(draws), expected_risk(n, dim)))
    return pd.DataFrame(rows, columns=["n", "dim", "simulated", "standard_error", "closed_form"])
