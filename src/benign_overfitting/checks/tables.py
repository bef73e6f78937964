"""The first half of the figure diff: a rebuilt table against its reference.

docs/figure-diff.md gives the measurements behind the tolerances.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from benign_overfitting.analysis.crossings import find_crossing
from benign_overfitting.arrays import Array
from benign_overfitting.studies import find_studies

# Each tolerance is (relative, absolute).
RISK = (0.01, 2e-5)
CROSSING_ITERATION = (0.02, 0.0)
# Rounding can move a flat trough far, and its training risk with it. So these columns are compared
# by their medians over the draws, which may still move to the next checkpoint.
BY_MEDIAN = {"trough_iteration": (0.35, 0.0), "trough_train_risk": (0.1, 2e-5)}
# Differences of two risks' logarithms.
LOG_RISK = (0.0, 0.01)
# The standard deviation of the crossing's iteration, over seeds.
SPREAD = (0.25, 0.0)
# A share of wrong signs moves in whole samples.
ERROR_RATE = (0.0, 0.01)
# The ledger's values and the ends of their intervals.
LEDGER = (0.05, 0.02)
# Everything else is linear algebra.
EXACT = (0.002, 1e-9)


def key_columns(figure: str, table: pd.DataFrame) -> list[str]:
    """The columns that tell a table's rows apart. The last one runs along a curve."""
    if study := find_studies().get(figure):
        return list(study.key_columns)
    along = [] if "status" in table else ["gamma", "iteration"]
    known = [
        name
        for name in ("experiment", "data", "noise", "n", "seed", "draw", *along)
        if name in table
    ]
    return known or [str(table.columns[0])]


def _tolerance(column: str) -> tuple[float, float]:
    for columns, tolerance in {
        ("iteration", "counted_iteration"): CROSSING_ITERATION,
        ("train_rise", "deepest_dip", "second_dip"): LOG_RISK,
        ("train_error", "test_error"): ERROR_RATE,
        ("value", "low", "high"): LEDGER,
        ("ratio",): RISK,
    }.items():
        if column in columns:
            return tolerance
    return BY_MEDIAN.get(column, RISK if column.endswith("risk") else EXACT)


def _close(now: ArrayLike, was: ArrayLike, tolerance: tuple[float, float]) -> Array:
    return np.asarray(np.isclose(now, was, *tolerance, equal_nan=True))


def _text(value: object) -> str:
    return f"{value:.7g}" if isinstance(value, float) else str(value)


def _curves(table: pd.DataFrame, keys: Sequence[str]) -> dict[str, pd.DataFrame]:
    """Each curve in the table's own order, indexed by the text of its last key."""
    *names, along = keys
    texts = table[list(keys)].map(_text)
    labels = [", ".join(f"{n} = {row[n]}" for n in names) for row in texts.to_dict("records")]
    curves = table.set_axis(texts[along].to_numpy()).groupby(np.array(labels), sort=False)
    return {f"curve {label}" if label else "the table": curve for label, curve in curves}


def differences(built: pd.DataFrame, reference: pd.DataFrame, keys: Sequence[str]) -> Iterator[str]:
    """A line for each curve that is missing, new, out of order or moved."""
    if list(built) != list(reference):
        yield f"its columns changed from {list(reference)} to {list(built)}"
        return
    new, old = _curves(built, keys), _curves(reference, keys)
    yield from (f"{label} is missing" for label in old if label not in new)
    yield from (f"{label} is new" for label in new if label not in old)
    shared = [label for label in old if label in new]
    if shared != [label for label in new if label in old]:
        yield "its curves are in another order, which changes their colours"
    for label in shared:
        yield from (label + change for change in _changes(new[label], old[label], keys))


def _changes(now: pd.DataFrame, was: pd.DataFrame, keys: Sequence[str]) -> Iterator[str]:
    along = keys[-1]
    risk_curves = {"train_risk", "test_risk"} <= set(was)
    landmarks = list(_crossing_changes(now, was)) if risk_curves else []
    if risk_curves and along == "iteration" and _parted_at_a_confirmation(now, was):
        now, was = now.iloc[: len(was)], was.iloc[: len(now)]
    if list(now.index) != list(was.index):
        yield _other_points(now, was, along)
        # The points that both have may have changed as well.
        now, was = (rows[~rows.index.duplicated()] for rows in (now, was))
        shared = was.index.intersection(now.index)
        now, was = now.loc[shared], was.loc[shared]
    for column in was.columns.difference(list(keys), sort=False):
        yield from (f": {column} {change}" for change in _moves(now[column], was[column], along))
    yield from landmarks
    if along in ("seed", "draw") and "iteration" in was:
        spreads = now["iteration"].std(), was["iteration"].std()
        if not _close(*spreads, SPREAD):
            yield ": the spread of the iteration changed from {1:.4g} to {0:.4g}".format(*spreads)


def _other_points(now: pd.DataFrame, was: pd.DataFrame, along: str) -> str:
    if sorted(now.index) == sorted(was.index):
        return " has its rows in another order"
    lost, added = was.index.difference(now.index), now.index.difference(was.index)
    examples = f"{along} {[*lost][:3]} lost, {[*added][:3]} new"
    return f" has {len(now)} points for {len(was)}: {examples}"


def _crossing_changes(now: pd.DataFrame, was: pd.DataFrame) -> Iterator[str]:
    """Risks meet at a shallow angle, so shifts within their tolerance can move the ★ far."""
    new, old = find_crossing(now), find_crossing(was)
    if new.status != old.status:
        yield f": the crossing's status changed from {old.status} to {new.status}"
    elif not _close(new.iteration, old.iteration, CROSSING_ITERATION):
        yield f": the crossing moved from {old.iteration:,.6g} to {new.iteration:,.6g}"


def _parted_at_a_confirmation(one: pd.DataFrame, other: pd.DataFrame) -> bool:
    """Whether one run ended on a confirmed crossing, where the other's was not quite confirmed."""
    short, long = sorted((one, other), key=len)
    statuses = [find_crossing(run).status for run in (short, long.iloc[: len(short)])]
    return len(short) < len(long) and statuses == ["crossed", "unconfirmed"]


def _moves(now: pd.Series[float], was: pd.Series[float], along: str) -> Iterator[str]:
    """Each change of a text, such as a verdict, or the largest change of a number."""
    if not all(pd.api.types.is_numeric_dtype(column) for column in (now, was)):
        for at, new, old in zip(was.index, now, was, strict=True):
            if str(new) != str(old):
                yield f"changed from {old!r} to {new!r} at {along} = {at}"
        return
    relative, absolute = tolerance = _tolerance(str(was.name))
    if was.name in BY_MEDIAN:
        now, was = (pd.Series({"the median": column.median()}) for column in (now, was))
    moved = ~_close(now, was, tolerance)
    if not moved.any():
        return
    shares = (now[moved] - was[moved]) / was[moved].abs()
    worst = int(np.argmax(shares.abs().fillna(math.inf)))
    yield (
        f"moved by {shares.iloc[worst]:+.1%} at {along} = {shares.index[worst]} "
        f"({was[moved].iloc[worst]:.6g} → {now[moved].iloc[worst]:.6g}); {moved.sum()} of "
        f"{len(was)} points are past {relative:.1%} + {absolute:g}"
    )
