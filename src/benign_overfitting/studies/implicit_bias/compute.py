"""Where gradient descent from zero ends, on two linear problems with many solutions."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.linalg import norm
from scipy import optimize, special

from benign_overfitting.analysis.series import series
from benign_overfitting.arrays import Array
from benign_overfitting.models.run import Schedule
from benign_overfitting.randomness import stream


def hard_margin(signed: Array) -> Array:
    """The shortest w with y_i x_i·w ≥ 1, for rows y_i x_i, by non-negative least squares."""
    system = np.vstack([signed.T, np.ones(len(signed))])
    target = np.eye(len(system))[-1]
    residual = system @ optimize.nnls(system, target)[0] - target
    return np.asarray(-residual[:-1] / residual[-1])


def _descend(update: Callable[[Array], Array], dim: int, times: list[int]) -> Array:
    """The weights at each of ``times``."""
    weights, path = np.zeros(dim), []
    for steps in np.diff([0, *times]):
        for _ in range(steps):
            weights = weights + update(weights)
        path.append(weights)
    return np.array(path)


def table(iterations: int, seed: int) -> pd.DataFrame:
    """The panels ``least squares``, ``direction`` and ``norm``."""
    rng = stream(seed, "implicit bias")
    x, y = rng.standard_normal((20, 50)), rng.standard_normal(20)
    times = Schedule.of(min(iterations, 2000), None, None).checkpoints[1:]
    path = _descend(lambda w: 0.1 * x.T @ (y - x @ w) / len(x), 50, times)
    shortest = np.linalg.pinv(x) @ y
    # Another exact solution, as far from the shortest as that is from zero.
    other = shortest + norm(shortest) * np.linalg.svd(x)[2][-1]
    parts = [
        series("least squares", name, times, norm(path - end, axis=1) / norm(end))
        for name, end in (("the minimum-norm solution", shortest), ("another solution", other))
    ]

    points = rng.standard_normal((40, 5))
    signed = points * np.sign(points[:, :1])
    times = Schedule.of(iterations, None, None).checkpoints[1:]
    path = _descend(lambda w: signed.T @ special.expit(-signed @ w) / len(signed), 5, times)
    norms, svm = norm(path, axis=1), hard_margin(signed)
    angles = np.degrees(np.arccos(path @ svm / norms / norm(svm)))
    parts += [series("direction", "angle", times, angles), series("norm", "norm", times, norms)]
    return pd.concat(parts)
