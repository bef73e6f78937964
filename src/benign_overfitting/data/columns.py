"""From a user's table to features and a target. Nothing is left out without a note."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from benign_overfitting.arrays import Array
from benign_overfitting.data import numbers
from benign_overfitting.data.cells import plain, require_size
from benign_overfitting.errors import InputError

# A number dressed up: $5, 12%, (3.0), 4 kg. Such a column is no text to be left out.
_DRESSED = r"[-+($€£¥<>~'=\" ]*\d+([., ]\d{3})*([.,]\d*)?(e[-+]?\d+)?[%$€£¥)\" -]*( [a-zµ°/]{1,4})?"
_SUMMARY = r"(grand |sub)?(totals?|sum|mean|average):?"


@dataclass(frozen=True, eq=False)
class Selection:
    """``values`` has a column for each of ``features`` and then one for ``target``."""

    values: Array
    features: list[str]
    target: str
    notes: list[str]


def select(
    table: pd.DataFrame,
    target: str | None,
    features: list[str] | None,
    decimal: numbers.Mark | None,
    drop_incomplete: bool,
) -> Selection:
    """The named ``features``, or else every column of numbers that varies."""
    require_size(*table.shape)
    names = [" ".join(str(name).split()) for name in table.columns]
    goal = _find(names, target, "target")
    chosen = None if features is None else [_find(names, name, "feature") for name in features]
    if chosen is not None and len({goal, *chosen}) <= len(chosen):
        raise InputError("the features list a column twice, or list the target")

    text = pd.DataFrame({at: numbers.tidy(table.iloc[:, at]) for at in range(len(names))})
    used = (text != "").any(axis=1)
    table, text = table[used], text[used]
    if table.empty:
        raise InputError("the table has a header and no rows")
    if (
        text.iloc[-1].str.fullmatch(_SUMMARY).any()
        and not text.iloc[-1].isin(text.iloc[:-1].stack()).all()
    ):
        raise InputError(
            f"row {text.index[-1]} looks like a row of totals, not a sample: remove it"
        )

    wanted = [at for at in range(len(names)) if at != goal] if chosen is None else chosen
    fits = {at: numbers.readable(text[at]) for at in [*wanted, goal]}
    marks = {at: numbers.evidence(fit) for at, fit in fits.items()}
    # A column of values such as 1,234 follows the other columns, if those agree.
    shown = set(marks.values()) - {None}
    shared = shown.pop() if len(shown) == 1 else None

    # Where semicolons part the cells, a point is as likely to group thousands as a comma is.
    doubtful = ".," if table.attrs.get("separator") == ";" else ","

    columns, notes = {}, []
    for at in fits:
        reason = _unusable(text[at], fits[at]["."] | fits[at][","], names[at])
        if reason is None:
            columns[at] = _numbers(
                table.iloc[:, at], text[at], names[at], decimal or marks[at] or shared, doubtful
            )
        elif at == goal or chosen is not None:
            raise InputError(f"column {names[at]!r} cannot be used: it {reason}")
        elif names[at] or reason != "is empty":
            notes.append(f"left out column {names[at] or at + 1!r}: it {reason}")

    values = _complete(pd.DataFrame(columns), names, drop_incomplete, notes)
    for at in [at for at in columns if values[at].nunique() == 1]:
        if at == goal or chosen is not None:
            raise InputError(f"column {names[at]!r} cannot be used: it is constant")
        notes.append(f"left out column {names[at]!r}: it is constant")
        del values[at]
    kept = [_unique(names, at) for at in columns if at in values]
    if len(kept) < 2:
        raise InputError("; ".join(["no column of numbers is left to serve as a feature", *notes]))
    return Selection(values.to_numpy(float), kept[:-1], kept[-1], notes)


def _find(names: list[str], wanted: str | None, role: str) -> int:
    alike = [at for at, name in enumerate(names) if wanted and plain(name) == plain(wanted)]
    found = [at for at in alike if names[at] == wanted] or alike
    if not found:
        problem = (
            f"there is no {role} column {wanted!r}" if wanted else "name the target (--target)"
        )
        raise InputError(f"{problem}. The columns are: {', '.join(map(repr, filter(None, names)))}")
    if len(found) > 1:
        raise InputError(f"{len(found)} columns are named like the {role} {wanted!r}: rename one")
    return found[0]


def _unique(names: list[str], at: int) -> str:
    if names.count(names[at]) > 1:
        raise InputError(f"{names.count(names[at])} columns are named {names[at]!r}: rename one")
    return names[at]


def _unusable(text: numbers.Text, numeric: "pd.Series[bool]", name: str) -> str | None:
    """Why a column is no column of numbers. One that is at least half numbers counts as one."""
    filled = text != ""
    if not filled.any():
        return "is empty"
    if not name or name.startswith("Unnamed: "):
        return "has no name"
    return "holds text" if (numeric | text.str.fullmatch(_DRESSED))[filled].mean() < 0.5 else None


def _numbers(
    column: "pd.Series[Any]",
    text: numbers.Text,
    name: str,
    mark: numbers.Mark | None,
    doubtful: str,
) -> "pd.Series[float]":
    typed = pd.api.types.is_any_real_numeric_dtype(column)
    values = column.astype(float) if typed else numbers.parse(text, name, mark, doubtful)
    if (huge := values[values.abs() > 1e150]).size:
        raise InputError(
            f"row {huge.index[0]}, column {name!r}: {huge.iloc[0]} is infinite or too large"
        )
    return values


def _complete(values: pd.DataFrame, names: list[str], drop: bool, notes: list[str]) -> pd.DataFrame:
    missing = values.isna()
    rows = values.index[missing.any(axis=1)]
    if rows.empty:
        return values
    column = names[int(values.columns[int(np.argmax(missing.loc[rows[0]]))])]
    first = f"the first is row {rows[0]}, in column {column!r}"
    if not drop or len(rows) == len(values):
        raise InputError(
            f"{len(rows):,} of {len(values):,} rows lack a value; {first}. Fill them in, leave the "
            "column out with --features, or drop such rows with --drop-incomplete"
        )
    notes.append(f"left out {len(rows):,} incomplete rows; {first}")
    return values.drop(rows)
