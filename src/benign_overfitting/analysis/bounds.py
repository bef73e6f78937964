"""Lower bounds on the training risk for labels of ±1 that are pure noise. See docs/proofs.md."""

import math


def ridge_bound(n: float, gamma: float) -> float:
    """A bound on the mean training risk of ridge regression, from the trace 1/2 of K/n."""
    return (gamma / (gamma + 0.5 / n)) ** 2


def network_bound(dim: int, n: float, time: float, failure: float = 0.01) -> float:
    """A bound on gradient flow's training risk at any width. ``failure`` is its chance to fail."""
    patterns = dim * math.log(math.e * n / dim)
    squared_push = (1 + math.sqrt(2 * patterns + 2 * math.log(1 / failure))) ** 2 / n
    return max(0, 1 - 4 * squared_push * time)
