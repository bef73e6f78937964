"""Cells of text as numbers, with a decimal point or a decimal comma."""

import re
from typing import Any, Literal

import numpy as np
import pandas as pd

from benign_overfitting.errors import InputError

Mark = Literal[".", ","]
type Text = pd.Series[str]

_MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "<na>", "nat", "?", "-", "–", "—", ".")
_TRUTH = {"true": "1", "false": "0"}
_OTHER: dict[Mark, Mark] = {".": ",", ",": "."}


def _pattern(mark: Mark) -> str:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{_OTHER[mark]} '’]\d{{3}})+)"
    return rf"[-+]?({whole}([{mark}]\d*)?|[{mark}]\d+)(e[-+]?\d+)?"


_NUMBER = re.compile(f"{_pattern('.')}|{_pattern(',')}|[-+]?inf|true|false")


def is_number(cell: str) -> bool:
    """Whether one cell is a number under either decimal mark."""
    return _NUMBER.fullmatch(" ".join(cell.lower().replace("−", "-").split())) is not None


def is_missing(cell: str) -> bool:
    """Whether one cell stands for a missing value."""
    return cell.strip().lower() in _MISSING


def tidy(column: pd.Series[Any]) -> Text:
    """A column as trimmed, lower-case text, in which a missing value is empty."""
    text = column.astype(str).fillna("").str.replace("[\u00a0\u202f\u2009]", " ", regex=True)
    text = text.str.strip().str.lower().str.replace("−", "-").replace(_TRUTH)
    return text.mask(text.isin(_MISSING), "")


def readable(text: Text) -> dict[Mark, pd.Series[bool]]:
    """For each decimal mark, the cells that are numbers under it."""
    return {mark: text.str.fullmatch(_pattern(mark)) for mark in _OTHER}


def evidence(fits: dict[Mark, pd.Series[bool]]) -> Mark | None:
    """The mark that most cells demand, if any cell demands one."""
    votes = {mark: int((fits[mark] & ~fits[other]).sum()) for mark, other in _OTHER.items()}
    return max(votes, key=votes.__getitem__) if any(votes.values()) else None


def parse(text: Text, name: str, mark: Mark | None, doubtful: str) -> pd.Series[float]:
    """A column of numbers; missing values become NaN.

    With no ``mark``, a ``doubtful`` one before three digits is refused, and a point is decimal.
    """
    if (
        mark is None
        and (unsure := text[text.str.fullmatch(rf"[-+]?\d{{1,3}}[{doubtful}]\d{{3}}")]).size
    ):
        raise InputError(
            f"row {unsure.index[0]}, column {name!r}: {unsure.iloc[0]!r} may have a decimal mark "
            "or a thousands separator. Say which with --decimal , or --decimal ."
        )
    mark = mark or "."
    if (stray := text[(text != "") & ~text.str.fullmatch(_pattern(mark))]).size:
        more = f" (and {stray.size - 1} more in this column)" if stray.size > 1 else ""
        raise InputError(
            f"row {stray.index[0]}, column {name!r}: {stray.iloc[0]!r} is not a number with the "
            f"decimal mark {mark!r}{more}. Correct it, or name the column in --exclude or "
            "--categorical"
        )
    digits = text.str.replace(f"[{_OTHER[mark]} '’]", "", regex=True).str.replace(mark, ".")
    return digits.mask(digits == "", np.nan).astype(float)
