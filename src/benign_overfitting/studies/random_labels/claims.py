"""What the figure should show."""

import pandas as pd

from benign_overfitting.claims.criteria import Basis, Claim, Outcome, share


def _random_labels(table: pd.DataFrame) -> Outcome:
    last = table.groupby("labels").last()
    train, test = last["train_error"], last["test_error"]
    true, shuffled = test["true labels"], test["shuffled labels"]
    text = f"training error {train.max():.2f}; test error {true:.2f} true, {shuffled:.2f} shuffled"
    return Outcome(text, share([train.max() == 0, true < 0.15, abs(shuffled - 0.5) < 0.05]))


CLAIMS = [
    Claim(
        "A network that memorises shuffled labels generalises on true ones",
        "Lecture",
        "both",
        Basis.EXPERIMENT,
        "no training errors; a test error below 0.15 on true labels and within "
        "0.05 of chance on shuffled ones",
        "figure_random_labels",
        _random_labels,
    ),
]
