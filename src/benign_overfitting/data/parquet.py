"""Parquet files, with their types and their index."""

import json

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from benign_overfitting.data.limits import require_bytes, require_size
from benign_overfitting.data.table import Table
from benign_overfitting.errors import InputError

_TEXT = (pa.string(), pa.large_string(), pa.string_view())


def read_parquet(content: bytes) -> Table:
    """Columns of bytes, lists or records are never loaded."""
    try:
        file = pq.ParquetFile(pa.BufferReader(content))
        shape, fields = file.metadata, file.schema_arrow
        require_size(shape.num_rows, len(fields))
        skipped = [f.name for f in fields if pa.types.is_nested(f.type) or "binary" in str(f.type)]
        wanted = [name for name in fields.names if name not in skipped]
        groups = map(shape.row_group, range(shape.num_row_groups))
        chunks = (group.column(at) for group in groups for at in range(group.num_columns))
        size = sum(c.total_uncompressed_size for c in chunks if c.path_in_schema in wanted)
        require_bytes(size, "the table, unpacked,")
        # Read as a dictionary, a text that fills many rows is held once.
        text = [field.name for field in fields if field.type in _TEXT]
        file = pq.ParquetFile(pa.BufferReader(content), read_dictionary=text, pre_buffer=False)
        columns = file.read(wanted, use_threads=False)
        for name in skipped:
            columns = columns.add_column(fields.names.index(name), name, pa.nulls(len(columns)))
        cells = Table.of(_frame(columns, skipped), first_row=1).cells
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"the file cannot be read as Parquet: {error}") from error
    cells = cells.astype({name: object for name in text if name in cells})
    return Table(cells, unfit=dict.fromkeys(skipped, "holds neither numbers nor text"))


def _frame(columns: pa.Table, skipped: list[str]) -> pd.DataFrame:
    """pandas' metadata has the index and the categories, and types that skipped columns lack."""
    categories = []
    if stored := columns.schema.pandas_metadata:
        kept = stored["columns"] = [c for c in stored["columns"] if c["name"] not in skipped]
        categories = [c["name"] for c in kept if c["pandas_type"] == "categorical"]
        columns = columns.replace_schema_metadata({"pandas": json.dumps(stored)})
    frame: pd.DataFrame = columns.to_pandas(use_threads=False)
    return frame.astype({name: "category" for name in categories if name in frame})
