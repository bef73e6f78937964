"""A network in training: its weights, its residual, and the one way to move them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from benign_overfitting.arrays import Array
from benign_overfitting.data.split import Split
from benign_overfitting.errors import InputError
from benign_overfitting.models.ntk import require_stable
from benign_overfitting.models.passes import Passes

_BLOW_UP = 1e6
_POWER_STEPS = 16


@dataclass(frozen=True, eq=False)
class _Leap:
    """An update by the accumulated residual ``total``, which stands for ``steps`` iterations."""

    total: Array
    steps: int
    residual: Array


class State:
    """``residual`` is always y − f(X) from a real forward pass through the present weights.

    ``distance`` is the length of the path that the weights have taken, and ``speed`` what an
    iteration last added to it.
    """

    def __init__(self, passes: Passes, data: Split, learning_rate: float) -> None:
        self.data, self.learning_rate = data, learning_rate
        self.iteration = self.updates = 0
        self._passes, self._weights = passes, passes.weights
        self._train = passes.samples(data.x_train)
        self._test = passes.samples(data.x_test, training=False)
        self.residual = data.y_train - passes.forward(self._weights, self._train)
        self.distance, self.speed, self._squares = 0.0, 0.0, self.residual @ self.residual
        self._ceiling = _BLOW_UP * (self._squares + data.n)
        # Leaps need two more sets of weights: the attempt's, and those before the last leap.
        self._trial: Any = None
        self._before: Any = None
        self._within: Any = None  # and one for checkpoints that a leap passes over
        self._attempted: _Leap | None = None
        self._last: _Leap | None = None

    def _update(self, total: Array, out: Any, repeat: float = 0, aside: bool = False) -> Array:
        """Write the updated weights to ``out``, and return their residual."""
        push = total * (2 * self.learning_rate / self.data.n)
        f = self._passes.advance(self._weights, self._train, push, out, repeat, self._before, aside)
        self.updates += 1
        return np.asarray(self.data.y_train - f)

    def _arrive(self, residual: Array, steps: int) -> None:
        before, self._squares, self.residual = self._squares, residual @ residual, residual
        self.iteration += steps
        # Along gradient flow, ‖ΔW‖² is the time times the fall in risk.
        fall = max(0, before - self._squares) / self.data.n
        self.speed = math.sqrt(self.learning_rate * fall / steps)
        self.distance += steps * self.speed
        if not self._squares < self._ceiling:
            raise InputError(
                f"training diverged at iteration {self.iteration:,}: the kernel has moved, and "
                f"learning rate {self.learning_rate:g} is no longer stable. Lower it"
            )

    def step(self) -> None:
        """One iteration of plain gradient descent."""
        self._last = None
        self._arrive(self._update(self.residual, self._weights), 1)

    def attempt(self, total: Array, steps: int, memory: float = 0) -> Array:
        """The residual after one update with the accumulated residual ρ = ``total``.

        With ``memory``, that share of the last leap is repeated as it was, and only the rest of ρ
        meets the present activation patterns. While the patterns stand still this changes nothing.
        Where neurons swing across kinks, it averages the patterns, which damps the swing.
        """
        if self._trial is None and not memory:
            # Until a leap is first repeated, two sets of weights are enough.
            self._trial, self._before, self._last = self._before, None, None
        if self._trial is None:
            self._trial = self._passes.spare()
        if memory and self._last:
            repeat = memory * steps / self._last.steps
            residual = self._update(total - repeat * self._last.total, self._trial, repeat)
        else:
            residual = self._update(total, self._trial)
        self._attempted = _Leap(total, steps, residual)
        return self._attempted.residual

    def accept(self) -> None:
        """Make the last attempt the present."""
        assert self._attempted is not None
        self._before, self._weights, self._trial = self._weights, self._trial, self._before
        self._last = self._attempted
        self._arrive(self._last.residual, self._last.steps)

    def errors(self, aside: bool = False) -> tuple[Array, Array]:
        """y − f(x) on the training and the test samples. A call ``aside`` changes no later bit."""
        return self.residual, self._test_errors(self._weights, aside)

    def _test_errors(self, weights: Any, aside: bool) -> Array:
        return np.asarray(self.data.y_test - self._passes.forward(weights, self._test, aside))

    def errors_within(self, iteration: int, total: Callable[[int], Array]) -> tuple[Array, Array]:
        """:meth:`errors` part of the way along the last leap, whose first k steps had ``total(k)``.

        The weights there lie between the leap's ends, bent by an update for the uneven pace of ρ.
        """
        assert self._last is not None
        if self._within is None:
            self._within = self._passes.spare()
        steps = self._last.steps - (self.iteration - iteration)
        share = steps / self._last.steps
        residual = self._update(
            total(steps) - share * self._last.total, self._within, share - 1, aside=True
        )
        return residual, self._test_errors(self._within, aside=True)

    def hidden(self) -> Array:
        """The present hidden weights, of shape (m, d)."""
        return self._passes.hidden(self._weights)

    def require_stable(self, hidden: Array, output: Array) -> None:
        """Refuse a learning rate that diverges under this network's own kernel."""
        x = self.data.x_train
        # Masks only lower the top eigenvalue, so most rates pass without touching the network.
        _, singular, axes = np.linalg.svd(x, full_matrices=False)
        bound = np.mean(output**2) * singular[0] ** 2 / len(x)
        if self.learning_rate * bound < 1:
            return
        # Power iteration, with K·v read off a nudge of about 1% to each weight.
        nudge = 0.01 * np.linalg.norm(hidden) / np.sqrt(bound * hidden.shape[1] * len(x))
        v = x @ axes[0] + np.linalg.norm(x, axis=1) / 2
        for _ in range(_POWER_STEPS):
            v = v / (np.linalg.norm(v) or 1)
            moved = self.attempt(v * nudge * len(x) / (2 * self.learning_rate), steps=1)
            v = (self.residual - moved) / ((nudge or 1) * len(x))
        require_stable(self.learning_rate, float(np.linalg.norm(v)))
