"""What the figure should show."""

import pandas as pd

from benign_overfitting.analysis.series import lines
from benign_overfitting.claims.criteria import Basis, Claim, Outcome, falls, numbers, rises, share

_ROUNDING = 1e-9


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


CLAIMS = [
    Claim(
        "Descent from zero finds the minimum-norm solution",
        "Lecture",
        "converges",
        Basis.EXPERIMENT,
        "the relative distance ends below 1e-6",
        "figure_implicit_bias",
        _minimum_norm,
    ),
    Claim(
        "Logistic descent turns towards the hard-margin SVM",
        "Lecture",
        "the direction converges and the norm grows",
        Basis.EXPERIMENT,
        "over each of the last two decades the angle falls and the norm rises; the angle ends "
        "below 5 degrees",
        "figure_implicit_bias",
        _max_margin,
    ),
]
