"""The sizes past which a model is refused before any work."""

import numpy as np

from benign_overfitting.arrays import Array, whole_number
from benign_overfitting.data.split import Split
from benign_overfitting.errors import InputError

MAX_WEIGHTS = 250_000_000
MAX_KERNEL_SAMPLES, MAX_DENSE_SAMPLES = 100_000, 10_000
MAX_VALUE = 1e15
# Beyond this ratio of a neuron's output to the targets, rounding can move a risk by 0.5%.
MAX_CANCELLATION = 10_000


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


def require_float32(name: str, values: Array) -> Array:
    """Refuse values whose products could overflow in a network's float32."""
    if np.abs(values).max() > MAX_VALUE:
        raise InputError(
            f"{name} holds values beyond ±{MAX_VALUE:g}, which is the limit for a network of "
            "finite width. Standardise them"
        )
    return values


def require_resolvable(hidden: Array, output: Array, data: Split) -> None:
    """Refuse data that overflow in float32, or whose targets drown in its rounding."""
    for name, values in vars(data).items():
        require_float32(name, values)
    weights = np.einsum("j,jk,jk", output**2, hidden, hidden) / hidden.size
    neurons = np.sqrt(weights) * np.linalg.norm(data.x_train) / np.sqrt(data.n)
    targets = np.sqrt(max(np.mean(data.y_train**2), np.mean(data.y_test**2)))
    if 0 < MAX_CANCELLATION * targets < neurons:
        raise InputError(
            f"a neuron's output is about {neurons / targets:.2g} times as large as the targets, "
            f"which is past the limit of {MAX_CANCELLATION:,}: rounding would spoil the risks. "
            "Standardise the inputs and the targets, or take the infinite width"
        )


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
