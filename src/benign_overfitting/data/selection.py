"""From a user's table to features and a target. Nothing is left out or recoded without a note."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from benign_overfitting.arrays import Array
from benign_overfitting.data.column import Column
from benign_overfitting.data.limits import require_size
from benign_overfitting.data.numbers import Mark
from benign_overfitting.data.table import Table
from benign_overfitting.errors import InputError

_SUMMARY = r"(grand |sub)?(totals?|sum|mean|average):?"
# A feature with this correlation is the target in other units, perhaps rounded.
_COPY = 0.9999


@dataclass(frozen=True, eq=False)
class Selection:
    """``values`` holds the ``features`` in order, and then the ``target``.

    Those in ``categorical`` take a column for each level. ``sha256`` identifies the values.
    """

    values: Array
    features: list[str]
    categorical: list[str]
    target: str
    notes: list[str]
    sha256: str


def select(
    table: Table,
    target: str | None,
    features: list[str] | None = None,
    decimal: Mark | None = None,
    drop_incomplete: bool = False,
    *,
    exclude: list[str] | None = None,
    categorical: list[str] | None = None,
) -> Selection:
    """The named ``features``, or else every column of numbers or few levels that varies.

    ``categorical`` names further columns to one-hot encode. If it is empty, not even a column of
    numbers that is stored as a category counts as one.
    """
    require_size(*table.cells.shape)
    goal = table.find(target, "target")
    excluded = {table.find(name, "excluded") for name in exclude or []}
    nominal = {table.find(name, "categorical") for name in categorical or []}
    if goal in excluded | nominal:
        raise InputError("the target can be neither excluded nor categorical")
    wanted = [table.find(name, "feature") for name in features or []]
    if len({goal, *wanted}) <= len(wanted):
        raise InputError("the features list a column twice, or list the target")
    columns = _columns(table)
    wanted = [at for at in wanted or columns if at not in {goal, *excluded}]
    notes: list[str] = []

    def leave_out(at: int, reason: str) -> None:
        name = columns[at].name
        if at == goal or features is not None:
            raise InputError(f"column {name!r} cannot be used: it {reason}")
        if name or reason != "is empty":
            notes.append(f"left out column {name or at + 1!r}: it {reason}")

    # A column of values such as 1,234 follows the other columns, if those agree.
    shown = {columns[at].mark for at in [*wanted, goal]} - {None}
    shared = shown.pop() if len(shown) == 1 else None
    # Where semicolons part the cells, a point is as likely to group thousands as a comma is.
    doubtful = ".," if table.separator == ";" else ","

    found: dict[int, pd.Series[Any]] = {}
    for at in [*wanted, goal]:
        column = columns[at]
        declared = column.declared and categorical != [] and at != goal
        unfit = table.unfit.get(column.name)
        if not column.filled.any() or (unfit and features is None and at != goal):
            leave_out(at, unfit or "is empty")
        elif not column.name:
            leave_out(at, "has no name")
        elif at in nominal or ((declared or not column.numeric) and column.few_levels):
            found[at] = column.levels
        elif declared or not column.numeric:
            leave_out(at, "holds text with too many levels for a category")
        else:
            found[at] = column.numbers(decimal or column.mark or shared, doubtful)
    counters = [at for at in wanted if at in found and _counts_rows(found[at])]
    if features is None and len(counters) < len(found) - 1:
        for at in counters:
            leave_out(at, "only counts the rows")
            del found[at]

    values = _complete(pd.DataFrame(found), table.names, goal, drop_incomplete, notes)
    for at in [at for at in found if values[at].nunique(dropna=False) == 1]:
        leave_out(at, "is constant")
        del values[at]
    if values.shape[1] < 2:
        raise InputError("; ".join(["no column is left to serve as a feature", *notes]))
    return _encode(values.set_axis([_unique(table.names, at) for at in values], axis=1), notes)


def _columns(table: Table) -> dict[int, Column]:
    """The columns by index, without the rows that are wholly empty."""
    names = dict(enumerate(table.names))
    columns = {at: Column.of(name, table.cells.iloc[:, at]) for at, name in names.items()}
    used: Array = np.any([column.filled for column in columns.values()], axis=0)
    if not used.any():
        raise InputError("the table has a header and no rows")
    last = table.cells.index[used][-1]
    for text in (column.text for column in columns.values()):
        # A word that also stands in another row is a level, as in good, average and poor.
        label = text[text.index == last]
        if label.str.fullmatch(_SUMMARY).any() and text.isin(label).sum() == 1:
            raise InputError(f"row {last} looks like a row of totals, not a sample: remove it")
    if used.all():
        return columns
    return {at: replace(column, typed=column.typed[used]) for at, column in columns.items()}


def _is_category(column: pd.Series[Any]) -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype)


def _counts_rows(column: pd.Series[Any]) -> bool:
    if _is_category(column) or len(column) < 3:
        return False
    return column.iloc[0] in (0, 1) and bool((np.diff(column) == 1).all())


def _unique(names: list[str], at: Any) -> str:
    if names.count(names[at]) > 1:
        raise InputError(f"{names.count(names[at])} columns are named {names[at]!r}: rename one")
    return str(names[at])


def _complete(
    values: pd.DataFrame, names: list[str], goal: int, drop: bool, notes: list[str]
) -> pd.DataFrame:
    """The rows that lack no number and no target. In a category, a gap is one more level."""
    missing = values[[at for at in values if at == goal or not _is_category(values[at])]].isna()
    rows = values.index[missing.any(axis=1)]
    if rows.empty:
        return values
    column = names[int(missing.columns[int(np.argmax(missing.loc[rows[0]]))])]
    first = f"the first is row {rows[0]}, in column {column!r}"
    if not drop or len(rows) == len(values):
        raise InputError(
            f"{len(rows):,} of {len(values):,} rows lack a value; {first}. Fill them in, leave the "
            "column out with --exclude, or drop such rows with --drop-incomplete"
        )
    notes.append(f"left out {len(rows):,} incomplete rows; {first}")
    return values.drop(rows)


def _encode(values: pd.DataFrame, notes: list[str]) -> Selection:
    """One-hot features, and ±1 for a target with two levels."""
    *features, target = map(str, values.columns)
    levels = {n: values[n].nunique(dropna=False) for n in features if _is_category(values[n])}
    width = values.shape[1] + sum(levels.values()) - len(levels)
    require_size(len(values), width, "one-hot encoded, the table")
    y, classes = values[target], sorted(values[target].unique())
    if _is_category(y) and len(classes) > 2:
        raise InputError(
            f"column {target!r} cannot be used: it holds text with {len(classes)} levels, and a "
            "target needs numbers or two levels"
        )
    blocks = [_one_hot(values[name]) if name in levels else values[[name]] for name in features]
    notes += [f"one-hot encoded column {name!r}: {count} levels" for name, count in levels.items()]
    matrix = np.column_stack([*blocks, y == classes[-1] if _is_category(y) else y]).astype(
        float, order="C", copy=False
    )
    digest = hashlib.sha256(matrix.data).hexdigest()
    if len(classes) == 2:
        matrix[:, -1] = np.where(y == classes[1], 1, -1)
        low, high = (repr(level) if _is_category(y) else f"{level:g}" for level in classes)
        notes.append(f"the target {target!r} has two levels: {low} became -1 and {high} became +1")
    owners = [name for name in features for _ in range(levels.get(name, 1))]
    notes += dict.fromkeys(_copies(matrix, owners))
    return Selection(matrix, features, list(levels), target, notes, digest)


def _one_hot(levels: pd.Series[Any]) -> Array:
    codes = levels.cat.codes.to_numpy()
    return np.asarray(codes[:, None] == np.unique(codes))


def _copies(matrix: Array, names: list[str]) -> Iterator[str]:
    for name, column in zip(names, matrix.T, strict=False):
        pair = np.stack([column, matrix[:, -1]])
        if abs(np.corrcoef(pair / np.abs(pair).max(axis=1, keepdims=True))[0, 1]) > _COPY:
            yield f"column {name!r} copies the target, and gives it away: consider --exclude"
