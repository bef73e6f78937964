"""Error control: how many iterations one update may stand for. See docs/leaps.md."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from benign_overfitting.arrays import Array
from benign_overfitting.data.split import Split
from benign_overfitting.models.accuracy import target_spread
from benign_overfitting.models.network import Network
from benign_overfitting.models.sensitivity import ABSOLUTE, Sensitivity, latitude
from benign_overfitting.models.state import State
from benign_overfitting.models.steering import Steering

_WIDE_TOLERANCE, _WIDE, _CHAOTIC = 0.003, 150_000, 1_500
# A residual below this adds less to a risk than the promise's absolute part.
_FLOOR = math.sqrt(ABSOLUTE)
# The estimated overshoot that a leap may have, over the promise. The estimate takes each neuron
# that meets a kink to be off by a whole leap's push, and real errors are seldom larger.
_MAX_OVERSHOOT = 0.5
# From this overshoot, in a single step or left over from earlier leaps, only plain steps will do.
_FATAL_OVERSHOOT = 2
# The share by which the kernel may change in one leap. A leap lags behind that change, and such
# errors all have one sign.
_KERNEL_CHANGE = 1.5e-4
# The share of the promise that one leap's local error may cost the test risk.
_TEST_SHARE = 0.2
# Leaps are sized for this share of the tolerance, so that few are rejected.
_AIM = 0.7
# The share of each local error that joins the drift. Near 1, noise from the kinks builds up.
_DRIFT_GAIN = 0.5
# At the wide tolerance, activation patterns may be averaged over this share of the time elapsed.
_LAG = 0.02
_MIN_MEMORY, _MAX_MEMORY = 0.5, 0.9
_SHORTEST_PAUSE, _LONGEST_PAUSE = 4, 512
# The steering grows once a leap could shrink a mode that it lacks by this share, or sooner if
# that costs no more than so many passes.
_DISTURBED, _CHEAP_PASSES = 0.1, 5
_USUAL_UPDATES = 400

# Costs in units of one weight meeting one sample. They are counted, not timed, so that a run
# repeats exactly. A pass also has a cost for each weight and for each call.
_PER_WEIGHT, _PER_PASS, _PER_LEAP, _PER_MODE_ENTRY = 60, 1e6, 3e6, 15
_PER_GROWTH, _PER_KERNEL_ENTRY, _PER_FACTOR_PRODUCT, _PER_EIGEN_PRODUCT = 6e7, 1000, 10, 16


class RestartError(Exception):
    """Leaps already taken may break the promise, so the run must start again with plain steps."""


def default_tolerance(width: int, latitude: float) -> float:
    """The local error allowed in a leap: the distance of its residual from the predicted one.

    One neuron's fate weighs 1/√m, so narrower networks get less. The narrowest get less still:
    their descent is chaotic, and can swell an early error many times over.
    """
    share = min(1, latitude * math.sqrt(width / _WIDE))
    return _WIDE_TOLERANCE * share * width / (width + _CHAOTIC)


class Leaper:
    """Advances a state by leaps where they pay and are accurate, and otherwise by plain steps."""

    def __init__(
        self,
        state: State,
        network: Network,
        splits: Sequence[Split],
        tolerance: float | None,
        horizon: int,
    ) -> None:
        """The promise is kept for the test set of each of the ``splits``."""
        data, self._latitude = state.data, min(map(latitude, splits))
        usual = default_tolerance(network.width, self._latitude)
        tolerance = tolerance or usual
        self._state, self._horizon = state, horizon
        gain = 2 * state.learning_rate * float(np.mean(network.output**2)) / data.n
        self._steering, self._tests = Steering(data.x_train, gain), list(map(Sensitivity, splits))
        self._pass_cost = network.width * data.dim * (data.n + _PER_WEIGHT) + _PER_PASS
        self._floor = _FLOOR * math.sqrt(data.n) * min(target_spread(data.y_train), 1)
        # Local errors add up for as long as the residual decays, and a large one has further to
        # fall.
        start = max(1, math.sqrt(np.mean(state.residual**2)))
        self._tolerance = tolerance * math.log(1 / _FLOOR) / math.log(start / _FLOOR)
        self._looseness = tolerance / usual
        # The neurons on a kink point along d − 1 axes, over which their errors partly cancel.
        spread = float(np.linalg.norm(network.hidden)) * math.sqrt(max(1, data.dim - 1))
        self._gain_per_length = gain / max(spread, 1e-30)
        self._max_travel = _KERNEL_CHANGE * self._looseness * float(np.sum(network.hidden**2))

        self._drift = np.zeros(data.n)  # per iteration, what the steering has been missing
        self._leaped = np.zeros(data.n)  # the pushes of all leaps so far; see _overshoot
        self._length = 2.0
        self._resume_at, self._pause, self._paused = 0.0, _SHORTEST_PAUSE, False
        self._tried = False
        self._drift_test: tuple[int, int, Array] | None = None  # its end, length and prediction
        self._last_proposal: Callable[[int], tuple[Array, Array]] | None = None

    def observe(self, test_errors: Array) -> None:
        """Take in the present test errors. Raises :class:`RestartError`.

        Where a single step overshoots, descent is chaotic and swells any earlier difference. And
        a test risk that has fallen far is more sensitive to what earlier leaps left behind.
        """
        for test in self._tests:
            test.observe(test_errors)
        left_behind = self._overshoot(self._leaped) / self._latitude
        if max(self._step_overshoot(), left_behind) > _FATAL_OVERSHOOT:
            if self._tried:  # even a rejected leap can change the order of later sums
                raise RestartError
            self._resume_at = math.inf

    def advance(self, limit: int) -> None:
        """Try one update that ends at or before iteration ``limit``."""
        state, shortest = self._state, self._shortest()
        left = limit - state.iteration
        if self._drift_test or state.iteration < self._resume_at or left < shortest:
            self._step()
            return
        longest = 1 + _MAX_OVERSHOOT * self._latitude / max(self._step_overshoot(), 1e-30)
        longest = min(longest, 1 + self._max_travel / max(state.distance * state.speed, 1e-30))
        if longest < shortest:
            self._back_off(shortest)
            return
        self._length = min(max(self._length, shortest), longest)
        steps = -(-left // -(-left // int(self._length)))  # even shares of the way to `limit`
        self._grow_steering(steps)
        if self._paused:
            # The drift went stale during the pause: measure it on plain steps.
            expected = self._steering.propose(state.residual, self._drift, steps)[1]
            self._drift_test, self._paused = (state.iteration + steps, steps, expected), False
            return
        self._resize(steps, self._leap(steps))
        if self._length >= shortest:
            self._pause = max(_SHORTEST_PAUSE, self._pause // 2)
        else:
            self._back_off(shortest)

    def errors_within(self, iteration: int) -> tuple[Array, Array]:
        """The training and test errors at an iteration that the last leap passed over."""
        assert self._last_proposal is not None
        proposal = self._last_proposal
        return self._state.errors_within(iteration, lambda steps: proposal(steps)[0])

    def _step(self) -> None:
        self._state.step()
        if self._drift_test and self._state.iteration == self._drift_test[0]:
            _, steps, expected = self._drift_test
            self._drift = self._drift + (self._state.residual - expected) / steps
            self._drift_test = None

    def _leap(self, steps: int) -> float:
        """Attempt a leap, and return its error over what is allowed. Up to 1, it is kept."""
        state, self._tried = self._state, True
        proposal = partial(self._steering.propose, state.residual, self._drift)
        total, expected = proposal(steps)
        lag = _LAG * (self._tolerance / _WIDE_TOLERANCE) ** 2 * state.iteration
        memory = min(_MAX_MEMORY, lag / (lag + steps))
        local_error = state.attempt(total, steps, memory if memory > _MIN_MEMORY else 0) - expected
        allowed = self._tolerance * (np.linalg.norm(state.residual) + self._floor)
        train_ratio = np.linalg.norm(local_error) / allowed
        effect = np.max([test.to_outputs(local_error) for test in self._tests])
        test_ratio = effect / (_TEST_SHARE * self._looseness)
        error_ratio = float(np.fmin(np.maximum(train_ratio, test_ratio), np.inf))  # never NaN
        if error_ratio <= 1:
            distance = state.distance
            state.accept()
            self._leaped += (state.distance - distance) * (steps - 1) * np.abs(state.residual)
            self._drift, self._last_proposal = (
                self._drift + _DRIFT_GAIN * local_error / steps,
                proposal,
            )
        return error_ratio

    def _resize(self, steps: int, error_ratio: float) -> None:
        resized = steps * min(3, max(0.3, (_AIM / max(error_ratio, 1e-9)) ** 0.7))
        if error_ratio > 1:
            self._length = min(resized, steps - 1)
        else:
            # A leap that only the checkpoint shortened is no reason to shorten the next.
            self._length = max(resized, self._length) if error_ratio < 0.6 else resized

    def _back_off(self, shortest: int) -> None:
        """Take plain steps for a while, which doubles each time."""
        self._resume_at = self._state.iteration + self._pause * shortest
        self._pause, self._paused = min(_LONGEST_PAUSE, 2 * self._pause), True

    def _overshoot(self, pushes: Array) -> float:
        """The test risk's error, over the promise, from neurons that were pushed past a kink.

        A share distance / ‖W‖ of the neurons meets any one sample's kink. Until the next update
        that sample goes on pushing them, or not pushing them, as it did before. ``pushes`` is the
        distance times the iterations that this lasts times the residual.
        """
        effect = max(test.to_kinks(pushes) for test in self._tests)
        return self._gain_per_length * effect / self._looseness

    def _step_overshoot(self) -> float:
        return self._overshoot(self._state.distance * self._state.residual)

    def _shortest(self) -> int:
        """The shortest leap that costs less than the steps it replaces."""
        overhead = _PER_LEAP + _PER_MODE_ENTRY * self._steering.modes.size
        return math.ceil(1.5 + 1.5 * overhead / self._pass_cost)

    def _grow_steering(self, steps: int) -> None:
        """Add modes that this leap would disturb, while they cost less than they can save.

        More modes also make the leading ones more exact, so they join at once if they are cheap.
        """
        steering, n = self._steering, self._state.data.n
        ahead = max(self._horizon - self._state.iteration, self._state.iteration) / steps
        # Leaps lengthen, so far fewer are left than the present length suggests.
        ahead = min(ahead, max(_USUAL_UPDATES, 2 * self._state.updates))
        while pivots := steering.next_pivots:
            cost = _PER_GROWTH + _PER_EIGEN_PRODUCT * pivots**3
            cost += n * pivots * (_PER_KERNEL_ENTRY + _PER_FACTOR_PRODUCT * pivots)
            disturbed = steps * steering.neglected_rate > _DISTURBED
            if cost > self._pass_cost * min(ahead / 20, math.inf if disturbed else _CHEAP_PASSES):
                break
            steering.grow()
