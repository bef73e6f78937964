"""Measure a workbook's sheets before they are loaded.

calamine holds the whole rectangle around a sheet's cells, so one far cell can cost gigabytes.
"""

import re
import zipfile
from functools import reduce
from typing import IO
from xml.parsers import expat

from benign_overfitting.data import limits

_WORKSHEET = re.compile(r"worksheets/[^/]+\.xml$")
# The address of each cell that is not empty. An XML parser would be slower than calamine itself.
_ADDRESS = re.compile(rb"""<(?:\w+:)?c\s[^>]*?\br=["']([A-Z]+)(\d+)["'][^>]*(?<!/)>""")


def require_compact(archive: zipfile.ZipFile) -> None:
    """Refuse an Excel or OpenDocument workbook in which a sheet spans too many cells."""
    # XML takes several times the room of the same table as text.
    unpacked = sum(member.file_size for member in archive.infolist())
    limits.require_bytes(unpacked, "the workbook, unpacked,", times=5)
    for name in archive.namelist():
        if _WORKSHEET.search(name):
            _measure_excel(archive.open(name))
        elif name == "content.xml":
            _measure_open_document(archive.open(name))


def _require_within(rows: int, columns: int, cell: str) -> None:
    if rows * columns > limits.MAX_CELLS:
        limits.require_size(rows, columns, f"with its cell {cell}, a sheet")


def _measure_excel(xml: IO[bytes]) -> None:
    lowest = rightmost = (b"A", b"1")
    tail = b""
    while chunk := xml.read(1 << 22):
        cells, tail = _ADDRESS.findall(tail + chunk), chunk[-200:]
        lowest = max([lowest, *cells], key=lambda cell: int(cell[1]))
        rightmost = max([rightmost, *cells], key=lambda cell: (len(cell[0]), cell[0]))
        columns = reduce(lambda value, letter: 26 * value + letter - 64, rightmost[0], 0)
        far = sorted({b"".join(cell).decode() for cell in (lowest, rightmost)})
        _require_within(int(lowest[1]), columns, " and ".join(far))


def _measure_open_document(xml: IO[bytes]) -> None:
    row = column = widest = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal row, column, widest
        if tag == "table:table":
            row = widest = 0
        elif tag == "table:table-row":
            row, column = row + int(attributes.get("table:number-rows-repeated", 1)), 0
        elif tag.endswith("table-cell"):
            column += int(attributes.get("table:number-columns-repeated", 1))
            if "office:value-type" in attributes:
                widest = max(widest, column)
                _require_within(row, widest, f"in row {row:,}, column {column:,}")

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    parser.ParseFile(xml)
