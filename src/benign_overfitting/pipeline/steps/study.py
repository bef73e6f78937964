"""One part of a study. Its function takes the raw tables, if any, and then its settings."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from benign_overfitting.files import csv_text, write_text
from benign_overfitting.pipeline.formats import read_raw


def run(
    inputs: Sequence[Path], outputs: Sequence[Path], study: str, function: str, **settings: Any
) -> None:
    compute = getattr(import_module(f"benign_overfitting.studies.{study}"), function)
    write_text(outputs[0], csv_text(compute(*map(read_raw, inputs), **settings)))
