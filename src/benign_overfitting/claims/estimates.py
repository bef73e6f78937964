"""What many draws say about a number: a slope for each, and their mean with its interval."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtrit

from benign_overfitting.randomness import stream

_RESAMPLES = 10_000
_TAILS = np.array([0.025, 0.975])


@dataclass(frozen=True)
class Estimate:
    """A mean over ``draws``, with its 95% interval from ``low`` to ``high``."""

    mean: float
    low: float
    high: float
    draws: int

    @classmethod
    def of(cls, values: ArrayLike) -> Estimate:
        """The bootstrap's estimate. ``values`` has one number for each draw."""
        sample = np.asarray(values, float)
        if len(sample) == 0:
            return cls(np.nan, np.nan, np.nan, 0)
        means = stream(0, "bootstrap").choice(sample, (_RESAMPLES, len(sample))).mean(axis=1)
        mean = float(sample.mean())
        return cls._widened(mean, np.quantile(means, _TAILS) - mean, len(sample))

    @classmethod
    def around(cls, mean: float, error: float, draws: int) -> Estimate:
        """Student's estimate. ``error`` is the draws' root mean square deviation over √draws."""
        return cls._widened(mean, error * ndtri(_TAILS), draws)

    @classmethod
    def _widened(cls, mean: float, offsets: ArrayLike, draws: int) -> Estimate:
        """The ``offsets`` take the draws' spread for the true one, which few draws tell poorly.

        With five normal draws they would cover the true mean 85 times in 100. This widens them
        as far as Student's interval is wider. One draw has no interval.
        """
        if draws < 2:
            return cls(mean, np.nan, np.nan, draws)
        widening = stdtrit(draws - 1, _TAILS) / ndtri(_TAILS) * np.sqrt(draws / (draws - 1))
        low, high = mean + widening * offsets
        return cls(mean, float(low), float(high), draws)


def slopes(runs: pd.DataFrame, y: str, x: str = "n", draw: str = "draw") -> list[float]:
    """For each draw, the least-squares slope of log ``y`` against log ``x``."""
    logs = np.log(runs[[x, y]].astype(float).clip(lower=1e-300))
    draws = (rows for _, rows in pd.DataFrame(logs).groupby(runs[draw]))
    return [float(np.polyfit(rows[x], rows[y], 1)[0]) for rows in draws if rows[x].nunique() > 1]
