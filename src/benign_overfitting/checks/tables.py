"""Layer one of the figure diff: a rebuilt table against its reference."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from benign_overfitting.analysis.crossings import find_crossing

# Each of two builds is within 0.5% + 1e-5 of step-by-step descent.
RISK = (0.01, 2e-5)
# Risk curves cross at a shallow angle, so a risk's error moves the crossing's iteration far more.
LANDMARK_ITERATION = (0.15, 0.0)
# A share of wrong signs moves in whole samples.
ERROR_RATE = (0.0, 0.01)
# The ledger also quotes small gaps and flat troughs, which a risk's error moves much more.
QUOTED = 0.5
# Everything else is exact linear algebra.
EXACT = (0.002, 1e-9)

_NAMES = ("data", "regime", "variant", "model", "labels", "panel", "series", "noise", "width")
_AXES = ("dim", "n", "seed", "gamma", "x", "iteration")
_NUMBER = re.compile(r"\d[\d,]*\.?\d*(?:e[-+]?\d+)?")


def _tolerance(column: str) -> tuple[float, float]:
    """(relative, absolute)."""
    if column.endswith("risk"):
        return RISK
    if column.endswith("iteration"):
        return LANDMARK_ITERATION
    return ERROR_RATE if column in ("train_error", "test_error") else EXACT


def _keys(table: pd.DataFrame) -> tuple[list[str], str]:
    """The columns that name a curve, and the one that runs along it."""
    measured = {"iteration"} if "status" in table else set()
    keys = [column for column in (*_NAMES, *_AXES) if column in table and column not in measured]
    if not keys:
        return [], str(table.columns[0])
    along = "dim" if "simulated" in table else keys[-1]
    return [key for key in keys if key != along], along


def _curves(table: pd.DataFrame, names: list[str], along: str) -> dict[str, pd.DataFrame]:
    def text(value: object) -> str:
        return f"{value:.7g}" if isinstance(value, float) else str(value)

    cells = table[[*names, along]].map(text)
    labels = [", ".join(f"{n} = {row[n]}" for n in names) for row in cells.to_dict("records")]
    rows = table.drop(columns=[*names, along]).set_axis(cells[along])
    return {str(label) or "the table": curve for label, curve in rows.groupby(np.array(labels))}


def _parted_at_a_confirmation(one: pd.DataFrame, other: pd.DataFrame) -> bool:
    """Whether one run ended on a confirmed crossing, where the other's was not quite confirmed."""
    if len(one) == len(other) or not {"train_risk", "test_risk"} <= set(one):
        return False
    short, long = sorted((one, other), key=len)
    runs = (run.assign(iteration=run.index.astype(float)) for run in (short, long[: len(short)]))
    return [find_crossing(run).status for run in runs] == ["crossed", "unconfirmed"]


def differences(built: pd.DataFrame, reference: pd.DataFrame) -> Iterator[str]:
    """A line for each curve that is missing, new or moved, with the size of the change."""
    if list(built) != list(reference):
        yield f"its columns changed from {list(reference)} to {list(built)}"
        return
    names, along = _keys(reference)
    new, old = _curves(built, names, along), _curves(reference, names, along)
    yield from (f"curve {label} is missing" for label in old if label not in new)
    yield from (f"curve {label} is new" for label in new if label not in old)
    for label in (label for label in old if label in new):
        now, was = new[label], old[label]
        if along == "iteration" and _parted_at_a_confirmation(now, was):
            now, was = now.iloc[: len(was)], was.iloc[: len(now)]
        if sorted(now.index) != sorted(was.index):
            lost, added = was.index.difference(now.index), now.index.difference(was.index)
            points = (
                f"{len(now)} points for {len(was)}: {along} {[*lost][:3]} lost, {[*added][:3]} new"
            )
            yield f"curve {label} has {points}"
            continue
        now, was = now.sort_index(kind="stable"), was.sort_index(kind="stable")
        for column in was:
            if change := _change(now[column], was[column], along):
                yield f"curve {label}: {column} {change}"


def _change(now: "pd.Series[float]", was: "pd.Series[float]", along: str) -> str | None:
    if not all(pd.api.types.is_numeric_dtype(column) for column in (now, was)):
        same = _same_words if was.name == "measured" else str.__eq__
        for at, new, old in zip(was.index, now, was, strict=True):
            if not same(str(new), str(old)):
                return f"changed from {old!r} to {new!r} at {along} = {at}"
        return None
    relative, absolute = _tolerance(str(was.name))
    moved = ~np.isclose(now, was, rtol=relative, atol=absolute, equal_nan=True)
    if not moved.any():
        return None
    shares = (now[moved] - was[moved]) / was[moved].abs()
    worst = int(np.argmax(shares.abs().fillna(np.inf)))
    return (
        f"moved by {shares.iloc[worst]:+.1%} at {along} = {shares.index[worst]} "
        f"({was[moved].iloc[worst]:.6g} → {now[moved].iloc[worst]:.6g}); {moved.sum()} of "
        f"{len(was)} points are past {relative:.1%} + {absolute:g}"
    )


def _same_words(now: str, was: str) -> bool:
    """The ledger's prose may round differently. The tables that it quotes are held more tightly."""
    new, old = ([float(n.replace(",", "")) for n in _NUMBER.findall(text)] for text in (now, was))
    same_text = _NUMBER.sub("#", now) == _NUMBER.sub("#", was)
    return same_text and bool(np.allclose(new, old, rtol=QUOTED, atol=1e-9))
