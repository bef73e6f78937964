"""Error control: how many iterations one update may stand for. See docs/leaps.md."""

import math

import numpy as np

from benign_overfitting.models.state import State
from benign_overfitting.models.steering import Steering

_WIDE_TOLERANCE, _WIDE, _CHAOTIC = 0.003, 150_000, 1_500
# A residual below this share of the targets adds less than 1e-5 to a risk.
_FLOOR = 0.003
# Leaps are sized for this share of the tolerance, so that few are rejected.
_AIM = 0.7
# The share of each miss that joins the drift. Near 1, noise from the kinks builds up.
_DRIFT_GAIN = 0.5
# At the wide tolerance, activation patterns may be averaged over this share of the time elapsed.
_LAG = 0.02
_LEAST_MEMORY, _MOST_MEMORY = 0.5, 0.9
_SHORTEST_REST, _LONGEST_REST = 4, 512

# Costs in units of one weight meeting one sample. They are counted, not timed, so that a run
# repeats exactly. A pass also has a cost for each weight and for each call.
_PER_WEIGHT, _PER_PASS, _PER_LEAP, _PER_MODE_ENTRY = 60, 1e6, 3e6, 15
_PER_GROWTH, _PER_KERNEL_ENTRY, _PER_FACTOR_PRODUCT, _PER_EIGEN_PRODUCT = 6e7, 1000, 10, 16


def default_tolerance(width: int) -> float:
    """The miss allowed in a leap.

    One neuron's fate weighs 1/√m, so narrower networks get less. The narrowest get less still:
    their descent is chaotic, and can swell an early miss many times over.
    """
    return _WIDE_TOLERANCE * min(1, math.sqrt(width / _WIDE)) * width / (width + _CHAOTIC)


class Leaper:
    """Advances a state by leaps where they pay, and by plain steps where they don't."""

    def __init__(
        self, state: State, width: int, output_power: float, tolerance: float, horizon: int
    ) -> None:
        data = state.data
        self._state, self._tolerance, self._horizon = state, tolerance, horizon
        self._steering = Steering(data.x_train, 2 * state.learning_rate * output_power / data.n)
        self._pass_cost = width * data.dim * (data.n + _PER_WEIGHT) + _PER_PASS
        self._floor = _FLOOR * math.sqrt(data.n) * np.clip(data.y_train.std(), 1e-2, 1)
        self._drift = np.zeros(data.n)  # per iteration, what the steering has been missing
        self._length = 2.0
        self._resume_at, self._rest, self._rested = 0, _SHORTEST_REST, False

    def advance(self, limit: int) -> None:
        """Try one update that ends at or before iteration ``limit``."""
        state, shortest = self._state, self._shortest()
        left = limit - state.iteration
        if state.iteration < self._resume_at or left < shortest:
            state.step()
            return
        self._length = max(self._length, shortest)
        steps = -(-left // -(-left // int(self._length)))  # even shares of the way to `limit`
        self._grow_steering(steps)
        total, expected = self._steering.propose(state.residual, self._drift, steps)
        if self._rested:
            # The drift went stale during the rest: measure it on plain steps.
            for _ in range(steps):
                state.step()
            self._drift += (state.residual - expected) / steps
            self._rested = False
            return

        lag = _LAG * (self._tolerance / _WIDE_TOLERANCE) ** 2 * state.iteration
        memory = min(_MOST_MEMORY, lag / (lag + steps))
        miss = state.attempt(total, steps, memory if memory > _LEAST_MEMORY else 0) - expected
        allowed = self._tolerance * (np.linalg.norm(state.residual) + self._floor)
        error = float(np.nan_to_num(np.linalg.norm(miss) / allowed, nan=np.inf))
        resized = steps * min(2, max(0.3, (_AIM / max(error, 1e-9)) ** 0.7))
        if error <= 1:
            state.accept()
            self._drift += _DRIFT_GAIN * miss / steps
            # A leap that only the checkpoint shortened is no reason to shorten the next.
            self._length = max(resized, self._length) if error < 0.6 else resized
        else:
            self._length = min(resized, steps - 1)
        if self._length >= shortest:
            self._rest = max(_SHORTEST_REST, self._rest // 2)
        else:
            self._resume_at = state.iteration + self._rest * shortest
            self._rest, self._rested = min(_LONGEST_REST, 2 * self._rest), True

    def _shortest(self) -> int:
        """The shortest leap that costs less than the steps it replaces."""
        overhead = _PER_LEAP + _PER_MODE_ENTRY * self._steering.modes.size
        return math.ceil(1.5 + 1.5 * overhead / self._pass_cost)

    def _grow_steering(self, steps: int) -> None:
        """Add modes that this leap would disturb, while they cost less than they can save."""
        steering, n = self._steering, self._state.data.n
        ahead = max(self._horizon - self._state.iteration, self._state.iteration) / steps
        while steps * steering.neglected_rate > 1 and (pivots := steering.next_pivots):
            cost = _PER_GROWTH + _PER_EIGEN_PRODUCT * pivots**3
            cost += n * pivots * (_PER_KERNEL_ENTRY + _PER_FACTOR_PRODUCT * pivots)
            if cost > ahead * self._pass_cost / 20:
                break
            steering.grow()
