"""The Lanczos process: the part of K/n's spectrum that one vector of targets meets."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh_tridiagonal

from benign_overfitting.arrays import Array

# A new direction this short, beside the product that it came from, is rounding noise.
_EXHAUSTED = 1e-14


@dataclass(frozen=True, eq=False)
class Ritz:
    """With the basis V as rows, V (K/n) Vᵀ = S diag(``eigenvalues``) Sᵀ, and S is ``vectors``.

    ``targets`` is SᵀVy. For α = VᵀSc, the part of (K/n)α outside the basis is ``overflow``·c times
    the next basis vector.
    """

    eigenvalues: Array
    vectors: Array
    targets: Array
    overflow: Array


class Lanczos:
    """An orthonormal basis of y, Ky, K²y and so on. Each is made orthogonal to all before it."""

    def __init__(self, y: Array, max_size: int) -> None:
        self._length = float(np.linalg.norm(y))
        # Memory is only spent on the rows that are written.
        self._basis = np.empty((max_size + 1, len(y)))
        self._basis[0] = y / self._length if self._length else len(y) ** -0.5
        self._diagonal: list[float] = []
        self._beside: list[float] = []

    @property
    def size(self) -> int:
        return len(self._diagonal)

    @property
    def basis(self) -> Array:
        return self._basis[: self.size]

    @property
    def next(self) -> Array:
        """The vector whose product :meth:`extend` needs."""
        return np.asarray(self._basis[self.size])

    @property
    def complete(self) -> bool:
        """Whether the basis holds all that y can reach."""
        return self._beside[-1:] == [0]

    def extend(self, product: Array) -> None:
        """Take :attr:`next` into the basis, given its ``product`` with K/n."""
        self._diagonal.append(float(self.next @ product))
        new = product
        for basis in (self.basis[-2:], self.basis):
            before, new = np.linalg.norm(new), new - (basis @ new) @ basis
        if np.linalg.norm(new) < before / 2:  # so much has cancelled that rounding may remain
            new -= (self.basis @ new) @ self.basis
        length = float(np.linalg.norm(new))
        exhausted = length <= _EXHAUSTED * max(self._diagonal) or self.size == len(new)
        self._beside.append(0 if exhausted else length)
        self._basis[self.size] = 0 if exhausted else new / length

    def ritz(self, size: int | None = None) -> Ritz:
        """The spectrum within the first ``size`` vectors of the basis, by default all."""
        size = size or self.size
        values, vectors = eigh_tridiagonal(self._diagonal[:size], self._beside[: size - 1])
        overflow = self._beside[size - 1] * vectors[-1]
        return Ritz(values, vectors, self._length * vectors[0], overflow)
