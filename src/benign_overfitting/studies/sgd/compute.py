"""Four ways to descend one least-squares loss."""

import numpy as np
import pandas as pd

from benign_overfitting.analysis.series import series
from benign_overfitting.models.run import Schedule
from benign_overfitting.randomness import stream

_SAMPLES, _DIM, _RUNS = 200, 10, 20
_FULL_STEP, _STEP = 0.1, 0.02


def table(epochs: int, seed: int) -> pd.DataFrame:
    """The loss above its minimum after each pass over the data, averaged over sample orders."""
    rng = stream(seed, "sgd")
    x = rng.standard_normal((_SAMPLES, _DIM))
    y = x @ rng.standard_normal(_DIM) + rng.standard_normal(_SAMPLES)
    best = np.linalg.lstsq(x, y)[0]
    full, constant, decreasing, average = np.zeros((4, _RUNS, _DIM))
    iterates = {
        "full batch": full,
        "constant step": constant,
        "Robbins–Monro step": decreasing,
        "constant step, averaged": average,
    }
    recorded = Schedule.of(epochs, None, None).checkpoints[1:]
    gaps, t = [], 0
    for epoch in range(1, epochs + 1):
        full += _FULL_STEP * 2 * (y - full @ x.T) @ x / _SAMPLES
        for i in rng.integers(_SAMPLES, size=(_SAMPLES, _RUNS)):
            t += 1
            # η / (1 + ηt) sums to infinity and its squares do not.
            for w, step in ((constant, _STEP), (decreasing, _STEP / (1 + _STEP * t))):
                w += step * 2 * (y[i] - np.vecdot(x[i], w))[:, None] * x[i]
            average += (constant - average) / t
        if epoch in recorded:
            gaps.append([np.mean(((w - best) @ x.T) ** 2) for w in iterates.values()])
    columns = zip(iterates, np.transpose(gaps), strict=True)
    return pd.concat(series("gap", name, recorded, gap) for name, gap in columns)
