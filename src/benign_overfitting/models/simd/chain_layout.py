"""What the compiled passes by chains keep, and how it is laid out. See docs/leaps.md.

A **chain** is ``CHAIN`` neurons, each of which points nearly the way of the one before. The neurons
that are on for a sample then form a few **stretches**. These are listed for one set of weights, the
chain's **anchor**, and serve until a neuron is further from there than the chain's **slack**. The
**near** pairs, which such a move could flip, are listed too, in **tiers** by the move that it would
take.

An entry of a list has a sample's number in its two high bytes, then a stretch's first neuron, and
then the neuron past its last. A near pair is written as the stretch that its flip would add. If the
pair was on, that runs backwards, and has ``WAS_ON`` added to its first neuron. A list has four
parts: the near pairs, the samples for which the whole chain is on, the other stretches, and room
for the flips.

A sample or a neuron is a row of vectors of ``ROW`` numbers. The length of the tuple ``vectors``
says how many, so that this is known when the loop is compiled.
"""

from typing import Any, NamedTuple

import numpy as np

from benign_overfitting.arrays import Array
from benign_overfitting.models.simd.compiling import inline
from benign_overfitting.models.simd.lanes import (
    EIGHT,
    LANES,
    loader,
    splatter,
    store,
    sub,
    transposed_rows,
    vectors_loader,
)

CHAIN, ROW, TIERS, MAX_SAMPLES = 64, 8, 16, 2**16 - 1
BLOCKS, RUNS = CHAIN // LANES, LANES // ROW
# Entries are taken this many at a time, from different samples, so that no sum waits for another.
STREAMS = 4
# A listing measures w·x in whole **levels**, and this many of them make the slack.
FAR = 127
WAS_ON = 2 * CHAIN
# The columns of ``Lists.ends``. The last is the number of entries that a pass visits.
NEAR, WHOLE, STRETCHES, FLIPS, WORK = range(5)

load_row, fill_vector = vectors_loader(ROW), splatter(ROW)
load_chain, fill_chain = loader(CHAIN), splatter(CHAIN)


class Samples(NamedTuple):
    """A row of zeros follows the ``rows`` and the ``directions``, and empty entries name it."""

    rows: Array
    directions: Array
    columns: Array  # the directions again, as (groups, d, CHAIN)
    metric: Array  # in which a neuron's move bounds its change along any of the directions
    spread: Array  # the samples' scale by axis


class Lists(NamedTuple):
    """What is known of each chain, beside its entries."""

    anchors: Array
    starts: Array  # its weights when it was listed
    slacks: Array
    ages: Array  # the passes since it was listed
    addresses: Array  # of its entries, for :func:`chain_flips.fetch` alone
    lines: Array  # the cache lines of near pairs that a neuron lately needed
    places: Array  # of its neurons, along the chain
    tiers: Array  # where each tier of each neuron ends
    ends: Array  # where each part ends


class Scratch(NamedTuple):
    """One thread's room for the chain at hand."""

    w: Array  # its weights, in blocks, with rows of zeros to fill the ``vectors``
    ahead: Array  # the same for a new anchor
    linear: Array  # see `blocks.add_maps`
    neurons: Array  # see `arrange`
    gradient: Array  # of one block
    sums: Array  # a table for each stream
    columns: Array  # two sets of d + 1 numbers for each neuron
    levels: Array  # for a run of samples
    whole: Array  # an entry for each sample
    flipped: Array  # a word for each sample
    # These three have an entry for each pair.
    stretches: Array
    near: Array
    z: Array


@inline
def parse(entry: Any, first_bits: int = WAS_ON - 1) -> Any:
    """An entry's sample and its two neurons."""
    number = np.intp(entry)
    return number >> 16, number >> 8 & first_bits, number & 255


@inline
def empty_entry(samples: Samples) -> int:
    """An entry that adds nothing and never flips, to fill a part up with."""
    return (len(samples.rows) - 1) << 16


@inline
def arrange(w: Array, places: Array, vectors: Any, neurons: Array) -> None:
    """Copy each neuron to the row of its place, and its negative to that of a pair that was on."""
    count, zero = len(vectors), fill_vector(np.float32(0))
    for run in range(CHAIN // ROW):
        for v in range(count):
            rows = transposed_rows(w, EIGHT, RUNS, (run // RUNS * count + v) * LANES + run % RUNS)
            for at in range(ROW):
                row = np.intp(places[np.uintp(run * ROW + at)]) * count + v
                store(neurons, row, rows[at])
                store(neurons, (WAS_ON + 1) * count + row, sub(zero, rows[at]))


@inline
def to_block(rows: Array, places: Array, vectors: Any, block: Array) -> None:
    """The reverse of :func:`arrange`, for the first ``LANES`` of the ``places``."""
    for run in range(RUNS):
        for v in range(len(vectors)):
            columns = transposed_rows(rows, places[run * ROW :], len(vectors), v)
            for k in range(ROW):
                store(block, (v * ROW + k) * RUNS + run, columns[k])
