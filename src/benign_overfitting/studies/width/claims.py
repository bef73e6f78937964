"""What the figure should show."""

import numpy as np
import pandas as pd

from benign_overfitting.analysis.summaries import departures
from benign_overfitting.claims.criteria import Basis, Claim, Outcome, numbers, share


def _wider_stays_longer(table: pd.DataFrame) -> Outcome:
    leaves = departures(table)
    steps = zip(leaves, leaves.iloc[1:], strict=False)
    text = f"leaves at iteration {numbers(leaves.replace(np.inf, np.nan))}"
    return Outcome(text, share(late > early or late == np.inf for early, late in steps))


CLAIMS = [
    Claim(
        "Wide networks follow their kernel",
        "Section 4",
        "the NTK regime",
        Basis.EXPERIMENT,
        "each wider network stays within 10% of the kernel's training risk for longer",
        "figure_width",
        _wider_stays_longer,
    ),
]
