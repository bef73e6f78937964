"""A figure's table: its cells one below the other, or their crossings."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from benign_overfitting.analysis.summaries import landmarks, stack
from benign_overfitting.files import csv_text, write_text


def run(
    inputs: Sequence[Path], outputs: Sequence[Path], labels: list[dict[str, Any]], crossings: bool
) -> None:
    table = stack(zip(labels, map(pd.read_csv, inputs), strict=True))
    if crossings:
        table = landmarks(table, ["n", "seed"])[["n", "seed", "iteration", "risk", "status"]]
    write_text(outputs[0], csv_text(table))
