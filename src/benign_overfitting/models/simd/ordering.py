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


def fold(x: Array) -> tuple[Array, Array]:
    """Each row or its opposite, so that all lie on one hemisphere, and those signs."""
    signs = np.where(x[:, 0] < 0, -1.0, 1.0)
    return x * signs[:, None], signs


def for_chains(hidden: Array) -> Array:
    """An order of the neurons in which each points nearly the way of the one before."""
    return kd_order(unit_rows(hidden)[0], 2)


def for_boxes(hidden: Array, output: Array, tile: int) -> Array:
    """An order of the neurons in which each run of ``tile`` points one way."""
    units, length = directions(hidden)
    # Short neurons turn fastest, and a twin turns the other way: keeping such neurons together
    # keeps the boxes small as training goes on.
    slowness = np.maximum(length / np.median(length), 1e-6)
    turning = np.sign(output) / slowness * (_TURN / math.sqrt(len(hidden)))
    return kd_order(np.column_stack([units, turning]), tile)


def kd_order(points: Array, leaf: int = LANES) -> Array:
    """The order of a k-d tree, in which each run of ``leaf`` points lies close together."""
    count, dim = points.shape
    # Each coordinate, in the high half of an integer, carries the place of its row in the low half.
    # A node is then split in place, which is much faster than through an index.
    order = np.arange(count) * dim
    table = (points * (2**30 / (np.abs(points).max() or 1))).astype(np.int64)
    table <<= 32
    table += order[:, None]
    size = leaf << ((count - 1) // leaf).bit_length()
    while size > leaf:
        whole = count // size * size
        for nodes in (order[:whole].reshape(-1, size), order[None, whole:]):
            if len(nodes) and nodes.shape[1] > size // 2:
                sample = points.take(nodes[:, :: max(1, size // 32)].T // dim, axis=0)
                nodes += sample.var(axis=0).argmax(axis=1)[:, None]
                keys = table.take(nodes)
                keys.partition(size // 2, axis=1)
                np.bitwise_and(keys, 2**32 - 1, out=nodes)
        size //= 2
    return np.asarray(order // dim)
