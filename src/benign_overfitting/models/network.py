"""The two-layer ReLU network of Section 4."""

import os
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from numpy.typing import ArrayLike
lazy import torch

from benign_overfitting.arrays import Array, finite_array, whole_number
from benign_overfitting.errors import InputError
from benign_overfitting.files import atomic
from benign_overfitting.models.limits import require_float32, require_width
from benign_overfitting.models.passes import open_passes
from benign_overfitting.randomness import stream


@dataclass(frozen=True, eq=False)
class Network:
    """f(x) = Σ_j a_j relu(w_j·x) / √m, with ``hidden`` = W (m, d) and ``output`` = a (m,)."""

    hidden: Array
    output: Array

    def __post_init__(self) -> None:
        object.__setattr__(self, "hidden", finite_array("hidden", self.hidden, ndim=2))
        object.__setattr__(self, "output", finite_array("output", self.output, ndim=1))
        if len(self.output) != self.width:
            raise InputError(
                f"mismatched shapes: hidden has {self.width} rows and output has {len(self.output)}"
            )

    @classmethod
    def antisymmetric(cls, width: int, dim: int, seed: int = 0) -> Network:
        """Gaussian neurons in twins of opposite sign, so that f starts at zero (Appendix D.2.2)."""
        dim = whole_number("dim", dim, 1)
        pairs = require_width(width, dim) // 2
        rng = stream(whole_number("seed", seed, 0), "initialisation")
        hidden, signs = rng.standard_normal((pairs, dim)), rng.choice([-1.0, 1.0], pairs)
        return cls(hidden.repeat(2, axis=0), np.outer(signs, [1, -1]).ravel())

    @property
    def width(self) -> int:
        """The number of neurons m."""
        return len(self.hidden)

    @property
    def dim(self) -> int:
        """The input dimension d."""
        return int(self.hidden.shape[1])

    def predict(self, x: ArrayLike) -> Array:
        """f at each row of ``x``, to float32 accuracy."""
        x = require_float32("x", finite_array("x", x, ndim=2))
        passes = open_passes(self.hidden, self.output, x, len(x), "cpu", "numba")
        return passes.forward(passes.weights, passes.samples(x, training=False))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write an ``.npz`` file with the arrays ``hidden`` and ``output``."""
        with atomic(Path(path)) as scratch, scratch.open("wb") as file:
            np.savez(file, hidden=self.hidden, output=self.output)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Network:
        """The network that :meth:`save` wrote."""
        try:
            with np.load(path) as arrays:
                return cls(arrays["hidden"], arrays["output"])
        except (ValueError, KeyError, TypeError, EOFError, BadZipFile) as error:
            raise InputError(f"{path} is not a saved network ({error})") from error

    def to_torch(self, dtype: torch.dtype | None = None) -> torch.nn.Module:
        """The same function as a module from (n, d) to (n,), in which only W asks for gradients."""

        def linear(weight: Array, trains: bool) -> torch.nn.Linear:
            layer = torch.nn.Linear(weight.shape[1], len(weight), bias=False, device="meta")
            values = torch.tensor(weight, dtype=dtype or torch.get_default_dtype())
            layer.weight = torch.nn.Parameter(values, requires_grad=trains)
            return layer

        readout = linear(self.output[None] / np.sqrt(self.width), trains=False)
        hidden = linear(self.hidden, trains=True)
        return torch.nn.Sequential(hidden, torch.nn.ReLU(), readout, torch.nn.Flatten(-2))
