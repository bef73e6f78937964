"""Where the table starts in a grid of cells, and whether its first row holds names."""

from typing import Any

import numpy as np
import pandas as pd

from benign_overfitting.data.numbers import is_missing, is_number
from benign_overfitting.data.table import Table, plain
from benign_overfitting.errors import InputError

# The separator of aligned columns.
SPACES = r"\s+"
# The rows at the top from which the layout is judged. The header is within the first half.
SAMPLE_ROWS = 200


def _sample(grid: pd.DataFrame) -> list[list[str]]:
    return [[str(cell).strip() for cell in row] for row in grid[:SAMPLE_ROWS].to_numpy().tolist()]


def _filled(row: list[str]) -> int:
    return sum(map(bool, row))


def _is_word(cell: str) -> bool:
    return not is_missing(cell) and not is_number(cell)


def named_row(grid: pd.DataFrame, target: str | None) -> int | None:
    """The index of the first row that names ``target``, passing over a title that does too."""
    rows, wanted = _sample(grid)[: SAMPLE_ROWS // 2], plain(target or "")
    named = (at for at, row in enumerate(rows) if wanted and wanted in map(plain, row))
    found = [at for at in named if _filled(rows[at]) > 1]
    if len(found) > 1 and _filled(rows[found[0]]) < _filled(rows[found[1]]) - 1:
        return found[1]
    return found[0] if found else None


def _first_row(rows: list[list[str]]) -> int:
    """The index of the first row that is no title or comment."""
    usual = np.median([_filled(row) for row in rows if _filled(row)])
    tabular = [
        at
        for at, row in enumerate(rows)
        if 2 * _filled(row) > usual or any(map(is_number, row[: 1 if row[0] == "#" else None]))
    ]
    return next((at for at in tabular if rows[at][0] not in ("#", "%")), tabular[0])


def _holds_names(rows: list[list[str]], target: str | None, number: int) -> bool:
    """Whether the first of ``rows`` is a header, judged by the cells below it."""
    cells = [cell for cell in rows[0] if cell]
    if cells == [str(count) for count in range(len(cells))]:
        return True  # pandas' own names
    labels, repeats, numbers = [], 0, sum(map(is_number, cells))
    for cell, *below in zip(*rows, strict=True):
        if not _is_word(cell):
            continue
        above_numbers = sum(map(is_number, below)) > sum(map(_is_word, below))
        if plain(cell) == plain(target) and (above_numbers or cell not in below):
            return True
        labels += [cell] * above_numbers
        repeats += cell in below
    if not labels:
        return not numbers and not repeats
    if len(labels) > numbers:
        return True
    raise InputError(
        f"row {number} may be a header or data: it has numbers, and {labels[0]!r} above a column "
        "of numbers. Say which with --header or --no-header"
    )


def _locate(grid: pd.DataFrame, target: str | None, header: bool | None) -> tuple[int, bool]:
    """The index of the table's first row, and whether that row is a header."""
    rows = _sample(grid)
    first, named = _first_row(rows), named_row(grid, target)
    if header is False:
        return first, False
    if named is not None and is_number(str(target)):
        # A number may be a position, and stand in any row. It names a column only below a title.
        if header and _filled(rows[first]) < _filled(rows[named]) - 1:
            return named, True
    elif named is not None and (header or _holds_names(rows[named:], target, grid.index[named])):
        above = ([cell for cell in row if cell] for row in rows[:named])
        if any(len(cells) > 1 and all(map(is_number, cells)) for cells in above):
            raise InputError(
                f"row {grid.index[named]} is the header, yet rows of numbers stand above it"
            )
        return named, True
    return first, header or _holds_names(rows[first:], target, grid.index[first])


def below_header(
    grid: pd.DataFrame, target: str | None, header: bool | None, separator: str | None = None
) -> Table:
    """The table in ``grid``, whose index is the row number. Titles above it do no harm."""
    filled = pd.DataFrame({at: _not_blank(grid[at]) for at in grid})
    if not filled.any(axis=None):
        raise InputError("the file holds no table: it is empty")
    used = filled.any(axis=1)
    grid = grid if used.all() else grid[used]
    trailing = filled[used].to_numpy()[:, ::-1].argmax(axis=1)
    lengths = pd.Series(filled.shape[1] - trailing, grid.index)
    at, header = _locate(grid, target, header)
    body, first = grid.iloc[at + header :], int(lengths.iloc[at])
    lengths = lengths.iloc[at + header :]
    if body.empty:
        raise InputError("the table has a header and no rows")

    if not header:
        names = [str(position + 1) for position in range(max(first, lengths.mode().max()))]
    else:
        names = [str(cell) for cell in grid.iloc[at, : None if separator is None else first]]
        if separator == SPACES and names[0] == "#" and lengths.max() < first:
            del names[0]  # as NumPy writes a header
        elif separator and lengths.max() == first + 1 and _row_names(body, lengths, separator):
            names.insert(0, "")  # as R writes a table
    # Between aligned columns an empty cell leaves no trace, and would shift the cells after it.
    uneven = lengths[lengths != len(names) if separator == SPACES else lengths > len(names)]
    if uneven.size:
        advice = (
            "Between aligned columns, a missing value needs a mark such as NA, and text with "
            "spaces needs quotes"
            if separator == SPACES
            else "A value that holds the separator, such as a decimal comma, needs quotes"
        )
        raise InputError(
            f"row {uneven.index[0]} has {uneven.iloc[0]} cells and the table has {len(names)} "
            f"columns. {advice}"
        )
    return Table(body.iloc[:, : len(names)].set_axis(names, axis=1), header, separator)


def _not_blank(column: "pd.Series[Any]") -> "pd.Series[bool]":
    if column.dtype == object:
        return column.map(lambda cell: not isinstance(cell, str) or bool(cell.strip()))
    return column.str.strip() != ""


def _row_names(body: pd.DataFrame, lengths: "pd.Series[int]", separator: str) -> bool:
    """Whether the first column names the rows, and so has no place in the header."""
    labels = body.iloc[:, 0].str.strip()
    if not labels.is_unique or lengths.median() < lengths.max():
        return False
    if labels.str.fullmatch(r"\d{1,15}").all():
        # Unquoted decimal commas also put whole numbers in front.
        return separator != "," or labels.astype("int64").is_monotonic_increasing
    return not any(map(is_number, labels[:SAMPLE_ROWS]))
