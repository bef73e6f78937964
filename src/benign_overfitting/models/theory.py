"""Ridge regression's risks on the sphere, predicted from the kernel's spectrum alone.

This is the deterministic equivalent of Simon et al. (*The Eigenlearning Framework*) and Mallinar et
al. (arXiv 2207.06569). It is an approximation for large n, not a theorem, and nothing is fitted.
"""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy.optimize.elementwise import find_root

from benign_overfitting.analysis.spectrum import ntk_eigenvalue, spectral_masses
from benign_overfitting.arrays import Array, positive_number, whole_number
from benign_overfitting.models.run import Model, RidgePath, Run


def ridge_theory(dim: int, n: int, gammas: ArrayLike, noise: float = 0.2) -> Run:
    """The predicted curves of ``kernel_ridge`` for f* = x_d, with noise of this deviation."""
    dim, n = whole_number("dim", dim, 2), whole_number("n", n, 1)
    variance = positive_number("noise", noise) ** 2 if noise != 0 else 0
    signal = ntk_eigenvalue(dim, 1)
    path = RidgePath(gammas, signal)
    eigenvalues, masses = (column[:, None] for column in spectral_masses(dim))
    kappa = _effective_ridge(eigenvalues, masses, n, path.gammas)
    overfitting = 1 / (1 - np.sum(masses * eigenvalues / (eigenvalues + kappa) ** 2, axis=0) / n)
    noisy_test = overfitting * ((kappa / (signal + kappa)) ** 2 / dim + variance)
    run = path.run((path.gammas / kappa) ** 2 * noisy_test, noisy_test - variance)
    last = np.abs(path.gammas - run.curves["gamma"].iloc[-1]).argmin()
    return replace(run, model=Model(dim, partial(_shrunk, signal / (signal + kappa[last]))))


def _shrunk(share: float, x: Array) -> Array:
    """The mean of the fitted models, which is a ``share`` of the target."""
    return share * x[:, -1]


def _effective_ridge(eigenvalues: Array, masses: Array, n: int, gammas: Array) -> Array:
    """The κ that solves Σ λ / (λ + κ) + nγ / κ = n, found on a log scale."""

    def excess(log_kappa: Array, gamma: Array) -> Array:
        kappa = np.exp(log_kappa)
        return np.asarray(np.log(np.sum(masses / (eigenvalues + kappa), 0) / n + gamma / kappa))

    bracket = np.log(gammas) - 1, np.log(gammas + masses.sum() / n) + 1
    return np.asarray(np.exp(find_root(excess, bracket, args=(gammas,)).x))


def floor_limit(dim: int) -> float:
    """The predicted least max(training, excess) / σ² as n → ∞. It is about 1/d.

    The k-th eigenvalue falls as k^(−d/(d−1)). Then training and excess risk meet at a / (d − a),
    where a < 1 solves (1 − a)² = a / d.
    """
    half_sum = 1 + 1 / (2 * dim)
    a = half_sum - np.sqrt(half_sum**2 - 1)
    return float(a / (dim - a))
