"""The sizes past which a model is refused before any work."""

from benign_overfitting.arrays import whole_number
from benign_overfitting.errors import InputError

MAX_WEIGHTS = 250_000_000
MAX_KERNEL_SAMPLES, MAX_DENSE_SAMPLES = 100_000, 10_000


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


def require_kernel_size(n: int) -> int:
    """Refuse a sample that is too large for ridge regression and infinite width."""
    if n > MAX_KERNEL_SAMPLES:
        raise InputError(
            f"n = {n:,} is past the limit of {MAX_KERNEL_SAMPLES:,} for ridge regression and "
            "infinite width, whose time grows as n². A network of finite width has no such limit"
        )
    return n


def require_dense(n: int) -> int:
    """Refuse a sample whose Gram matrix is too large to factorise."""
    if n > MAX_DENSE_SAMPLES:
        raise InputError(
            f"n = {n:,} is past the limit of {MAX_DENSE_SAMPLES:,} for a whole spectrum: "
            f"factorising the n × n kernel would need {24 * n * n / 1e9:.1f} GB of memory"
        )
    return n
