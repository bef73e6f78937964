"""What the figure should show."""

import pandas as pd

from benign_overfitting.claims.criteria import Claim, within


def _last(table: pd.DataFrame, labels: str, column: str) -> pd.Series[float]:
    return table[table["labels"] == labels].groupby("draw")[column].last()


CLAIMS = [
    Claim(
        "A network memorises shuffled labels",
        "Lecture",
        "share of the shuffled training labels that it gets wrong",
        "below 0.01",
        "It fits labels that have no pattern.",
        "It cannot fit them.",
        "figure_random_labels",
        lambda table: within(_last(table, "shuffled labels", "train_error"), high=0.01),
        "Lecture",
    ),
    Claim(
        "The same network generalises on true labels",
        "Lecture",
        "share of the true test labels that it gets wrong",
        "below 0.15",
        "It is far better than chance on new points.",
        "It does poorly on new points.",
        "figure_random_labels",
        lambda table: within(_last(table, "true labels", "test_error"), high=0.15),
        "Lecture",
    ),
]
