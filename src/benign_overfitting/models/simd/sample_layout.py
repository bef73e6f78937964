"""Samples as the compiled loops read them, and the way back to the caller's order and signs."""

from functools import cached_property

import numpy as np

from benign_overfitting.arrays import Array
from benign_overfitting.models.simd import ordering
from benign_overfitting.models.simd.lanes import LANES, aligned


class SampleLayout:
    """The distinct samples ``x``, where ``places`` says which of them each of the caller's is.

    :func:`network_loop.update_and_forward` describes ``rows``, ``columns`` and ``bounds``. There
    are columns if samples are to meet the tiles' ``boxes``, and bounds if they do so in ``groups``.
    With ``fold``, they are sorted, and folded as :mod:`blocks` describes.
    """

    def __init__(self, x: Array, places: Array, *, fold: bool, boxes: bool, groups: bool) -> None:
        (self.n, dim), self._folded = x.shape, np.zeros(len(x), bool)
        if fold:
            # On the hemisphere opposite the neurons', most samples find a whole chain off.
            x, signs = ordering.fold(x)
            order = ordering.kd_order(ordering.directions(x)[0])
            x, places, self._folded = -x[order], order.argsort()[places], signs[order] > 0
        self.x, self._places, self._fold = x, places, fold
        # At least one row of zeros follows the samples: the loop pads with it.
        self.rows = np.pad(x, ((0, LANES - self.n % LANES), (0, 0))).astype(np.float32)
        columns = self.rows.reshape(-1, LANES, dim)[: None if boxes else 0].mT
        bounds = _group_bounds(self.rows[: self.n]) if groups else np.empty((0, 2 * dim, LANES))
        self.columns, self.bounds = aligned(columns, np.float32), aligned(bounds, np.float32)

    @cached_property
    def _sides(self) -> Array:
        """Each axis of the folded samples, and then of the others, with zeros in between."""
        return np.vstack([side * self.rows[: self.n].T for side in (self._folded, ~self._folded)])

    def pushes(self, push: Array) -> tuple[Array, Array]:
        """The ``push`` and the ``excess`` of a :class:`blocks.Move`."""
        merged = np.bincount(self._places, push, len(self.rows)).astype(np.float32)
        return merged, self._sides.dot(merged[: self.n]).reshape(2, -1)

    def outputs(self, sums: Array) -> Array:
        """Σ_j a_j relu(w_j·x) at the caller's samples, from the ``sums`` of a loop."""
        totals, (n, dim) = np.add.reduce(sums, dtype=np.float64), self.x.shape
        every, folded = totals[n:-dim], totals[-dim:]
        f = totals[:n] - self.x.dot(folded)
        if self._fold:  # f(−x) = f(x) − Σ_j a_j w_j·x, with the true weights
            f -= self._folded * self.x.dot(every - 2 * folded)
        return np.asarray(f[self._places])


def _group_bounds(x: Array) -> Array:
    """A box around the directions of each group of samples, laid out as the loop reads it."""
    starts, directions = np.arange(0, len(x), LANES), ordering.directions(x)[0]
    low, high = (extreme.reduceat(directions, starts) for extreme in (np.minimum, np.maximum))
    # The slack covers rounding. Groups past the last have an empty box, and are never near.
    radius = (high - low) / 2 + 1e-5 * np.maximum(high, -low)
    boxes = np.stack([(high + low) / 2, radius], axis=2).reshape(len(starts), -1)
    padded = np.pad(boxes, ((0, LANES - len(starts) % LANES), (0, 0)))
    return padded.reshape(-1, LANES, boxes.shape[1]).swapaxes(1, 2)
