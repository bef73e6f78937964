"""Spreadsheets. calamine reads them, and a cell that is a number stays one."""

import io
import zipfile
import zlib
from itertools import islice
from xml.parsers.expat import ExpatError

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook

from benign_overfitting.data import limits
from benign_overfitting.data.header import SAMPLE_ROWS, below_header, named_row
from benign_overfitting.data.sheet_size import require_compact
from benign_overfitting.data.table import Table, plain
from benign_overfitting.errors import InputError


def read_workbook(
    content: bytes, target: str | None, sheet: str | None, header: bool | None
) -> Table:
    """The table on ``sheet``, or else on the one sheet that has the target."""
    try:
        if zipfile.is_zipfile(io.BytesIO(content)):
            require_compact(zipfile.ZipFile(io.BytesIO(content)))
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = [name for name in book.sheet_names if sheet is None or plain(name) == plain(sheet)]
        if len(names) > 1:
            tops = {name: _grid(book, name, SAMPLE_ROWS) for name in names}
            names = [name for name in names if named_row(tops[name], target) is not None]
            names = names or [name for name, top in tops.items() if min(top.shape) > 1]
        if len(names) != 1:
            choices = ", ".join(names or book.sheet_names)
            raise InputError(f"choose one sheet of the workbook with --sheet: {choices}")
        return below_header(_grid(book, names[0]), target, header)
    except (CalamineError, ExpatError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"the file cannot be read as a workbook: {error}") from error


def _grid(book: CalamineWorkbook, name: str, most_rows: int | None = None) -> pd.DataFrame:
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    if sheet.start is None:
        return pd.DataFrame()
    if most_rows is None:
        limits.require_size(sheet.height, sheet.width, f"sheet {sheet.name!r}")
    rows = (
        (number, list(map(_whole, row)))
        for number, row in enumerate(sheet.iter_rows(), 1)
        if row.count("") < len(row)
    )
    found = dict(islice(rows, most_rows))
    return pd.DataFrame(list(found.values()), list(found), dtype=object)


def _whole(cell: object) -> object:
    """A workbook has only floats, so a column named 3 would otherwise be named 3.0."""
    return int(cell) if type(cell) is float and cell.is_integer() and abs(cell) < 1e15 else cell
