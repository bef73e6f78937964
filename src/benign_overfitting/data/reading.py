"""A user's file as a table: unpack it, and hand it to the reader of its format."""

import bz2
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path, PurePath
from typing import Any

from benign_overfitting.data import limits
from benign_overfitting.data.arff import read_arff
from benign_overfitting.data.delimited import read_delimited
from benign_overfitting.data.parquet import read_parquet
from benign_overfitting.data.table import Table
from benign_overfitting.data.workbook import read_workbook
from benign_overfitting.errors import InputError

_COMPRESSED: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_PARQUET = (".parquet", ".pq")
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
_TABLES = (".csv", ".tsv", ".data", ".dat", ".arff", *_PARQUET, *_WORKBOOKS)


def read_table(
    path: Path, target: str | None, sheet: str | None = None, header: bool | None = None
) -> Table:
    """The table in a file. ``target`` helps to find its header, unless ``header`` is False."""
    if not path.is_file():
        raise InputError(
            f"there is no file {path}. DATA is a table, abalone, wine, sphere or uci:ID"
        )
    limits.require_bytes(path.stat().st_size, str(path))
    try:
        name, content = _unpacked(path)
    except (OSError, EOFError, RuntimeError, lzma.LZMAError, zipfile.BadZipFile, zlib.error) as e:
        raise InputError(f"{path} cannot be read: {e}") from e
    limits.require_bytes(len(content), f"{path}, unpacked,")
    suffix = PurePath(name).suffix.lower()
    if suffix in _WORKBOOKS:
        return read_workbook(content, target, sheet, header)
    if suffix in _PARQUET:
        return read_parquet(content)
    if b"\0" in content:
        raise InputError(f"{path} is not UTF-8 text (it holds zero bytes): save it as CSV UTF-8")
    try:
        content = content.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n").encode()
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path} is not UTF-8 text ({error.reason}): save it as CSV UTF-8"
        ) from error
    return read_arff(content) if suffix == ".arff" else read_delimited(content, target, header)


def _unpacked(path: Path) -> tuple[str, bytes]:
    """The name and the bytes of the file within, up to one byte past the limit."""
    suffix, most = path.suffix.lower(), limits.MAX_BYTES + 1
    if suffix in _COMPRESSED:
        with _COMPRESSED[suffix](path) as file:
            return path.stem, file.read(most)
    if suffix != ".zip":
        return path.name, path.read_bytes()
    with zipfile.ZipFile(path) as archive:
        # macOS adds a hidden twin of each file, and UCI a description.
        files = [n for n in archive.namelist() if n[-1:] != "/" and PurePath(n).name[:1] != "."]
        names = [name for name in files if name.lower().endswith(_TABLES)] or files
        if len(names) != 1:
            raise InputError(
                f"{path} must hold one table, and holds {len(names)}: {', '.join(names[:10])}. "
                "Unpack the one that you want"
            )
        with archive.open(names[0]) as member:
            return names[0], member.read(most)
