"""The lecture's claims, and the one about width."""

import numpy as np
import pandas as pd

from benign_overfitting.analysis.series import lines
from benign_overfitting.analysis.summaries import departures
from benign_overfitting.claims.criteria import Basis, Claim, Outcome, falls, numbers, rises, share

_ROUNDING = 1e-9


def _wider_stays_longer(table: pd.DataFrame) -> Outcome:
    leaves = departures(table)
    steps = zip(leaves, leaves.iloc[1:], strict=False)
    text = f"leaves at iteration {numbers(leaves.replace(np.inf, np.nan))}"
    return Outcome(text, share(late > early or late == np.inf for early, late in steps))


def _double_descent(table: pd.DataFrame) -> Outcome:
    peaks = table.loc[table.groupby("n")["simulated"].idxmax()]
    # Nearer the peak the risk has no variance, so a standard error says nothing there.
    calm = table[(table["dim"] - table["n"]).abs() > 4]
    agree = (calm["simulated"] - calm["closed_form"]).abs() <= 4 * calm["standard_error"]
    text = f"peaks at {numbers(peaks['dim'], ', ')}; {agree.sum()} of {len(agree)} points agree"
    return Outcome(text, share([*(peaks["dim"] == peaks["n"]), agree.mean() >= 0.99]))


def _minimum_norm(table: pd.DataFrame) -> Outcome:
    distance = lines(table, "least squares")["the minimum-norm solution"].iloc[-1]
    text = f"distance below {numbers(max(distance, _ROUNDING))}"
    return Outcome(text, share([distance < 1e-6]))


def _max_margin(table: pd.DataFrame) -> Outcome:
    angle, norm = lines(table, "direction")["angle"], lines(table, "norm")["norm"]
    at = [angle.index[angle.index <= angle.index.max() / step].max() for step in (100, 10, 1)]
    angles, norms = angle.reindex(at), norm.reindex(at)
    text = f"angle {numbers(angles)} degrees; norm {numbers(norms)}"
    return Outcome(text, share([*falls(angles), *rises(norms), angles.iloc[-1] < 5]))


def _random_labels(table: pd.DataFrame) -> Outcome:
    last = table.groupby("labels").last()
    train, test = last["train_error"], last["test_error"]
    true, shuffled = test["true labels"], test["shuffled labels"]
    text = f"training error {train.max():.2f}; test error {true:.2f} true, {shuffled:.2f} shuffled"
    return Outcome(text, share([train.max() == 0, true < 0.15, abs(shuffled - 0.5) < 0.05]))


def _sgd(table: pd.DataFrame) -> Outcome:
    gaps = lines(table, "gap")
    shrink = {
        name: gap.iloc[-1] / gap[gap.index <= max(1, gap.index.max() / 10)].iloc[-1]
        for name, gap in gaps.items() if name != "full batch"
    }  # fmt: skip
    text = "; ".join(f"{name}: × {numbers(factor)}" for name, factor in shrink.items())
    return Outcome(
        text, share((f > 0.5) == (name == "constant step") for name, f in shrink.items())
    )


CLAIMS = [
    Claim("Wide networks follow their kernel", "Section 4", "the NTK regime", Basis.EXPERIMENT,
          "each wider network stays within 10% of the kernel's training risk for longer",
          "figure_width", _wider_stays_longer),
    Claim("Least squares shows double descent", "Lecture", "a peak at d = n", Basis.EXPERIMENT,
          "each peak is at d = n, and away from it 99% of points are within 4 standard errors of "
          "the closed form", "figure_double_descent", _double_descent),
    Claim("Descent from zero finds the minimum-norm solution", "Lecture", "converges",
          Basis.EXPERIMENT, "the relative distance ends below 1e-6", "figure_implicit_bias",
          _minimum_norm),
    Claim("Logistic descent turns towards the hard-margin SVM", "Lecture",
          "the direction converges and the norm grows", Basis.EXPERIMENT,
          "over each of the last two decades the angle falls and the norm rises; the angle ends "
          "below 5 degrees", "figure_implicit_bias", _max_margin),
    Claim("A network that memorises shuffled labels generalises on true ones", "Lecture", "both",
          Basis.EXPERIMENT, "no training errors; a test error below 0.15 on true labels and within "
          "0.05 of chance on shuffled ones", "figure_random_labels", _random_labels),
    Claim("SGD needs a decreasing step or averaging", "Lecture", "a constant step stalls",
          Basis.EXPERIMENT, "over the last decade the gap halves with either remedy, and not "
          "without",
          "figure_sgd", _sgd),
]  # fmt: skip
