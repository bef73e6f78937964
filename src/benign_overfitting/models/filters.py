"""Ridge regression and descent as spectral filters.

Both predict K(x, X) g(K/n) y / n, each with its own function g of an eigenvalue λ. A path is a
family of such functions, in the order in which they fit the targets more and more closely.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from benign_overfitting.arrays import Array
from benign_overfitting.errors import InputError
from benign_overfitting.models.ntk import geometric_sum, require_stable

# From ascending eigenvalues to g(λ), with a column for each point of the path.
Filter = Callable[[Array], Array]


def ridge_filter(gammas: Array) -> Filter:
    """g(λ) = 1 / (λ + γ), which solves (K + nγI)α = y (Section 3)."""
    return lambda eigenvalues: 1 / (eigenvalues[:, None] + gammas)


def descent_filter(iterations: ArrayLike, learning_rate: float) -> Filter:
    """g(λ) = (1 − (1 − 2ηλ)^t) / λ, after t iterations at the learning rate η."""

    def gains(eigenvalues: Array) -> Array:
        require_stable(learning_rate, eigenvalues[-1])
        rates = 2 * learning_rate * eigenvalues[:, None]
        return 2 * learning_rate * geometric_sum(rates, iterations)

    return gains


def training_risk(eigenvalues: Array, gains: Array, targets: Array, n: int) -> Array:
    """The mean of the squared residual (1 − λ g(λ)) y, from the ``targets`` in the eigenbasis."""
    residuals = (1 - eigenvalues[:, None] * gains) * targets[:, None]
    return np.asarray(np.sum(residuals**2, axis=0) / n)


def require_semidefinite(eigenvalues: Array) -> Array:
    """Ascending ``eigenvalues``, with those that rounding made negative set to zero."""
    if eigenvalues[0] < -1e-5 * abs(eigenvalues[-1]):
        raise InputError(
            f"the kernel is not positive semidefinite: K/n has the eigenvalue {eigenvalues[0]:.3g}"
        )
    return np.maximum(eigenvalues, 0)


def whiten(matrix: Array) -> tuple[Array, Array]:
    """Descending eigenvalues λ above rounding noise, and their eigenvectors over √λ."""
    values, vectors = np.linalg.eigh(matrix)
    keep = np.flatnonzero(values > 1e-11 * values.max(initial=0))[::-1]
    return values[keep], vectors[:, keep] / np.sqrt(values[keep])
