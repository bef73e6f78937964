"""The raw table, from the files under data/."""

from collections.abc import Sequence
from pathlib import Path

from benign_overfitting.data.uci import TABLES
from benign_overfitting.pipeline.formats import write_raw


def run(inputs: Sequence[Path], outputs: Sequence[Path], table: str) -> None:
    write_raw(outputs[0], TABLES[table].read(), TABLES[table].columns)
