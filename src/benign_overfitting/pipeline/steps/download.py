"""The raw table, from the UCI service."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benign_overfitting.data.download import download
from benign_overfitting.data.uci import TABLES
from benign_overfitting.pipeline.formats import write_raw


def run(inputs: Sequence[Path], outputs: Sequence[Path], table: str, **service: Any) -> None:
    write_raw(outputs[0], download(TABLES[table], **service), TABLES[table].columns)
