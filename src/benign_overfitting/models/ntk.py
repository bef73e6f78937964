"""The neural tangent kernel, and what gradient descent does along one of its eigenvectors."""

import math
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from benign_overfitting.arrays import Array
from benign_overfitting.errors import InputError

PAPER_RATE = 0.1
# arccos turns a rounding error of ε next to ±1 into √ε. This snaps such cosines to ±1.
_SNAP = 1 + 8 * np.finfo(np.float64).eps


def ntk(x: Array, z: Array) -> Array:
    """κ(x, z) = x·z (π − θ) / 2π for each row of ``x`` and of ``z`` (Section 3, at any norm)."""
    x, z = np.asarray(x, np.float64), np.asarray(z, np.float64)
    if x.ndim != 2 or x.shape[1:] != z.shape[1:]:
        raise InputError(f"x and z must be 2-D with rows of one length, not {x.shape}, {z.shape}")
    return np.asarray(tangent_kernel(np, x, z))


def tangent_kernel(library: ModuleType, x: Any, z: Any) -> Any:
    """:func:`ntk` for float64 arrays of NumPy or of PyTorch, whichever ``library`` is."""
    x_lengths, z_lengths = (library.sqrt(library.einsum("ij,ij->i", a, a)) for a in (x, z))
    dots = x @ z.T
    kernel = dots * (-_SNAP / library.where(x_lengths > 0, x_lengths, 1))[:, None]
    kernel *= 1 / library.where(z_lengths > 0, z_lengths, 1)
    library.arccos(library.clip(kernel, -1, 1, out=kernel), out=kernel)  # arccos(−cos θ) = π − θ
    kernel *= dots
    kernel *= 1 / (2 * np.pi)
    return kernel


def geometric_sum(rates: Array, steps: ArrayLike) -> Array:
    """Σ_{s<k} (1 − q)^s: what k steps accumulate of a residual that each step shrinks by q.

    A mode of K/n with eigenvalue λ has q = 2ηλ. Above 1 it alternates in sign; from 2 it diverges.
    """
    k = np.asarray(steps)
    q = np.maximum(rates, 1e-30)
    slow = -np.expm1(k * np.log1p(-np.minimum(q, 0.5)))
    fast = 1 - np.power(1 - q, k, where=q > 0.5, out=np.zeros_like(slow))
    return np.asarray(np.where(q > 0.5, fast, slow) / q)


def stable_rate(x: Array) -> float:
    """The paper's rate, or less. The kernel's top eigenvalue never passes that of XᵀX/n."""
    limit = len(x) / max(float(np.linalg.norm(x, 2)) ** 2, 1e-9)
    unit = 10.0 ** math.floor(math.log10(limit))
    return min(PAPER_RATE, float(f"{math.floor(limit / unit) * unit:.1g}"))


def require_stable(learning_rate: float, top_eigenvalue: float) -> None:
    """Refuse a rate at which the top mode of K/n grows, that is 2ηλ ≥ 2."""
    if learning_rate * top_eigenvalue >= 1:
        raise InputError(
            f"learning rate {learning_rate:g} would diverge on this data: the largest stable "
            f"learning rate is {0.995 / top_eigenvalue:.3g}. Lower it, or standardise the inputs"
        )
