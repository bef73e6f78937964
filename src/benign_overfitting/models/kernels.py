"""The kernels that have a name, and a fitted kernel model."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from benign_overfitting.arrays import Array
from benign_overfitting.errors import InputError
from benign_overfitting.models.gram import Kernel, cross_product
from benign_overfitting.models.ntk import ntk

KernelName = Literal["ntk", "laplace", "gaussian"]


def _radial(x: Array, z: Array, centre: Array, scale: float, power: int) -> Array:
    """exp(−(‖x − z‖ / scale)^power / power)."""
    x, z = (x - centre) / scale, (z - centre) / scale
    lengths = np.sum(x * x, axis=1)[:, None] + np.sum(z * z, axis=1)
    squares = lengths - 2 * x @ z.T
    # Between equal rows only rounding is left, and a square root would swell it.
    squares[squares < 1e-14 * lengths] = 0
    return np.asarray(np.exp(-(np.sqrt(squares) if power == 1 else squares / 2)))


def resolve(kernel: Kernel | KernelName, x: Array) -> Kernel:
    """The function behind a name. Its scale is the usual distance of ``x`` from its mean."""
    if callable(kernel):
        return kernel
    if kernel == "ntk":
        return ntk
    if kernel not in ("laplace", "gaussian"):
        raise InputError(
            f"kernel must be 'ntk', 'laplace', 'gaussian' or a function of (x, z), not {kernel!r}"
        )
    scale = float(np.sqrt(x.var(axis=0).sum())) or 1
    return partial(_radial, centre=x.mean(axis=0), scale=scale, power=1 + (kernel == "gaussian"))


@dataclass(frozen=True, eq=False)
class KernelModel:
    """f(x) = Σ_i ``weights``_i κ(x, x_i)."""

    kernel: Callable[[Array, Array], Array]
    x: Array
    weights: Array

    def __call__(self, x: Array) -> Array:
        return cross_product(self.kernel, x, self.x, self.weights[:, None])[:, 0]
