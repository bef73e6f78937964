"""Wide two-layer ReLU networks, their tangent kernel, and where their risks cross."""

# Names load on first use, so that importing the package costs nothing.
lazy from benign_overfitting.analysis.crossings import Crossing
lazy from benign_overfitting.analysis.spectrum import ntk_eigenvalue
lazy from benign_overfitting.data.split import Split
lazy from benign_overfitting.errors import BenignError, InputError
lazy from benign_overfitting.models.autograd import train_torch
lazy from benign_overfitting.models.descent import train
lazy from benign_overfitting.models.infinite import kernel_ridge, train_ntk
lazy from benign_overfitting.models.network import Network
lazy from benign_overfitting.models.ntk import ntk
lazy from benign_overfitting.models.theory import ridge_theory
lazy from benign_overfitting.splits import load_split
lazy from benign_overfitting.sweeps.folder import sweep

__all__ = [
    "BenignError",
    "Crossing",
    "InputError",
    "Network",
    "Split",
    "kernel_ridge",
    "load_split",
    "ntk",
    "ntk_eigenvalue",
    "ridge_theory",
    "sweep",
    "train",
    "train_ntk",
    "train_torch",
]
