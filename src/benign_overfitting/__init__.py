"""Wide two-layer ReLU networks, their tangent kernel, and where their risks cross."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from benign_overfitting.analysis.crossings import Crossing as Crossing
    from benign_overfitting.analysis.spectrum import ntk_eigenvalue as ntk_eigenvalue
    from benign_overfitting.data.split import Split as Split
    from benign_overfitting.errors import BenignError as BenignError
    from benign_overfitting.errors import InputError as InputError
    from benign_overfitting.models.autograd import train_torch as train_torch
    from benign_overfitting.models.descent import train as train
    from benign_overfitting.models.infinite import kernel_ridge as kernel_ridge
    from benign_overfitting.models.infinite import train_ntk as train_ntk
    from benign_overfitting.models.network import Network as Network
    from benign_overfitting.models.ntk import ntk as ntk
    from benign_overfitting.models.theory import ridge_theory as ridge_theory
    from benign_overfitting.splits import load_split as load_split
    from benign_overfitting.sweeps.folder import sweep as sweep

# Names load on first use, so that importing the package costs nothing.
_HOMES = {
    "BenignError": "errors",
    "Crossing": "analysis.crossings",
    "InputError": "errors",
    "Network": "models.network",
    "Split": "data.split",
    "kernel_ridge": "models.infinite",
    "load_split": "splits",
    "ntk": "models.ntk",
    "ntk_eigenvalue": "analysis.spectrum",
    "ridge_theory": "models.theory",
    "sweep": "sweeps.folder",
    "train": "models.descent",
    "train_torch": "models.autograd",
    "train_ntk": "models.infinite",
}
# `import *` must work without PyTorch.
__all__ = [name for name in _HOMES if name != "train_torch"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(_HOMES)
