"""What the compiled passes by chains keep, and how it is laid out. See docs/leaps.md.

A **chain** is ``CHAIN`` neurons, each of which points nearly the way of the one before. The neurons
that are on for a sample then form a few **stretches**. These are listed for the weights at one
moment, the chain's **anchor**, and serve until a neuron has moved further from there than the
chain's **slack**. The **near** pairs, which such a move could flip, are listed too, in **tiers** by
the move that it would take.

An entry of a list has a sample's number in its two high bytes, then a stretch's first neuron, and
then the neuron past its last. A near pair has only the first, plus ``CHAIN`` if it was on. A list
has four parts: the near pairs, the samples for which the whole chain is on, the other stretches,
and room for the flips.

A sample or a neuron is a row of vectors of ``ROW`` numbers. The length of the tuple ``vectors``
says how many, so that this is known when the loop is compiled.
"""

from typing import Any, NamedTuple

import numpy as np

from benign_overfitting.arrays import Array
from benign_overfitting.models.simd.compiling import inline
from benign_overfitting.models.simd.lanes import LANES, loader, splatter, store, sub

CHAIN, ROW, TIERS, MAX_SAMPLES = 64, 8, 16, 2**16 - 1
BLOCKS = CHAIN // LANES
# Entries are taken this many at a time, from different samples, so that no sum waits for another.
STREAMS = 4
# A listing measures w·x in whole **levels**, and this many of them make the slack.
FAR = 127
# The columns of ``Lists.ends``. The last is the number of entries that a pass visits.
NEAR, WHOLE, STRETCHES, FLIPS, WORK = range(5)

load_row, fill_row = loader(ROW), splatter(ROW)
load_chain, fill_chain = loader(CHAIN), splatter(CHAIN)


class Samples(NamedTuple):
    """A row of zeros follows the ``rows`` and the ``directions``, and empty entries name it."""

    rows: Array
    directions: Array
    metric: Array  # in which a neuron's move bounds its change along any of the directions
    spread: Array  # the samples' scale by axis


class Lists(NamedTuple):
    """What is known of each chain, beside its entries."""

    anchors: Array
    slacks: Array
    ages: Array  # the passes since it was listed
    places: Array  # of its neurons, along the chain
    tiers: Array  # where each tier of each neuron ends
    ends: Array  # where each part ends


class Scratch(NamedTuple):
    """One thread's room for the chain at hand."""

    w: Array  # its weights, in blocks
    neurons: Array  # see `arrange`
    gradient: Array  # of one block
    sums: Array  # a table for each stream
    columns: Array  # two sets of d + 1 numbers for each neuron
    levels: Array  # for a run of samples
    whole: Array  # an entry for each sample
    # These three have an entry for each pair.
    stretches: Array
    near: Array
    z: Array


@inline
def parse(entry: Any, vectors: Any) -> Any:
    """Where the rows of an entry's sample and of its two neurons start."""
    number, count = np.intp(entry), len(vectors)
    return count * (number >> 16), count * (number >> 8 & 255), count * (number & 255)


@inline
def empty_entry(samples: Samples) -> int:
    """An entry that adds nothing and never flips, to fill a part up with."""
    return (len(samples.rows) - 1) << 16


@inline
def arrange(places: Array, vectors: Any, scratch: Scratch) -> None:
    """Copy each neuron to the row of its place, and its negative to ``CHAIN`` rows further on."""
    w, neurons, size = scratch.w, scratch.neurons, CHAIN * len(vectors)
    for block in range(BLOCKS):
        for lane in range(LANES):
            for k in range(w.shape[1]):
                neurons[places[block * LANES + lane], k] = w[block, k, lane]
    for at in range(size):
        store(neurons, size + at, sub(fill_row(np.float32(0)), load_row(neurons, at)))
