"""From a table, or from the sphere, to a split. Samples are nested: a larger n adds rows."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from benign_overfitting.arrays import Array, unit_rows
from benign_overfitting.data.split import Split
from benign_overfitting.errors import InputError
from benign_overfitting.randomness import stream

Standardise = Literal["table", "train"]
SPHERE_TEST_ROWS = 4000
# Targets on the sphere, as functions of the last coordinate.
TARGETS: dict[str, Callable[[Array], Array]] = {
    "linear": np.positive,
    "abs": np.abs,
    "sign": np.sign,
}


def require_rows(n: int, rows: int, test_rows: int | None) -> None:
    """Refuse an n that would leave too few rows to test on."""
    most = rows - (test_rows or 1)
    if n > most:
        raise InputError(
            f"n = {n:,} is beyond the data: of its {rows:,} rows, "
            f"{test_rows or 1:,} must test, so n can be at most {most:,}"
        )


def split_table(
    table: Array,
    n: int,
    *,
    shuffle: bool,
    test_rows: int | None,
    standardise: Standardise,
    seed: int,
) -> Split:
    """The first n rows train, and the last ``test_rows`` (or all the rest) test.

    The last column is the target. Every column gets zero mean and unit variance, measured on the
    whole table or on all rows outside the test set, so that one test set has one unit for every n.
    """
    require_rows(n, len(table), test_rows)
    if shuffle:
        table = stream(seed, "rows").permutation(table)
    first_test = len(table) - test_rows if test_rows else n
    basis = table if standardise == "table" else table[:first_test]
    table = (table - basis.mean(axis=0)) / _deviations(basis)
    train, test = table[:n], table[first_test:]
    return Split(train[:, :-1], train[:, -1], test[:, :-1], test[:, -1])


def _deviations(columns: Array) -> Array:
    """Each column's standard deviation, or 1 for a constant one, whose own is rounding noise."""
    # The squares of tiny numbers would vanish. Scaling by a power of two changes no digit.
    ranges = np.ptp(columns, axis=0)
    powers = np.frexp(ranges)[1]
    return np.where(ranges, np.ldexp(np.ldexp(columns, -powers).std(axis=0), powers), 1)


def sphere(
    n: int,
    dim: int,
    seed: int,
    test_rows: int = SPHERE_TEST_ROWS,
    profile: Callable[[Array], Array] = np.positive,
) -> Split:
    """Uniform points on the unit sphere with f*(x) = ``profile``(x_d), by default x_d itself."""
    x = _uniform(n, dim, stream(seed, "sphere"))
    test = _lattice(test_rows) if dim == 3 else _uniform(test_rows, dim, stream(seed, "test"))
    return Split(x, profile(x[:, -1]), test, profile(test[:, -1]))


def _uniform(n: int, dim: int, rng: np.random.Generator) -> Array:
    return unit_rows(rng.standard_normal((n, dim)))[0]


def _lattice(n: int) -> Array:
    """The Fibonacci lattice: an equal-weight quadrature rule on the sphere in three dimensions."""
    index = np.arange(n)
    height, angle = 1 - (2 * index + 1) / n, np.pi * (3 - np.sqrt(5)) * index
    radius = np.sqrt(1 - height**2)
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle), height])
