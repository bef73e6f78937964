"""What the figure should show."""

import numpy as np
import pandas as pd

from benign_overfitting.claims.criteria import Claim, Outcome, estimate_within
from benign_overfitting.claims.estimates import Estimate


def _peak(table: pd.DataFrame) -> Outcome:
    """The interval comes from the standard errors of the simulated means."""
    runs = table[table["n"] == table["n"].max()].set_index("dim")
    n, risk = runs["n"].iloc[0], runs["simulated"]
    # Nearer than this to the peak the risk has no variance, so an error says nothing there.
    first, high, last = 1, (n - 6) // 2 * 2, risk.index.max()
    if high <= 2:  # no dimension lies between it and the first
        return Outcome("untestable")
    dip = risk[risk.index < n].idxmin()
    after = min(last, -(-(n + 6) // 2) * 2)
    steps = [(first, dip), (high, dip), (after, last)]
    errors, draws = runs["standard_error"], runs["draws"].iloc[0]
    gaps = [Estimate.around(risk[a] - risk[b], np.hypot(*errors[[a, b]]), draws) for a, b in steps]
    # The least gap need not be the least certain, so each end of the interval is a least one too.
    mean, lower, upper = np.min([(gap.mean, gap.low, gap.high) for gap in gaps], axis=0)
    return estimate_within(Estimate(mean, lower, upper, draws), low=0)


CLAIMS = [
    Claim(
        "Least squares shows double descent",
        "Lecture",
        "the least of the first fall, the rise towards d = n, and the second fall, at the "
        "largest n",
        "above 0",
        "The excess risk falls, peaks near d = n, and falls again.",
        "One of the three stretches is missing.",
        "figure_double_descent",
        _peak,
        "Lecture",
    )
]
