"""Orders in which neighbouring neurons, or samples, point nearly the same way."""

import math
from functools import reduce

import numpy as np

from benign_overfitting.arrays import Array, unit_rows
from benign_overfitting.models.simd.lanes import LANES

# Over a long run a typical neuron turns by about this angle times 1/√m.
_TURN = 5


def directions(x: Array) -> tuple[Array, Array]:
    """Each row over its length, which is measured by its largest entry, and those lengths.

    Directions then lie on the faces of a cube, where a box fits them closely.
    """
    lengths = reduce(np.maximum, np.abs(x).T) + 1e-30
    return x / lengths[:, None], lengths


def for_chains(hidden: Array) -> Array:
    """An order of the neurons in which each points nearly the way of the one before."""
    return kd_order(unit_rows(hidden)[0].astype(np.float32), 2)


def for_boxes(hidden: Array, output: Array, tile: int) -> Array:
    """An order of the neurons in which each run of ``tile`` points one way."""
    units, length = directions(hidden)
    # Short neurons turn fastest, and a twin turns the other way: keeping such neurons together
    # keeps the boxes small as training goes on.
    slowness = np.maximum(length / np.median(length), 1e-6)
    turning = np.sign(output) / slowness * (_TURN / math.sqrt(len(hidden)))
    return kd_order(np.column_stack([units, turning]).astype(np.float32), tile)


def kd_order(points: Array, leaf: int = LANES) -> Array:
    """The order of a k-d tree, in which each run of ``leaf`` points lies close together."""
    order = np.arange(len(points))
    size = leaf << ((len(points) - 1) // leaf).bit_length()
    while size > leaf:
        whole = len(points) // size * size
        for nodes in (order[:whole].reshape(-1, size), order[None, whole:]):
            if len(nodes) and nodes.shape[1] > size // 2:
                sample = points.take(nodes[:, :: max(1, size // 32)], axis=0)
                axis = sample.var(axis=1).argmax(axis=1)
                keys = points.take(nodes * points.shape[1] + axis[:, None])
                nodes[:] = np.take_along_axis(nodes, keys.argpartition(size // 2, axis=1), axis=1)
        size //= 2
    return order
