"""What the figure should show."""

import pandas as pd

from benign_overfitting.claims.criteria import Basis, Claim, Outcome, numbers, share


def _double_descent(table: pd.DataFrame) -> Outcome:
    peaks = table.loc[table.groupby("n")["simulated"].idxmax()]
    # Nearer the peak the risk has no variance, so a standard error says nothing there.
    calm = table[(table["dim"] - table["n"]).abs() > 4]
    agree = (calm["simulated"] - calm["closed_form"]).abs() <= 4 * calm["standard_error"]
    text = f"peaks at {numbers(peaks['dim'], ', ')}; {agree.sum()} of {len(agree)} points agree"
    return Outcome(text, share([*(peaks["dim"] == peaks["n"]), agree.mean() >= 0.99]))


CLAIMS = [
    Claim(
        "Least squares shows double descent",
        "Lecture",
        "a peak at d = n",
        Basis.EXPERIMENT,
        "each peak is at d = n, and away from it 99% of points are within 4 standard errors of "
        "the closed form",
        "figure_double_descent",
        _double_descent,
    ),
]
