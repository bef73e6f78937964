"""A user's file as a grid of cells, and the table within that grid."""

import csv
import io
import re
import zipfile
from collections import Counter
from itertools import islice
from pathlib import Path

import pandas as pd
import pyarrow
import pyarrow.parquet
from python_calamine import CalamineError

from benign_overfitting.errors import InputError

MAX_BYTES = 200_000_000
MAX_CELLS = 20_000_000
MAX_COLUMNS = 1_000
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
_HEADER_WITHIN = 100


def plain(name: object) -> str:
    """A column's name without its letter case and spacing."""
    return re.sub(r"[\s_]+", "", str(name)).casefold()


def require_size(rows: int, columns: int) -> None:
    """Refuse a table past the limits."""
    if columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise InputError(
            f"the table has {rows:,} rows and {columns:,} columns, past the limit of "
            f"{MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells"
        )


def read_table(path: Path, target: str | None, sheet: str | None) -> pd.DataFrame:
    """The table in a CSV, TSV, Excel or Parquet file, indexed by the file's own row numbers.

    Its header is the first row that names ``target``, so titles above it do no harm.
    """
    if not path.is_file():
        raise InputError(
            f"there is no file {path}. DATA is a table, abalone, wine, sphere or uci:ID"
        )
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is past the limit of {MAX_BYTES // 10**6} MB")
    suffix = path.suffix.lower()
    try:
        if suffix in (".parquet", ".pq"):
            shape = pyarrow.parquet.read_metadata(path)
            require_size(shape.num_rows, shape.num_columns)
            table = pd.read_parquet(path)
            return table.set_axis(range(1, len(table) + 1))
        if suffix in _WORKBOOKS:
            return _below_header(_worksheet(path, target, sheet), target)
        rows, separator = _delimited(path.read_text(encoding="utf-8-sig"), target)
        table = _below_header(rows, target)
        table.attrs["separator"] = separator
        return table
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path} is not UTF-8 text ({error.reason}): save it as CSV UTF-8"
        ) from error
    except (csv.Error, CalamineError, pyarrow.ArrowException, zipfile.BadZipFile) as error:
        raise InputError(f"{path} cannot be read as a {suffix or 'text'} table: {error}") from error


def _header_row(rows: list[list[str]], target: str | None) -> int | None:
    for at, row in enumerate(rows[:_HEADER_WITHIN]):
        names = [plain(cell) for cell in row if cell.strip()]
        if len(names) > 1 and target is not None and plain(target) in names:
            return at
    return None


def _delimited(text: str, target: str | None) -> tuple[list[list[str]], str]:
    """Split at the separator that shows the target in a header, and then the most even rows."""

    def rows(separator: str, limit: int | None) -> list[list[str]]:
        spaces = separator != "\t"
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=spaces)
        return list(islice(reader, limit))

    def fit(separator: str) -> tuple[bool, int]:
        sample = rows(separator, 2 * _HEADER_WITHIN)
        widths = Counter(len(row) for row in sample if len(row) > 1)
        return _header_row(sample, target) is not None, max(widths.values(), default=0)

    separator = max("\t;,|", key=fit)
    lines = text.count("\n")
    require_size(lines, text.count(separator) // max(lines, 1))
    return rows(separator, None), separator


def _worksheet(path: Path, target: str | None, sheet: str | None) -> list[list[str]]:
    book = pd.read_excel(path, None, header=None, dtype=str, na_filter=False, engine="calamine")
    sheets = {str(name): cells.to_numpy().tolist() for name, cells in book.items()}
    if sheet is None:
        names = [name for name, rows in sheets.items() if _header_row(rows, target) is not None]
    else:
        names = [name for name in sheets if plain(name) == plain(sheet)]
    if len(names) > 1 or (sheet is not None and not names):
        raise InputError(f"choose one sheet of {path} with --sheet: {', '.join(names or sheets)}")
    return list(sheets[names[0]] if names else max(sheets.values(), key=len))


def _below_header(rows: list[list[str]], target: str | None) -> pd.DataFrame:
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows[:_HEADER_WITHIN]]
    if not any(filled):
        raise InputError("the file holds no table: it is empty")
    at = _header_row(rows, target)
    if at is None:  # the likeliest header, so that the error about the target can list its names
        at = next(i for i, count in enumerate(filled) if 2 * count > max(filled))
    elif any(re.fullmatch(r"[-+.,\d\s]*", "".join(rows[i])) and filled[i] > 1 for i in range(at)):
        raise InputError(f"row {at + 1} is the header, yet rows of numbers stand above it")
    header = rows[at]
    for number, row in enumerate(rows[at + 1 :], at + 2):
        if any(cell.strip() for cell in row[len(header) :]):
            raise InputError(
                f"row {number} has {len(row)} cells and the header has {len(header)}. A value "
                "that holds the separator, such as a decimal comma, needs quotes"
            )
    body = [row[: len(header)] + [""] * (len(header) - len(row)) for row in rows[at + 1 :]]
    return pd.DataFrame(body, range(at + 2, len(rows) + 1), header, dtype=str)
