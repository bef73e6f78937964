"""One sample on the sphere, trained at each width and at infinite width."""

from typing import Any

import numpy as np
import pandas as pd

from benign_overfitting.analysis.summaries import stack
from benign_overfitting.data.prepare import sphere
from benign_overfitting.models.descent import train
from benign_overfitting.models.infinite import train_ntk
from benign_overfitting.models.network import Network


def table(
    widths: list[int], n: int, iterations: int, noise: float, seed: int, **training: Any
) -> pd.DataFrame:
    """Curves for each ``width``; the kernel's has width ``inf``."""
    data = sphere(n, 3, seed).with_noise(noise, seed)
    curves: dict[float, pd.DataFrame] = {
        width: train(Network.antisymmetric(width, 3, seed), data, iterations, **training).curves
        for width in widths
    }
    curves[np.inf] = train_ntk(data, iterations, learning_rate=training["learning_rate"]).curves
    return stack(({"width": width, "n": n}, run) for width, run in curves.items())
