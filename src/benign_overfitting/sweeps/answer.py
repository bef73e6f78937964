"""What a sweep shows: a row for each run, and the sentences that docs/own-data.md defines."""

from typing import Any

import numpy as np
import pandas as pd

from benign_overfitting.analysis.crossings import complexity, find_crossing, find_trough
from benign_overfitting.data.split import Split
from benign_overfitting.sweeps.options import Options

# A change of the best test risk counts from this share.
_HELPS = 0.03
# The noise is fitted once the training risk is below this share of what the best model misses.
_FITTED = 0.25
# Fitting it is benign if it adds less than this share to what the best model misses.
_BENIGN = 0.1


def linear_risk(data: Split) -> float:
    """The test risk of least squares with an intercept."""
    data = data.with_bias()
    weights = np.linalg.lstsq(data.x_train, data.y_train)[0]
    return float(np.mean((data.x_test @ weights - data.y_test) ** 2))


def run_row(curves: pd.DataFrame, data: Split) -> dict[str, Any]:
    """One run's best point and its end, beside the simplest models on the same samples."""
    best, end = find_trough(curves), curves.iloc[int(np.argmax(complexity(curves)))]
    return {
        "best_test_risk": best.test_risk,
        "best_at": best.iteration,
        "train_risk_there": best.train_risk,
        "end_train_risk": end["train_risk"],
        "end_test_risk": end["test_risk"],
        "linear_risk": linear_risk(data),
        "zero_risk": float(np.mean(data.y_test**2)),
        "end_error_rate": end.get("error_rate", np.nan),
        "status": find_crossing(curves).status,
    }


def medians(summary: pd.DataFrame) -> pd.DataFrame:
    """A row for each noise level and n."""
    keys = [key for key in ("noise", "n") if key in summary]
    shown = summary.drop(columns=["seed", "draw", "zero_risk", "status"], errors="ignore")
    return shown.groupby(keys).median().reset_index()


def sentences(summary: pd.DataFrame, options: Options) -> list[str]:
    """The answer for each noise level."""
    lines = []
    for noise in options.noise:
        runs = summary[summary["noise"] == noise] if "noise" in summary else summary
        runs = runs.assign(run=runs.groupby("n").cumcount())
        found = [_more_data(runs), _fitting_noise(runs, noise, options), *_crossings(runs, options)]
        lines += [f"With noise {noise:g}: " * (len(options.noise) > 1) + line for line in found]
    if options.draws == 1:
        lines.append("This rests on one split. Pass --draws 3 to see whether it repeats.")
    return lines


def _more_data(runs: pd.DataFrame) -> str:
    best = runs.pivot_table(index="run", columns="n", values="best_test_risk")
    if best.shape[1] < 2:
        return "One sample size cannot tell whether more data helps."
    small, large = best.columns[[0, -1]]
    gains, (before, after) = 1 - best[large] / best[small], best[[small, large]].median()
    change = (
        f"from n = {small:,} to {large:,} the best test risk goes from {before:.3g} to {after:.3g}"
    )
    if (gains > _HELPS).all():
        return f"More data helps: {change}."
    if (gains <= _HELPS).all():
        return f"More data does not help: {change}."
    return f"The data cannot tell whether more data helps: {change}, but not alike in every draw."


def _fitting_noise(runs: pd.DataFrame, noise: float, options: Options) -> str:
    missed = runs["best_test_risk"] + noise**2
    fitted = (runs["end_train_risk"] < _FITTED * missed).groupby(runs["n"]).all()
    if not fitted.any():
        advice = "a smaller n" if options.model == "krr" else "--model krr, or a smaller n"
        return (
            f"The data cannot tell what fitting the noise costs: no n has fitted it. Try {advice}."
        )
    n = fitted.index[fitted].max()
    at = runs["n"] == n
    best, end = runs.loc[at, "best_test_risk"], runs.loc[at, "end_test_risk"]
    worse_than_nothing = end > np.maximum(runs.loc[at, "zero_risk"], best + missed[at])
    kinds = set(
        np.select(
            [end - best < _BENIGN * missed[at], worse_than_nothing],
            ["benign", "catastrophic"],
            "tempered",
        )
    )
    change = f"at n = {n:,} the test risk goes from {best.median():.3g} to {end.median():.3g}"
    if len(kinds) > 1:
        change += f", and the draws are {' or '.join(sorted(kinds))}"
        return f"The data cannot tell what fitting the noise costs: {change}."
    return f"Fitting the noise is {kinds.pop()}: {change}."


def _crossings(runs: pd.DataFrame, options: Options) -> list[str]:
    more = "a smaller n" if options.model == "krr" else "a greater --max-iterations"
    advice = {
        "from_start": "the test risk is the higher one from the start. A greater --noise lifts "
        "the training risk above it",
        "never": f"the test risk is still the lower one at the end. Try {more}, or less --noise",
    }
    counts = runs["status"].value_counts()
    return [
        f"There is no crossing in {counts[status]} of {len(runs)} runs: {text}."
        for status, text in advice.items()
        if status in counts
    ]
