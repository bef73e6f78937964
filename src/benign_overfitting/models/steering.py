"""The linear model that proposes leaps: the leading modes of the tangent kernel.

A mode that k steps barely change needs no eigenvector, so a few hundred modes serve any n. They
come from a randomly pivoted Cholesky factor, which grows as leaps lengthen and costs O(n).
"""

import numpy as np

from benign_overfitting.arrays import Array
from benign_overfitting.models.filters import whiten
from benign_overfitting.models.ntk import geometric_sum, ntk
from benign_overfitting.randomness import stream

_FIRST_PIVOTS = 32
_MAX_PIVOTS = 2048
_MAX_ENTRIES = 60_000_000


class Steering:
    """Predicts residuals under r ← r − ``gain`` · K r + drift."""

    def __init__(self, x: Array, gain: float) -> None:
        self._x, self._gain = x, gain
        self._rng = stream(0, "pivots")
        self._factor = np.empty((len(x), 0))
        self._unexplained = np.sum(x * x, axis=1) / 2  # the diagonal of K − factor·factorᵀ
        self._negligible = 1e-10 * self._unexplained
        self._pivots = 0
        self.modes = np.empty((0, len(x)), np.float32)
        self._rates = np.empty(0)
        # A bound on the rate q of any mode that is left out.
        self.neglected_rate = gain * float(self._unexplained.sum())

    @property
    def next_pivots(self) -> int:
        """The number of pivots after the next :meth:`grow`, or 0 at the size limit."""
        n = len(self._x)
        pivots = min(n, max(_FIRST_PIVOTS, 2 * self._pivots))
        fits = self._pivots < pivots <= min(_MAX_PIVOTS, max(_FIRST_PIVOTS, _MAX_ENTRIES // n))
        return pivots if fits else 0

    def grow(self) -> None:
        """Double the pivots, drawing rows in proportion to what the factor misses of them."""
        wanted, self._pivots = self.next_pivots - self._pivots, self.next_pivots
        rows = np.flatnonzero(self._unexplained > self._negligible)
        complete = len(rows) <= wanted
        if not complete:
            weights = self._unexplained[rows]
            rows = self._rng.choice(rows, wanted, replace=False, p=weights / weights.sum())
        columns = ntk(self._x, self._x[rows]) - self._factor @ self._factor[rows].T
        new = columns @ whiten(columns[rows])[1]
        self._factor = np.hstack([self._factor, new])
        self._unexplained -= np.sum(new * new, axis=1)
        self._unexplained[rows] = 0

        values, transform = whiten(self._factor.T @ self._factor)
        # The lower half of a partial factor's spectrum is too rough to steer by.
        keep = len(values) if complete else (len(values) + 1) // 2
        self.modes = (transform[:, :keep].T @ self._factor.T).astype(np.float32)
        self._rates = np.minimum(self._gain * values[:keep], 2)
        missed = self._gain * (self._unexplained.sum() + values[keep:].max(initial=0))
        self.neglected_rate = float(missed)

    def propose(self, residual: Array, drift: Array, steps: int) -> tuple[Array, Array]:
        """ρ = Σ_{s<k} r_s, and the residual r_k expected after it, for k = ``steps``."""
        q, pairs = self._rates, steps * (steps - 1) / 2
        once = geometric_sum(q, steps)
        twice = np.where(q * steps > 1e-4, (steps - once) / q, pairs)
        r, g = (self.modes @ v.astype(np.float32) for v in (residual, drift))
        modal = once * r + twice * g
        # Outside the modes q counts as zero, so the residual only follows its drift.
        correction = (modal - steps * r - pairs * g).astype(np.float32) @ self.modes
        decay = (q * modal).astype(np.float32) @ self.modes
        return steps * residual + pairs * drift + correction, residual + steps * drift - decay
