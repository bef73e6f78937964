"""A figure's pictures, from its table alone."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from benign_overfitting.plots.render import render


def run(
    inputs: Sequence[Path], outputs: Sequence[Path], plot: str, options: dict[str, Any]
) -> None:
    render(pd.read_csv(inputs[0]), plot, options, outputs)
