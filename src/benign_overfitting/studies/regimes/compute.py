"""The four sketches of the paper's Figure 1, from runs."""

import numpy as np
import pandas as pd

from benign_overfitting.analysis.summaries import stack
from benign_overfitting.experiment import Experiment, FiniteWidth, InfiniteWidth, Sphere, Training
from benign_overfitting.randomness import stream

_TRUE_FEATURES, _MAX_FEATURES, _DRAWS = 5, 15, 200
_UNTIL_INTERPOLATION = 10**10
# How many times longer a network may train, to confirm its crossing.
_PATIENCE = 25


def table(
    width: int,
    sizes: list[int],
    iterations: int,
    noise: float,
    sphere: Sphere,
    training: Training,
    seed: int,
) -> pd.DataFrame:
    """In the ``linear`` regime, ``iteration`` counts the features of the model."""
    # |x_d| mixes all even orders, so no one model size is the right one.
    data = sphere.model_copy(update={"target": "abs"})
    network = FiniteWidth(
        width=width,
        seed=seed,
        iterations=iterations,
        max_iterations=_PATIENCE * iterations,
        training=training,
    )
    limit = InfiniteWidth(iterations=_UNTIL_INTERPOLATION, training=training)
    runs = []
    for n in sizes:
        finite, exact = (
            Experiment(data=data, n=n, noise=noise, seed=seed, model=model).run().curves
            for model in (network, limit)
        )
        runs += [
            ({"regime": "network", "width": width, "n": n}, finite),
            ({"regime": "linear", "width": np.nan, "n": n}, _linear(n, noise, seed)),
            ({"regime": "interpolation", "width": np.inf, "n": n}, exact),
        ]
    return stack(runs)


def _linear(n: int, noise: float, seed: int) -> pd.DataFrame:
    """Least squares on the first p isotropic features, averaged over draws."""
    rng = stream(seed, f"linear {n}")
    truth = (np.arange(_MAX_FEATURES) < _TRUE_FEATURES) * 0.5 / np.sqrt(_TRUE_FEATURES)
    x = rng.standard_normal((_DRAWS, n, _MAX_FEATURES))
    y = x @ truth + noise * rng.standard_normal((_DRAWS, n))
    rows = []
    for p in range(1, _MAX_FEATURES + 1):
        fitted = np.matvec(np.linalg.pinv(x[..., :p]), y)
        excess = np.sum((fitted - truth[:p]) ** 2) / _DRAWS + np.sum(truth[p:] ** 2)
        rows.append((p, np.mean((np.matvec(x[..., :p], fitted) - y) ** 2), excess))
    return pd.DataFrame(rows, columns=["iteration", "train_risk", "test_risk"])
