"""ARFF, the format of Weka and OpenML: a list of attributes, and then delimited rows."""

import re

from benign_overfitting.data.delimited import choose_separator, split
from benign_overfitting.data.header import row_lengths
from benign_overfitting.data.table import Table
from benign_overfitting.errors import InputError

_ATTRIBUTE = re.compile(r"""(?im)^[ \t]*@attribute\s+(?:'(.*?)'|"(.*?)"|([^\s{]+))\s*(\S)""")


def read_arff(content: bytes) -> Table:
    """A nominal attribute becomes a pandas category.

    SciPy's reader would do, but it refuses string attributes and ignores a row's surplus cells.
    """
    start = re.search(rb"(?im)^[ \t]*@data\b.*", content)
    attributes = _ATTRIBUTE.findall(content[: start.start()].decode()) if start else []
    if not start or not attributes:
        raise InputError("the file cannot be read as ARFF: it needs @attribute lines, then @data")
    rows = re.sub(rb"(?m)^[ \t]*%.*", b"", content[start.end() :])
    if rows.lstrip().startswith(b"{"):
        raise InputError("the file is sparse ARFF, which is not read: save it as dense ARFF or CSV")
    quote = re.search(rb"""['"]""", rows)
    dialect = {"quotechar": quote[0].decode() if quote else "'", "escapechar": "\\"}
    separator = choose_separator(rows.lstrip(), None, **dialect)
    # Empty lines stand in for the attributes, so that rows keep their numbers in the file.
    grid = split(b"\n" * content.count(b"\n", 0, start.end()) + rows, separator, **dialect)
    lengths = row_lengths(grid)
    if (uneven := lengths[lengths != len(attributes)]).size:
        raise InputError(
            f"row {uneven.index[0]} has {uneven.iloc[0]} cells for {len(attributes)} attributes"
        )
    cells = grid.reindex(index=lengths.index, columns=range(len(attributes)))
    nominal = [at for at, (*_, kind) in zip(cells, attributes, strict=True) if kind == "{"]
    cells = cells.astype(dict.fromkeys(nominal, "category"))
    return Table(cells.set_axis(["".join(name) for *name, _ in attributes], axis=1))
