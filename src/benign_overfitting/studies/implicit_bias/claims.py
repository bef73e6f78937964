"""What the figure should show."""

import numpy as np
import pandas as pd

from benign_overfitting.analysis.series import lines
from benign_overfitting.claims.criteria import Claim, Outcome, falls, within
from benign_overfitting.claims.estimates import slopes


def _minimum_norm(table: pd.DataFrame) -> Outcome:
    draws = (lines(rows, "least squares") for _, rows in table.groupby("draw"))
    ends = [draw["the minimum-norm solution"].iloc[-1] for draw in draws]
    return within(np.round(ends, 9), high=1e-6)


def _max_margin(table: pd.DataFrame) -> Outcome:
    late = table[(table["panel"] == "direction") & (table["x"] >= table["x"].max() / 100)]
    return falls(slopes(late, "y", x="x"))


CLAIMS = [
    Claim(
        "Descent from zero finds the minimum-norm solution",
        "Lecture",
        "relative distance to it at the end, to nine places",
        "below 1e-6",
        "Descent ends at the shortest exact solution.",
        "Descent ends elsewhere.",
        "figure_implicit_bias",
        _minimum_norm,
        "Lecture",
    ),
    Claim(
        "Logistic descent turns towards the hard-margin SVM",
        "Lecture",
        "slope of the angle to it against the iteration, over the last two decades",
        "below −0.01",
        "The angle goes on shrinking.",
        "The angle stops shrinking.",
        "figure_implicit_bias",
        _max_margin,
        "Lecture",
    ),
]
