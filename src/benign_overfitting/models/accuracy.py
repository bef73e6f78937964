"""How the promises of accuracy follow the unit in which the targets are measured."""

import numpy as np

from benign_overfitting.arrays import Array

_SMALL_SPREAD, _LEAST_SPREAD = 0.1, 1e-3


def target_spread(targets: Array) -> float:
    """Their standard deviation, but no less than rounding can resolve. Zeros count as small."""
    size = np.sqrt(np.mean(targets**2))
    return float(max(targets.std(), _LEAST_SPREAD * size)) or _SMALL_SPREAD


def absolute_error(usual: float, targets: Array) -> float:
    """A promise's absolute part. Were it the ``usual`` for small targets, any risk would pass."""
    return usual * min(1, target_spread(targets) / _SMALL_SPREAD) ** 2
