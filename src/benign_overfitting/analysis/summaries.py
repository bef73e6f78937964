"""Many runs boiled down to a row each, or to a row for each n."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from benign_overfitting.analysis.crossings import STATUSES, find_crossing, find_trough


def stack(runs: Iterable[tuple[Mapping[str, Any], pd.DataFrame]]) -> pd.DataFrame:
    """Tables one below the other, each behind columns that repeat its labels."""
    parts = [pd.DataFrame(dict(labels), index=run.index).join(run) for labels, run in runs]
    return pd.concat(parts, ignore_index=True)


def least_larger_risk(curves: pd.DataFrame) -> float:
    """min over time of max(empirical, excess): the least ε that meets Definition 1 in this run."""
    at_checkpoints = curves[["train_risk", "test_risk"]].max(axis=1).min()
    return float(np.fmin(at_checkpoints, find_crossing(curves).risk))


def landmark(curves: pd.DataFrame) -> dict[str, object]:
    """One run's crossing and trough as a table row."""
    crossing, trough = find_crossing(curves), find_trough(curves)
    return {
        "iteration": crossing.iteration,
        "risk": crossing.risk,
        "status": crossing.status,
        "trough_iteration": trough.iteration,
        "trough_train_risk": trough.train_risk,
        "trough_test_risk": trough.test_risk,
    }


def landmarks(table: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """A :func:`landmark` row for each run in ``table``; the columns ``by`` tell runs apart."""
    runs = table.groupby(by, sort=False)
    return pd.DataFrame([dict(zip(by, key, strict=True)) | landmark(run) for key, run in runs])


def summarise(crossings: pd.DataFrame) -> pd.DataFrame:
    """For each n: mean and standard deviation over confirmed crossings, and a count per status."""
    confirmed = crossings[crossings["status"] == "crossed"].groupby("n")
    means = confirmed.agg(
        iteration=("iteration", "mean"), iteration_sd=("iteration", "std"), risk=("risk", "mean")
    )
    counts = pd.crosstab(crossings["n"], crossings["status"])
    return counts.reindex(columns=STATUSES, fill_value=0).join(means).reset_index()
