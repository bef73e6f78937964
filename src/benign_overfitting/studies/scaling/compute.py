"""Definition 1, directly: how small can both risks be at once, as n grows?"""

from itertools import product

import numpy as np
import pandas as pd

from benign_overfitting.analysis.summaries import least_larger_risk
from benign_overfitting.experiment import Sphere, Training
from benign_overfitting.models.infinite import KernelSolver, gamma_path
from benign_overfitting.models.run import Schedule

_SCHEDULE = Schedule.of(10**12, None, None)
_GAMMAS = gamma_path(1e-11, 10)


def table(
    sphere: Sphere, sizes: list[int], draws: int, noise: float, training: Training, seed: int
) -> pd.DataFrame:
    """``ratio`` is min over time (or γ) of max(empirical, excess) / σ², on the sphere."""
    rows = []
    for n, draw in product(sizes, range(seed, seed + draws)):
        solver = KernelSolver(
            sphere.split(n=n, seed=draw).with_noise(noise, draw), **training.hardware
        )
        runs = {
            "descent": solver.descent(_SCHEDULE, training.learning_rate),
            "ridge": solver.ridge(_GAMMAS),
        }
        for model, (run,) in runs.items():
            rows.append(
                (model, sphere.dim, draw, n, least_larger_risk(run.curves) / np.square(noise))
            )
    return pd.DataFrame(rows, columns=["model", "dim", "seed", "n", "ratio"])
