"""Training and test samples for one n, from a raw table or, without one, from the sphere."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benign_overfitting.data.prepare import sphere, split_table
from benign_overfitting.pipeline.formats import read_raw, write_split


def run(inputs: Sequence[Path], outputs: Sequence[Path], **protocol: Any) -> None:
    split = split_table(read_raw(inputs[0]), **protocol) if inputs else sphere(**protocol)
    write_split(outputs[0], split)
