"""The sizes past which a model is refused before any work."""

from benign_overfitting.arrays import whole_number
from benign_overfitting.errors import InputError

MAX_WEIGHTS = 250_000_000
MAX_SAMPLES = 10_000


def require_width(width: int, dim: int) -> int:
    """Refuse a width that cannot be paired into twins, or whose weights would not fit."""
    width = whole_number("width", width, 2)
    if width % 2:
        raise InputError(f"width must be even, so that each neuron has a twin; {width} is odd")
    if width * dim > MAX_WEIGHTS:
        raise InputError(
            f"width × dimension = {width * dim:,} is past the limit of {MAX_WEIGHTS:,}: "
            f"training would need about {40 * width * dim / 1e9:,.0f} GB of memory"
        )
    return width


def require_small(n: int) -> int:
    """Refuse a sample whose Gram matrix is too large to factorise."""
    if n > MAX_SAMPLES:
        raise InputError(
            f"n = {n:,} is past the limit of {MAX_SAMPLES:,} for ridge regression and infinite "
            f"width: factorising the n × n kernel would need {24 * n * n / 1e9:.1f} GB of memory. "
            "A network of finite width has no such limit"
        )
    return n
