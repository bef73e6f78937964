"""An experiment repeated over draws: a row for each run, and median curves."""

import numpy as np
import pandas as pd
lazy from scipy.signal import find_peaks

from benign_overfitting.analysis.crossings import complexity, find_crossing, find_trough

RISKS = ("train_risk", "test_risk")
# A dip counts up to this depth, so that it does not depend on how long a run went on.
_DEEPEST_DIP = 0.1


def median_curves(table: pd.DataFrame) -> pd.DataFrame:
    """Each risk's median over ``draw``, with its 10th (``low_``) and 90th (``high_``) percentile.

    A curve goes as far as all of its draws do.
    """
    keys = [name for name in table if name not in ("draw", *RISKS)]
    draws = table.groupby(keys[:-1], sort=False)["draw"].transform("nunique")
    complete = table.groupby(keys, sort=False)["draw"].transform("size") == draws
    points = table[complete].groupby(keys, sort=False)[list(RISKS)]
    bands = [points.quantile(q).add_prefix(name) for name, q in (("low_", 0.1), ("high_", 0.9))]
    return pd.concat([points.median(), *bands], axis=1).reset_index()


def run_summaries(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each run in a table of curves, with all that the claims ask about it."""
    keys = ["experiment", "draw", "noise", "n"]
    ends = table.groupby(keys)["iteration"].max().groupby("experiment").min()
    rows = [
        dict(zip(keys, labels, strict=True)) | _summary(run, ends[run["experiment"].iloc[0]])
        for labels, run in table.groupby(keys, sort=False)
    ]
    return pd.DataFrame(rows)


def _summary(run: pd.DataFrame, shared_end: int) -> dict[str, object]:
    crossing, trough = find_crossing(run), find_trough(run)
    # By the paper's definition the ★ of a run that is above from the start is at the start. One
    # that never crosses has its ★ after the end, and the end stands for it.
    edge = run[complexity(run) > 0].iloc[0 if crossing.status == "from_start" else -1]
    missing = np.isnan(crossing.iteration)
    end = run[run["iteration"] == shared_end].iloc[0]
    dips = find_peaks(-np.log(run["test_risk"].to_numpy()), prominence=0)[1]["prominences"]
    deepest, second = np.minimum(sorted([*dips, 0, 0], reverse=True)[:2], _DEEPEST_DIP)
    return {
        "iteration": crossing.iteration,
        "risk": crossing.risk,
        "status": crossing.status,
        "counted_iteration": edge["iteration"] if missing else crossing.iteration,
        "counted_risk": edge[list(RISKS)].max() if missing else crossing.risk,
        "trough_iteration": trough.iteration,
        "trough_train_risk": trough.train_risk,
        "trough_test_risk": trough.test_risk,
        "end_train_risk": end["train_risk"],
        "end_test_risk": end["test_risk"],
        "train_rise": max(0, np.diff(np.log(run["train_risk"])).max()),
        "deepest_dip": deepest,
        "second_dip": second,
    }
