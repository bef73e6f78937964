"""Text whose cells are parted by a separator or by spaces. pandas does the splitting."""

import io
import re
from collections import Counter
from typing import Any

import pandas as pd

from benign_overfitting.data.header import SAMPLE_ROWS, SPACES, below_header, named_row
from benign_overfitting.data.limits import require_size
from benign_overfitting.data.numbers import is_number
from benign_overfitting.data.table import Table
from benign_overfitting.errors import InputError

_SEPARATORS = ("\t", ";", ",", "|", SPACES)
_SAMPLE_BYTES = 10_000_000
# Numbers that a wrong separator leaves together in one cell.
_JOINED_NUMBERS = re.compile(r"(^|[\s;,|])[-+.\d]*\d\.?([\s;,|]+[-+.\d]+){1,2}($|[\s;,|e])")


def read_delimited(content: bytes, target: str | None, header: bool | None) -> Table:
    """The table in UTF-8 text whose lines end in a line feed."""
    # A number may stand in any row, so it says nothing about the header.
    name = None if header is False or is_number(str(target)) else target
    separator = choose_separator(content, name)

    def count_cells(row: int) -> int:
        return _read(content, separator, skiprows=row - 1, nrows=1).shape[1]

    return below_header(split(content, separator), target, header, separator, count_cells)


def choose_separator(content: bytes, target: str | None, **dialect: Any) -> str:
    """The one that shows the target in a header, and then the one that gives the most even rows."""
    lines = content[:_SAMPLE_BYTES].decode(errors="ignore").split("\n", SAMPLE_ROWS)[:SAMPLE_ROWS]
    sample, quote = "\n".join(lines).strip("\n").encode(), dialect.get("quotechar", '"').encode()

    def fit(separator: str) -> tuple[bool, float, int]:
        try:
            try:
                grid = _grid(sample, separator, **dialect)
            except InputError:  # close a quote that the sample's end has cut
                grid = _grid(sample + quote, separator, **dialect)
        except InputError:
            # Too many columns. If no other separator gives a table, the full reading says so.
            return False, sample.count(b"\n") / 2 + 0.1, 0
        rows = [row for row in grid.to_numpy().tolist() if any(row[1:])]
        clean = [row for row in rows if not any(map(_unsplit, row))]
        return named_row(grid, target) is not None, _even(clean), _even(rows)

    return max(_SEPARATORS, key=fit)


def _unsplit(cell: str) -> bool:
    return _JOINED_NUMBERS.search(cell[:200]) is not None and not is_number(cell)


def _even(rows: list[list[str]]) -> int:
    """How many rows share the commonest length."""
    lengths = Counter(max(at for at, cell in enumerate(row) if cell) for row in rows)
    return max(lengths.values(), default=0)


def split(content: bytes, separator: str, **dialect: Any) -> pd.DataFrame:
    """Every row's cells as text, indexed by row number. Short rows are filled with empty cells."""
    grid = _grid(content, separator, **dialect)
    if len(grid) < content.count(b"\n") + (not content.endswith(b"\n")):
        _require_no_row_in_quotes(grid, separator)
    return grid


def _read(content: bytes, separator: str, **options: Any) -> pd.DataFrame:
    cells: pd.DataFrame = pd.read_csv(
        io.BytesIO(content),
        sep=separator,
        header=None,
        dtype=str,
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=separator != "\t",
        **options,
    )
    return cells


def _grid(content: bytes, separator: str, **dialect: Any) -> pd.DataFrame:
    lines, width = content.count(b"\n") + 1, 1
    while True:
        require_size(lines - content.endswith(b"\n"), width)
        try:
            # The empty line in front numbers the rows from 1, and keeps pandas from taking the
            # first cells of a long first row for an index.
            return _read(b"\n" + content, separator, names=range(width), **dialect).iloc[1:]
        except pd.errors.ParserError as error:
            if longer := re.search(r"saw (\d+)", str(error)):
                width = int(longer[1])
            elif opened := re.search(r"inside string starting at row (\d+)", str(error)):
                raise InputError(f"row {opened[1]} opens a quote that is never closed") from error
            else:
                raise InputError(f"the file cannot be read as a table: {error}") from error


def _require_no_row_in_quotes(grid: pd.DataFrame, separator: str) -> None:
    """Quoted text may span lines. But two stray quotes make one cell of all the rows between."""
    parts = re.compile(separator.replace("|", r"\|") + r"|\n")
    spanning = pd.concat([grid[at][grid[at].str.contains("\n", regex=False)] for at in grid])
    rows = grid.loc[spanning.index].to_numpy().tolist()
    for number, cell, row in sorted(zip(spanning.index, spanning, rows, strict=True)):
        inside = parts.split(cell)
        if len(inside) <= sum(map(bool, row)):
            continue
        if 2 * sum(map(is_number, inside)) >= max(1, sum(map(is_number, row))):
            raise InputError(
                f"row {number} opens a quote that takes in the next rows as one cell. Remove the "
                'quote, or write it twice within quotes, as in "5"" nail"'
            )
