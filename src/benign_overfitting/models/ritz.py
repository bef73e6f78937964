"""What an orthonormal basis shows of K/n, and a path's solution within it."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from benign_overfitting.arrays import Array
from benign_overfitting.models.filters import Filter, require_semidefinite, training_risk


@dataclass(frozen=True, eq=False)
class Ritz:
    """With the basis V as rows, V (K/n) Vᵀ = S diag(``eigenvalues``) Sᵀ, and S is ``vectors``.

    ``starts`` has the row SᵀVy for each draw y of the ``n`` targets. For α = VᵀSc, the part of
    (K/n)α outside the basis has the coordinates ``overflow``·c along orthonormal directions.
    """

    eigenvalues: Array
    vectors: Array
    starts: Array
    overflow: Array
    n: int


class Solution:
    """One draw's path within a basis: α = Vᵀ ``in_basis`` / n, with a column for each point."""

    def __init__(self, ritz: Ritz, draw: int, spectral_filter: Filter) -> None:
        self.ritz, self.draw, self.filter = ritz, draw, spectral_filter
        eigenvalues, targets = require_semidefinite(ritz.eigenvalues), ritz.starts[draw]
        gains = spectral_filter(eigenvalues)
        self.coefficients = gains * targets[:, None]
        self.train_risk = training_risk(eigenvalues, gains, targets, ritz.n)
        self.outside = ritz.overflow @ self.coefficients
        self.own_residual = np.linalg.norm(self.outside, axis=0) / math.sqrt(ritz.n)
        # A bound on the root mean square error of the predictions at the training samples. For
        # ridge regression it is the residual of the linear system. For descent it is the largest
        # such residual of any iteration so far.
        self.residual = np.maximum.accumulate(self.own_residual)

    @cached_property
    def in_basis(self) -> Array:
        return np.asarray(self.ritz.vectors @ self.coefficients)
