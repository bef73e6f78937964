"""Where the bundled files are, and how files are written and hashed."""

import hashlib
import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

lazy import pandas as pd
lazy import yaml

PACKAGE = Path(__file__).parent
# A wheel carries the Snakefile, workflow/ and data/ inside the package; a checkout, at its root.
BUNDLED = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parents[1]


def paper_config() -> Any:
    """The workflow's default config, as it is written."""
    return yaml.safe_load((BUNDLED / "workflow/config/paper.yaml").read_bytes())


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """A scratch path that becomes ``path`` if the block succeeds, and vanishes if it doesn't."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex[:8]}.partial{path.suffix}")
    try:
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """Write ``text`` atomically."""
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: Path, value: object) -> None:
    """Write ``value`` atomically, as JSON that people can read."""
    write_text(path, json.dumps(value, indent=1, ensure_ascii=False) + "\n")


def csv_text(table: pd.DataFrame) -> str:
    """The project's CSV: eight significant digits, which is past float32's."""
    return table.to_csv(index=False, float_format="%.8g", lineterminator="\n")


def write_csv(path: Path, table: pd.DataFrame) -> None:
    """Write ``table`` atomically, as :func:`csv_text`."""
    write_text(path, csv_text(table))


def sha256(path: Path) -> str:
    """The hash of a file's bytes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
