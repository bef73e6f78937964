"""One column of a user's table, as numbers or as a category."""

import unicodedata
import zlib
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from benign_overfitting.arrays import LARGEST
from benign_overfitting.data import numbers
from benign_overfitting.errors import InputError

_MAX_LEVELS = 20
# A number dressed up: $5, 12%, (3.0), 4 kg. Such a column is no text to be left out.
_DRESSED = (
    r"[-+($€£¥<>~'=\" ]*\d+([., ]\d{3})*([.,]\d+|[.,]$)?(e[-+]?\d+)?[%$€£¥)\" -]*( [a-zµ°/]{1,4})?"
)
_LONGEST_TEXT = 60


def _short_text(cell: object) -> str:
    """A long text is cut, so that one which fills many rows does not fill the memory."""
    text = str(cell).strip()
    if len(text) <= _LONGEST_TEXT:
        return text
    return f"{text[:20]}… ({zlib.crc32(text.encode(errors='replace'))})"


def _level(text: str) -> str:
    """One spelling for text that differs only in its spaces, its encoding or a full stop."""
    return " ".join(unicodedata.normalize("NFKC", text).split()).removesuffix(".")


@dataclass(frozen=True, eq=False)
class Column:
    """A cell that the file stores as a number is in ``typed``, and is never parsed.

    Every other cell is in ``text``, tidied. ``declared`` is for a column stored as a category.
    """

    name: str
    typed: pd.Series[float]
    text: numbers.Text
    declared: bool

    @classmethod
    def of(cls, name: str, cells: pd.Series[Any]) -> Column:
        declared = isinstance(cells.dtype, pd.CategoricalDtype)
        if pd.api.types.is_any_real_numeric_dtype(cells) or pd.api.types.is_bool_dtype(cells):
            return cls(name, cells.astype(float), pd.Series(index=[], dtype=str), declared)
        if declared or cells.dtype == object:
            cells = cells.astype(object)
            is_typed = cells.map(lambda c: isinstance(c, Real | Decimal | np.bool_)).astype(bool)
            typed = cells.where(is_typed).astype(float)
            cells = cells[~is_typed & cells.notna()].map(_short_text)
        else:
            typed = pd.Series(np.nan, cells.index)
        text = numbers.tidy(cells)
        return cls(name, typed, text[text != ""], declared)

    @cached_property
    def filled(self) -> pd.Series[bool]:
        """For each row, whether it has a value."""
        return self.typed.notna() | self.typed.index.isin(self.text.index)

    @cached_property
    def _fits(self) -> dict[numbers.Mark, pd.Series[bool]]:
        return numbers.readable(self.text)

    @cached_property
    def mark(self) -> numbers.Mark | None:
        """The decimal mark that its text shows, if any."""
        return numbers.evidence(self._fits)

    @cached_property
    def numeric(self) -> bool:
        """Whether it is at least half numbers. Any other cell in it is then a fault."""
        words = self.text[~(self._fits["."] | self._fits[","])]
        return words.empty or bool(2 * (~words.str.fullmatch(_DRESSED)).sum() <= self.filled.sum())

    def numbers(self, mark: numbers.Mark | None, doubtful: str) -> pd.Series[float]:
        """Its values, with NaN where one is missing. See :func:`numbers.parse`."""
        values = self.typed.fillna(numbers.parse(self.text, self.name, mark, doubtful))
        if (huge := values[values.abs() > LARGEST]).size:
            place = f"row {huge.index[0]}, column {self.name!r}"
            raise InputError(f"{place}: {huge.iloc[0]} is infinite or too large")
        return values

    @cached_property
    def levels(self) -> pd.Series[Any]:
        """Each row's level as a pandas category, with NaN where it is missing."""
        typed = self.typed.dropna().map("{:.15g}".format).astype(str)
        spellings = {text: _level(text) for text in self.text.unique()}
        return (
            pd.concat([typed, self.text.map(spellings).astype(str)])
            .astype("category")
            .reindex(self.typed.index)
        )

    @property
    def few_levels(self) -> bool:
        """Whether it has few enough levels for a category, each seen twice on average."""
        count = len(self.levels.cat.categories)
        return count <= _MAX_LEVELS and (self.declared or 2 * count <= self.levels.count())
