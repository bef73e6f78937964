"""One sample on the sphere, trained at each width and at infinite width."""

import numpy as np
import pandas as pd

from benign_overfitting.analysis.summaries import stack
from benign_overfitting.experiment import (
    Experiment,
    FiniteWidth,
    InfiniteWidth,
    Model,
    Sphere,
    Training,
)


def table(
    widths: list[int],
    n: int,
    iterations: int,
    noise: float,
    sphere: Sphere,
    training: Training,
    seed: int,
) -> pd.DataFrame:
    """Curves for each ``width``; the kernel's has width ``inf``."""
    models: dict[float, Model] = {
        width: FiniteWidth(width=width, seed=seed, iterations=iterations, training=training)
        for width in widths
    }
    models[np.inf] = InfiniteWidth(iterations=iterations, training=training)
    runs = {
        width: Experiment(data=sphere, n=n, noise=noise, seed=seed, model=model).run()
        for width, model in models.items()
    }
    return stack(({"width": width, "n": n}, run.curves) for width, run in runs.items())
