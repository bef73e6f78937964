"""Where the table starts in a grid of cells, and whether its first row holds names."""

from collections.abc import Callable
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
    grid: pd.DataFrame,
    target: str | None,
    header: bool | None,
    separator: str | None = None,
    count_cells: Callable[[int], int] | None = None,
) -> Table:
    """The table in ``grid``, whose index is the row number. Titles above it do no harm.

    Where rows can differ in length, ``count_cells`` gives a row's, with its empty cells.
    """
    lengths = row_lengths(grid)
    if lengths.empty:
        raise InputError("the file holds no table: it is empty")
    if len(lengths) < len(grid):
        grid = grid.loc[lengths.index]
    at, header = _locate(grid, target, header)
    if len(grid) == at + header:
        raise InputError("the table has a header and no rows")
    width = int(lengths.iloc[at:].max())
    if count_cells:
        width = min(
            width, int(lengths.iloc[at]) if separator == SPACES else count_cells(grid.index[at])
        )
    names = [str(name) for name in (grid.iloc[at, :width] if header else range(1, width + 1))]
    body, lengths = grid.iloc[at + header :], lengths.iloc[at + header :]
    if separator == SPACES and names[0] == "#" and lengths.max() < width:
        del names[0]  # as NumPy writes a header
    elif header and lengths.max() == width + 1 and _row_names(body, lengths, separator):
        names.insert(0, "")  # as R writes a table
    _require_even(lengths, len(names), separator)
    return Table(body.iloc[:, : len(names)].set_axis(names, axis=1), header, separator)


def row_lengths(grid: pd.DataFrame) -> pd.Series[int]:
    """For each row that is not blank, the position of its last cell that is not."""
    lengths = np.zeros(len(grid), int)
    for position, (_, column) in enumerate(grid.items(), 1):
        lengths[_not_blank(column).to_numpy(bool)] = position
    return pd.Series(lengths, grid.index, dtype=int)[lengths > 0]


def _require_even(lengths: pd.Series[int], width: int, separator: str | None) -> None:
    if separator == SPACES:
        # An empty cell leaves no trace here, and would shift the cells after it.
        uneven = lengths[lengths != width]
        advice = "Among aligned columns, a gap needs a mark such as NA, and text with spaces"
    else:
        uneven = lengths[lengths > width]
        advice = "A value that holds the separator, such as a decimal comma,"
    if uneven.size:
        raise InputError(
            f"row {uneven.index[0]} has {uneven.iloc[0]} cells and the table has {width} columns. "
            f"{advice} needs quotes"
        )


def _not_blank(column: pd.Series[Any]) -> pd.Series[bool]:
    if column.dtype == object:
        return column.map(lambda cell: not isinstance(cell, str) or bool(cell.strip()))
    return column.str.strip() != ""


def _row_names(body: pd.DataFrame, lengths: pd.Series[int], separator: str | None) -> bool:
    """Whether the first column names the rows, and so has no place in the header."""
    labels = body.iloc[:, 0].str.strip()
    if not labels.is_unique or lengths.median() < lengths.max():
        return False
    if labels.str.fullmatch(r"\d{1,15}").all():
        # Unquoted decimal commas also put whole numbers in front.
        return separator != "," or labels.astype("int64").is_monotonic_increasing
    return not any(map(is_number, labels[:SAMPLE_ROWS]))
