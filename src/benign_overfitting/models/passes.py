"""The two primitives that training needs, and the choice of who computes them."""

from importlib.util import find_spec
from typing import Any, Literal, Protocol

from benign_overfitting.arrays import Array
from benign_overfitting.errors import InputError
lazy from benign_overfitting.models.simd.network_passes import NumbaPasses
lazy from benign_overfitting.models.torch_passes import TorchPasses, require_device

Backend = Literal["numba", "torch"]


class Passes(Protocol):
    """One network's passes. Weights (float64) and samples (float32) are in a private layout."""

    weights: Any

    def samples(self, x: Array, training: bool = True) -> Any:
        """Lay out inputs of shape (n, d). Only ``training`` samples may go to :meth:`advance`."""

    def forward(self, weights: Any, samples: Any, aside: bool = False) -> Array:
        """f(x_i) = Σ_j a_j relu(w_j·x_i) / √m. For ``aside``, see :meth:`advance`."""

    def advance(
        self,
        weights: Any,
        samples: Any,
        push: Array,
        out: Any,
        repeat: float,
        before: Any,
        aside: bool = False,
    ) -> Array:
        """Move the weights into ``out``, which may be ``weights``, and return f there.

        out_j = w_j + a_j / √m · Σ_i 1{w_j·x_i > 0} push_i x_i + repeat · (w_j − before_j).
        Activation patterns may be remembered from one call to the next, so weights must change
        in no other way, and every call must have the same ``samples``. A call ``aside`` changes no
        bit of any later result.
        """

    def spare(self) -> Any:
        """Another buffer of weights, for :meth:`advance` to fill."""

    def hidden(self, weights: Any) -> Array:
        """The weights as an (m, d) array, in the network's own order."""


def choose_backend(device: str, backend: Backend | None = None) -> Backend:
    """Numba on the CPU and PyTorch elsewhere, unless told. Refuses a device that isn't there."""
    if backend not in (None, "numba", "torch"):
        raise InputError(f"backend must be 'numba' or 'torch', not {backend!r}")
    if str(device) == "cpu" and backend != "torch":
        return "numba"
    if backend == "numba":
        raise InputError(f"the numba backend runs on the CPU only, not on {device!r}")
    if find_spec("torch") is None:
        raise InputError(f"device {device!r} with the torch backend needs PyTorch: install torch")
    require_device(device)
    return "torch"


def open_passes(
    hidden: Array, output: Array, x: Array, visits: int, device: str, backend: Backend
) -> Passes:
    """Passes for inputs like ``x``; each neuron will meet about ``visits`` samples in all."""
    if x.shape[1] != hidden.shape[1]:
        raise InputError(
            f"mismatched shapes: the network takes inputs of dimension {hidden.shape[1]} "
            f"and the data has {x.shape[1]} columns"
        )
    if backend == "torch":
        return TorchPasses(hidden, output, device)
    return NumbaPasses(hidden, output, x, visits)
