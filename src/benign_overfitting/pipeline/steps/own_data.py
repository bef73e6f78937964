"""The curves of a sweep over a user's table."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benign_overfitting.files import csv_text, write_text
from benign_overfitting.sweeps.cells import run_cells
from benign_overfitting.sweeps.choices import prepare
from benign_overfitting.sweeps.options import Options


def run(inputs: Sequence[Path], outputs: Sequence[Path], cache: str, **options: Any) -> None:
    write_text(outputs[0], csv_text(run_cells(prepare(Options(**options)), Path(cache))))
