"""A network in training: its weights, its residual, and the one way to move them."""

import numpy as np

from benign_overfitting.arrays import Array
from benign_overfitting.data.split import Split
from benign_overfitting.errors import InputError
from benign_overfitting.models.ntk import require_stable
from benign_overfitting.models.passes import Passes

_BLOW_UP = 1e6
_POWER_STEPS = 16


class State:
    """``residual`` is always y − f(X) from a real forward pass through the present weights."""

    def __init__(self, passes: Passes, data: Split, learning_rate: float) -> None:
        self.data, self.learning_rate = data, learning_rate
        self.iteration = self.updates = 0
        self._passes = passes
        self._train, self._test = passes.samples(data.x_train), passes.samples(data.x_test)
        self._weights, self._trial = passes.weights, passes.copy(passes.weights)
        self.residual = self._trial_residual = self._residual_of(self._weights)
        self._ceiling = _BLOW_UP * (self.residual @ self.residual + data.n)

    def _residual_of(self, weights: object) -> Array:
        return np.asarray(self.data.y_train - self._passes.forward(weights, self._train))

    def attempt(self, total: Array) -> Array:
        """The residual after one update with the accumulated residual ρ = ``total``."""
        push = total * (2 * self.learning_rate / self.data.n)
        self._passes.update(self._weights, self._train, push, self._trial)
        self._trial_residual = self._residual_of(self._trial)
        self.updates += 1
        return self._trial_residual

    def accept(self, steps: int) -> None:
        """Make the last attempt the present, ``steps`` iterations on."""
        self._weights, self._trial = self._trial, self._weights
        self.residual = self._trial_residual
        self.iteration += steps
        if not self.residual @ self.residual < self._ceiling:
            raise InputError(
                f"training diverged at iteration {self.iteration:,}: the kernel has moved, and "
                f"learning rate {self.learning_rate:g} is no longer stable. Lower it"
            )

    def step(self, limit: int) -> None:
        """One iteration of plain gradient descent, which never passes ``limit``."""
        self.attempt(self.residual)
        self.accept(1)

    def risks(self) -> tuple[float, float]:
        """The mean squared error on the training and on the test samples."""
        errors = self.data.y_test - self._passes.forward(self._weights, self._test)
        return float(np.mean(self.residual**2)), float(np.mean(errors**2))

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
            moved = self.attempt(v * nudge * len(x) / (2 * self.learning_rate))
            v = (self.residual - moved) / ((nudge or 1) * len(x))
        require_stable(self.learning_rate, float(np.linalg.norm(v)))
