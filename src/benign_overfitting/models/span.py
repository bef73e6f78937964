"""A growing set of orthonormal rows."""

import numpy as np
from scipy.linalg import norm  # which, unlike NumPy's, cannot overflow on a vector

from benign_overfitting.arrays import Array
from benign_overfitting.models.threads import Threads, slices

# A new direction this short, beside the rows that it came from, is rounding noise.
_EXHAUSTED = 1e-14
# The rows are shared among threads in parts, and each part is read in bands that fit the cache.
_BAND_ENTRIES, _MIN_BAND_ROWS, _BANDS_PER_PART = 200_000, 16, 5
_PART_COLUMNS = 2048


class Span:
    """Has room for ``capacity`` rows of ``length`` entries. Only those in use take memory."""

    def __init__(self, capacity: int, length: int) -> None:
        self._room, self._threads = np.empty((capacity, length)), Threads()
        self.rows = self._room[:0]

    def add(self, rows: Array) -> Array:
        """Add the directions in which ``rows`` leave the span, and return their coordinates."""
        known, remainder = self._split(rows)
        lengths = np.array([[norm(row) or 1] for row in rows])
        self.add_remainder(remainder / lengths, 1)
        return np.hstack([known, remainder @ self.rows[known.shape[1] :].T])

    def add_remainder(self, remainder: Array, size: float) -> None:
        """Add what is left of rows of this ``size`` once they are projected off the span."""
        new, least = _orthonormal(remainder, _EXHAUSTED * size)[0], 0.0
        while len(new) and least < 0.5:  # where much has cancelled, rounding may remain
            new, least = _orthonormal(self._split(new)[1], _EXHAUSTED)
        start, self.rows = len(self.rows), self._room[: len(self.rows) + len(new)]
        self.rows[start:] = new

    def combine(self, coordinates: Array) -> Array:
        """The rows with these coordinates. Any past the span's own are ignored."""
        used = coordinates[:, : len(self.rows)]
        parts = slices(self.rows.shape[1], _PART_COLUMNS)
        return np.hstack(self._threads.map(lambda part: used @ self.rows[:, part], parts))

    def _split(self, rows: Array) -> tuple[Array, Array]:
        """The coordinates of ``rows``, and their part outside the span."""
        known = np.empty((len(rows), len(self.rows)))
        bands = slices(len(self.rows), max(_MIN_BAND_ROWS, _BAND_ENTRIES // rows.shape[1]))

        def within(band: slice) -> Array:
            known[:, band] = (self.rows[band] @ rows.T).T
            return np.asarray(known[:, band] @ self.rows[band])

        parts = slices(len(bands), _BANDS_PER_PART)
        return known, rows - sum(self._threads.map(lambda p: sum(map(within, bands[p])), parts))


def _orthonormal(rows: Array, shortest: float) -> tuple[Array, float]:
    """Orthonormal directions in which ``rows`` reach past ``shortest``, and their least reach."""
    if len(rows) == 1:
        length = float(norm(rows[0], check_finite=False))
        return rows / length if length > shortest else rows[:0], length
    directions, lengths, _ = np.linalg.svd(rows.T, full_matrices=False)
    return directions.T[lengths > shortest], float(lengths[-1])
