"""One sweep cell: a network, trained."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benign_overfitting.files import csv_text, write_text
from benign_overfitting.models.descent import train
from benign_overfitting.models.network import Network
from benign_overfitting.pipeline.formats import read_split


def run(
    inputs: Sequence[Path], outputs: Sequence[Path], width: int, seed: int, **training: Any
) -> None:
    data = read_split(inputs[0])
    curves = train(Network.antisymmetric(width, data.dim, seed), data, **training).curves
    write_text(outputs[0], csv_text(curves))
