"""What both compiled loops do with a **block** of ``LANES`` neurons.

As relu(z) = relu(−z) + z, a neuron is its own opposite plus a linear map. So half of the neurons
are held **folded**, as −w, which leaves all on one hemisphere and closer to their neighbours.
Samples can be folded in the same way. The loops treat both as they are held. The functions here,
with :mod:`sample_layout`, make up the difference.
"""

from typing import NamedTuple

import numpy as np

from benign_overfitting.arrays import Array
from benign_overfitting.models.simd.compiling import inline
from benign_overfitting.models.simd.lanes import (
    add,
    fma,
    load,
    mul,
    narrow,
    scale,
    splat,
    store,
    sub,
    total,
    where_set,
    widen,
)


class Blocks(NamedTuple):
    """A network."""

    hidden: Array  # (blocks, d, LANES), in float64
    output: Array  # (blocks, LANES)
    folded: Array  # a word for each block, with a bit for each neuron


class Move(NamedTuple):
    """moved_j = w_j + a_j Σ_i 1{w_j·x_i > 0} push_i x_i + repeat (w_j − before_j)."""

    push: Array  # empty for no move
    excess: Array  # Σ_i push_i x_i over the folded samples, and in a second row over the others
    repeat: float
    before: Array
    moved: Array  # which may be the weights themselves


@inline
def move_block(
    dim: int, network: Blocks, block: int, gradient: Array, move: Move, w: Array
) -> None:
    """Write a block's updated weights to ``move.moved``, and in float32 to ``w``."""
    a, folded = load(network.output, block), network.folded[block]
    for k in range(dim):
        row = block * dim + k
        weight = load(network.hidden, row)
        if move.repeat:
            weight = add(weight, scale(move.repeat, sub(weight, load(move.before, row))))
        plain, opposite = move.excess[0, k], move.excess[1, k]
        own = sub(load(gradient, k), add(splat(plain), where_set(folded, splat(opposite - plain))))
        weight = add(weight, widen(mul(a, own)))
        store(move.moved, row, weight)
        store(w, k, narrow(weight))


@inline
def add_maps(dim: int, network: Blocks, block: int, w: Array, maps: Array) -> None:
    """Add a_j w_j to the first d rows of ``maps``, and for folded neurons to the other d too."""
    a = load(network.output, block)
    folded = where_set(network.folded[block], a)
    for k in range(dim):
        store(maps, k, fma(a, load(w, k), load(maps, k)))
        store(maps, dim + k, fma(folded, load(w, k), load(maps, dim + k)))


@inline
def take_maps(maps: Array, totals: Array) -> None:
    """Move the total of each row of ``maps`` to ``totals``."""
    for k in range(len(maps)):
        totals[k] = total(load(maps, k))
        store(maps, k, splat(np.float32(0)))
