"""The formats of raw tables and splits in the cache."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benign_overfitting.arrays import Array
from benign_overfitting.data.split import Split


def write_raw(path: Path, values: Array, columns: Sequence[str]) -> None:
    """A CSV with a header; the last column is the target."""
    np.savetxt(path, values, "%.10g", delimiter=",", header=",".join(columns), comments="")


def read_raw(path: Path) -> Array:
    """The values that :func:`write_raw` wrote."""
    return np.loadtxt(path, delimiter=",", skiprows=1)


def write_split(path: Path, split: Split) -> None:
    """An ``.npz`` with the split's four arrays."""
    np.savez(path, **vars(split))


def read_split(path: Path) -> Split:
    """The split that :func:`write_split` wrote."""
    with np.load(path) as arrays:
        return Split(**arrays)
