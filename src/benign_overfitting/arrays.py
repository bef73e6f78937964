"""The array type of the package, and the checks that arrays and numbers from users pass."""

import math
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from benign_overfitting.errors import InputError

type Array = NDArray[Any]

LARGEST = 1e150  # sums of squares of larger numbers can overflow


def finite_array(name: str, values: ArrayLike, ndim: int, column: bool = False) -> Array:
    """A read-only float64 copy of ``values``, which must be finite, non-empty and ``ndim``-D.

    With ``column``, a single column passes for a 1-D array.
    """
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        raise InputError(f"{name} holds masked values: leave their rows out, or fill them in")
    try:
        array = _float64(np.asarray(values))
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must hold real numbers: {error}") from error
    if column and array.shape[1:] == (1,):
        array = array[:, 0]
    if array.ndim != ndim or array.size == 0:
        raise InputError(f"{name} must be a non-empty {ndim}-D array; its shape is {array.shape}")
    if not (usable := np.abs(array) <= LARGEST).all():
        first = tuple(np.argwhere(~usable)[0])
        kind = (
            f"values beyond ±{LARGEST:g}" if np.isfinite(array[first]) else "NaN or infinite values"
        )
        where = ", ".join(map(str, first))
        raise InputError(f"{name} holds {kind}, the first at {name}[{where}]")
    array.flags.writeable = False
    return array


def _float64(array: Array) -> Array:
    """Converts objects and text. It drops no imaginary part, and gives no unit to a time."""
    casting: Any = "unsafe" if array.dtype.kind in "OSUT" else "same_kind"
    return array.astype(np.float64, order="C", casting=casting)


def whole_number(name: str, value: Any, least: int) -> int:
    """``value`` as an int. ``1e5`` passes; ``2.5``, ``True`` and anything below ``least`` don't."""
    if isinstance(value, bool) or not isinstance(value, Real) or value % 1 != 0 or value < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return int(math.floor(value))  # noqa: RUF046


def positive_number(name: str, value: Any) -> float:
    """``value`` as a float, which must be above zero and no more than ``LARGEST``."""
    if not isinstance(value, Real) or not 0 < float(value) <= LARGEST:
        raise InputError(f"{name} must be a positive number up to {LARGEST:g}, not {value!r}")
    return float(value)


def distinct_rows(x: Array) -> tuple[Array, Array]:
    """The rows of ``x`` that differ in some bit, and the place of each row among them."""
    rows = np.ascontiguousarray(x).view(f"V{x[0].nbytes}")[:, 0]
    _, first, places = np.unique(rows, return_index=True, return_inverse=True)
    return x[first], places


def unit_rows(x: Array) -> tuple[Array, Array]:
    """The rows of ``x`` at unit length, and their lengths. A row of zeros stays as it is."""
    lengths = np.linalg.norm(x, axis=1)
    return x / np.where(lengths > 0, lengths, 1)[:, None], lengths
