"""What the figure should show."""

import pandas as pd

from benign_overfitting.analysis.series import lines
from benign_overfitting.claims.criteria import Claim, within


def _shrinking(table: pd.DataFrame, *names: str) -> list[float]:
    """For each draw, the most that is left of a method's gap after the last decade of training."""

    def left(gap: pd.Series[float]) -> float:
        return float(gap.iloc[-1] / gap[gap.index <= max(1, gap.index.max() / 10)].iloc[-1])

    draws = (lines(rows, "gap") for _, rows in table.groupby("draw"))
    return [max(left(gaps[name]) for name in names) for gaps in draws]


_QUANTITY = "share of the gap to the least loss that outlasts the last decade"
_REMEDIES = "Robbins–Monro step", "constant step, averaged"

CLAIMS = [
    Claim(
        "SGD with a constant step stalls",
        "Lecture",
        _QUANTITY,
        "above 0.5",
        "It stalls at a floor of noise.",
        "It goes on converging.",
        "figure_sgd",
        lambda table: within(_shrinking(table, "constant step"), low=0.5),
        "Lecture",
    ),
    Claim(
        "SGD converges with a decreasing step or with averaging",
        "Lecture",
        _QUANTITY,
        "below 0.5",
        "Both remedies work.",
        "One of the remedies stalls too.",
        "figure_sgd",
        lambda table: within(_shrinking(table, *_REMEDIES), high=0.5),
        "Lecture",
    ),
]
