"""What the figure should show."""

import pandas as pd

from benign_overfitting.analysis.series import lines
from benign_overfitting.claims.criteria import Basis, Claim, Outcome, numbers, share


def _sgd(table: pd.DataFrame) -> Outcome:
    gaps = lines(table, "gap")
    shrink = {
        name: gap.iloc[-1] / gap[gap.index <= max(1, gap.index.max() / 10)].iloc[-1]
        for name, gap in gaps.items()
        if name != "full batch"
    }
    text = "; ".join(f"{name}: × {numbers(factor)}" for name, factor in shrink.items())
    return Outcome(
        text, share((f > 0.5) == (name == "constant step") for name, f in shrink.items())
    )


CLAIMS = [
    Claim(
        "SGD needs a decreasing step or averaging",
        "Lecture",
        "a constant step stalls",
        Basis.EXPERIMENT,
        "over the last decade the gap halves with either remedy, and not without",
        "figure_sgd",
        _sgd,
    ),
]
