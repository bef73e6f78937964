"""The block Lanczos process: the part of K/n's spectrum that a few vectors of targets meet."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh_tridiagonal

from benign_overfitting.arrays import Array
from benign_overfitting.models.threads import Threads, slices

# A new direction this short, beside the products that it came from, is rounding noise.
_EXHAUSTED = 1e-14
# The basis is shared among threads in parts, and each part is read in bands that fit the cache.
_BAND_ENTRIES, _MIN_BAND_ROWS, _BANDS_PER_PART = 200_000, 16, 5


@dataclass(frozen=True, eq=False)
class Ritz:
    """With the basis V as rows, V (K/n) Vᵀ = S diag(``eigenvalues``) Sᵀ, and S is ``vectors``.

    ``starts`` has the row SᵀVy for each starting vector y. For α = VᵀSc, the part of (K/n)α outside
    the basis has the coordinates ``overflow``·c in the next block.
    """

    eigenvalues: Array
    vectors: Array
    starts: Array
    overflow: Array


class Lanczos:
    """An orthonormal basis of Y, YK, YK² and so on, a block of rows for each power of K.

    Each block is made orthogonal to all before it. One that adds fewer directions is smaller.
    """

    def __init__(self, starts: Array, max_steps: int) -> None:
        # Memory is only spent on the rows that are written.
        self._basis = np.empty(((max_steps + 1) * len(starts), starts.shape[1]))
        self._projection = np.zeros((len(self._basis),) * 2)  # the lower half of V (K/n) Vᵀ
        self._threads, self._top = Threads(), 0.0
        lengths = np.linalg.norm(starts, axis=1, keepdims=True)
        first = _orthonormal(starts / np.where(lengths > 0, lengths, 1), _EXHAUSTED)[0]
        self._basis[: len(first)], self._starts = first, starts @ first.T
        self._ends = [0, len(first)]  # of each block, the next one included

    @property
    def steps(self) -> int:
        """The number of blocks in the basis."""
        return len(self._ends) - 2

    @property
    def basis(self) -> Array:
        return self._basis[: self._ends[-2]]

    @property
    def next(self) -> Array:
        """The block whose products :meth:`extend` needs. It is empty if Y can reach no further."""
        return self._basis[self._ends[-2] : self._ends[-1]]

    def extend(self, products: Array) -> None:
        """Take :attr:`next` into the basis, given its ``products`` with K/n."""
        previous, start, end = [0, *self._ends][-3:]
        recent = self._basis[previous:end]
        known = products @ recent.T
        self._top = max(self._top, float(np.abs(known).max()))
        new, least = _orthonormal(products - known @ recent, _EXHAUSTED * self._top)[0], 0.0
        while len(new) and least < 0.5:  # where much has cancelled, rounding may remain
            new, least = _orthonormal(self._without(new, self._basis[:end]), _EXHAUSTED)
        self._ends.append(end + len(new))
        self._basis[end : self._ends[-1]] = new
        rows = slice(start, self._ends[-1])
        self._projection[rows, start:end] = self._basis[rows] @ products.T

    def _without(self, rows: Array, basis: Array) -> Array:
        """The part of ``rows`` outside ``basis``."""
        height = max(_MIN_BAND_ROWS, _BAND_ENTRIES // basis.shape[1])
        bands = [basis[band] for band in slices(len(basis), height)]
        within = self._threads.map(
            lambda part: sum((band @ rows.T).T @ band for band in bands[part]),
            slices(len(bands), _BANDS_PER_PART),
        )
        return np.asarray(rows - sum(within))

    def ritz(self, steps: int) -> Ritz:
        """The spectrum within the first ``steps`` blocks."""
        last, size, end = self._ends[steps - 1 : steps + 2]
        matrix = self._projection[:size, :size]
        values, vectors = (
            eigh_tridiagonal(matrix.diagonal(), matrix.diagonal(-1))
            if size == steps
            else np.linalg.eigh(matrix)
        )
        overflow = self._projection[size:end, last:size] @ vectors[last:]
        return Ritz(values, vectors, self._starts @ vectors[: self._ends[1]], overflow)


def _orthonormal(rows: Array, shortest: float) -> tuple[Array, float]:
    """Orthonormal directions in which ``rows`` reach past ``shortest``, and their least reach."""
    if len(rows) == 1:
        length = float(np.linalg.norm(rows))
        return rows / length if length > shortest else rows[:0], length
    directions, lengths, _ = np.linalg.svd(rows.T, full_matrices=False)
    return directions.T[lengths > shortest], float(lengths[-1])
