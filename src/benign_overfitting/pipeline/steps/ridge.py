"""One sweep cell: kernel ridge regression along the whole path."""

from collections.abc import Sequence
from pathlib import Path

from benign_overfitting.files import csv_text, write_text
from benign_overfitting.models.infinite import gamma_path, kernel_ridge
from benign_overfitting.pipeline.formats import read_split


def run(inputs: Sequence[Path], outputs: Sequence[Path], smallest: float, largest: float) -> None:
    curves = kernel_ridge(read_split(inputs[0]), gamma_path(smallest, largest)).curves
    write_text(outputs[0], csv_text(curves))
