"""How an error at the training samples shows in the test risk. See docs/leaps.md.

An error of f at a test point is taken to be that at the training sample which points most nearly
its way, in proportion to their lengths. Results are in units of the promised accuracy.
"""

import math

import numpy as np

from benign_overfitting.arrays import Array, distinct_rows
from benign_overfitting.data.split import Split
from benign_overfitting.models.accuracy import absolute_error

# The promise: each risk is within RELATIVE · risk + ABSOLUTE of step-by-step descent's.
RELATIVE, ABSOLUTE = 0.005, 1e-5
# Fewer neighbours each answer for more test points, which errs on the safe side.
_MAX_NEIGHBOURS = 2048
# A sample shorter than this share of the usual length says little about f in its direction.
_SHORT = 0.1
_TILE_ROWS = 256
_ALL_WEIGHT, _LARGEST_WEIGHT = 0.5, 2.5
# Latitude begins at so many distinct training inputs, and so many test points that count.
_MANY_INPUTS, _MANY_TESTS, _MAX_LATITUDE = 250, 50, 3


def latitude(data: Split) -> float:
    """How many times larger a leap's errors may be, as many of them partly cancel in a risk."""
    # A test point weighs by its squared length, so a few that lie far out can be all that count.
    weights = np.sum((data.x_test / (np.abs(data.x_test).max() or 1)) ** 2, axis=1)
    tests = weights.sum() ** 2 / (weights @ weights or 1)
    many = min(len(distinct_rows(data.x_train)[0]) / _MANY_INPUTS, tests / _MANY_TESTS)
    return min(max(1, math.sqrt(many)), _MAX_LATITUDE)


class Sensitivity:
    """Call :meth:`observe` whenever the test errors are known."""

    def __init__(self, data: Split) -> None:
        self._absolute = absolute_error(ABSOLUTE, data.y_train)
        lengths = np.linalg.norm(data.x_train, axis=1)
        rows = np.flatnonzero(lengths >= _SHORT * np.median(lengths[lengths > 0].tolist() or [0]))
        self._rows = rows[:: -(-len(rows) // _MAX_NEIGHBOURS)]
        self._lengths = np.where(lengths > 0, lengths, 1)[self._rows]
        self._test_lengths = np.linalg.norm(data.x_test, axis=1)
        directions = (data.x_train[self._rows].T / self._lengths).astype(np.float32)
        nearest, nearest_axis = [], []
        for start in range(0, len(data.x_test), _TILE_ROWS):
            cosines = data.x_test[start : start + _TILE_ROWS].astype(np.float32) @ directions
            nearest.append(cosines.argmax(axis=1))
            nearest_axis.append(np.abs(cosines, out=cosines).argmax(axis=1))
        self._nearest, self._nearest_axis = np.concatenate(nearest), np.concatenate(nearest_axis)
        self._to_outputs: Array = np.zeros(len(self._rows))
        self._to_kinks: Array = np.zeros(len(self._rows))

    def observe(self, errors: Array) -> None:
        """Take in the present errors y − f(x), the last of which are those of this test set."""
        errors = errors[-len(self._test_lengths) :]
        promise = RELATIVE * np.mean(errors**2) + self._absolute
        slopes = 2 * errors * self._test_lengths / (len(errors) * promise)
        count = len(self._rows)
        self._to_outputs = np.bincount(self._nearest, slopes, count) / self._lengths
        # The samples x and −x have the same kink.
        self._to_kinks = np.bincount(self._nearest_axis, np.abs(slopes), count)

    def to_outputs(self, change: Array) -> float:
        """The effect of changing f at each training sample by ``change``."""
        return abs(float(self._to_outputs @ change[self._rows]))

    def to_kinks(self, residual: Array) -> float:
        """The effect of a change of slope r_i ‖x_i‖ around each sample, with random signs."""
        squares = (residual[self._rows] * self._lengths) ** 2
        # The neighbours of the nearest sample count too, and the mean stands for them.
        effects = self._to_kinks * np.sqrt(squares + squares.mean())
        # Many small effects stay well below their estimate, and a single one can be far above it.
        return float(_ALL_WEIGHT * np.linalg.norm(effects) + _LARGEST_WEIGHT * effects.max())
