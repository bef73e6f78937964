"""The ledger of claims, as a table and as a page."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from benign_overfitting.claims.ledger import judge, markdown
from benign_overfitting.files import csv_text, write_text


def run(inputs: Sequence[Path], outputs: Sequence[Path]) -> None:
    ledger = judge({path.stem: pd.read_csv(path) for path in inputs})
    write_text(outputs[0], csv_text(ledger))
    write_text(outputs[1], markdown(ledger))
