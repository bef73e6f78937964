"""Noise on the training targets."""

from collections.abc import Sequence
from pathlib import Path

from benign_overfitting.pipeline.formats import read_split, write_split


def run(inputs: Sequence[Path], outputs: Sequence[Path], noise: float, seed: int) -> None:
    write_split(outputs[0], read_split(inputs[0]).with_noise(noise, seed))
