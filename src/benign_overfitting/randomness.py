"""Independent random streams from one seed."""

import zlib

import numpy as np


def stream(seed: int, purpose: str) -> np.random.Generator:
    """The generator for one ``purpose``. Drawing more for one purpose never shifts another."""
    return np.random.default_rng([seed, zlib.crc32(purpose.encode())])
