"""Naming a result by all that it depends on: its settings, data, code and libraries.

A result is stored under its key, so a change of any of these names a new file, and a return to an
earlier state finds the old one. File dates decide nothing.
"""

import ast
import hashlib
import json
import re
import sys
import tokenize
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import metadata
from importlib.util import cache_from_source
from pathlib import Path
from typing import Self

from pydantic_core import to_jsonable_python

from benign_overfitting.errors import ArtifactError
from benign_overfitting.files import PACKAGE, sha256

# What an experiment depends on, beside the package's top-level modules, which always count.
COMPUTING = ("analysis", "data", "models")
NUMERICAL_LIBRARIES = ("numpy", "scipy", "pandas", "numba", "llvmlite", "mpmath")


def key(*values: object) -> str:
    """A short hash of settings, paths and other hashes."""
    text = json.dumps(to_jsonable_python(values), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def keyed(title: str, *values: object) -> str:
    """A file name: ``title`` for people, and then the :func:`key` of ``values``."""
    words = re.findall(r"[a-z0-9_.]+", re.sub(r" = |,(?=\d)", "", title.lower()))
    return "-".join([*words, key(*values)])


def sources(*patterns: str) -> list[Path]:
    """The package's top-level modules, and the subpackages and files that ``patterns`` match."""
    found = [path for pattern in ("*.py", *patterns) for path in PACKAGE.glob(pattern)]
    files = {file for path in found for file in (path.rglob("*.py") if path.is_dir() else [path])}
    return sorted(file for file in files if not file.name.startswith("."))  # as editors leave


@dataclass(frozen=True, repr=False)
class Code:
    """Source ``files`` with their :func:`meaning`, and the ``versions`` of libraries."""

    files: dict[Path, str]
    versions: dict[str, str]
    _bytes: dict[Path, str]

    @classmethod
    def of(cls, files: Iterable[Path], libraries: Iterable[str]) -> Self:
        """The code as it is now."""
        texts = {path: path.read_bytes() for path in files}
        return cls(
            {path: meaning(text, path.name) for path, text in texts.items()},
            {name: _version(name) for name in ("python", *libraries)},
            {path: hashlib.sha256(text).hexdigest() for path, text in texts.items()},
        )

    @cached_property
    def key(self) -> str:
        """The same for every copy of this code, wherever it is installed."""
        return key([(path.name, digest) for path, digest in self.files.items()], self.versions)

    def __repr__(self) -> str:
        return self.key

    def require_unchanged(self) -> None:
        """Refuse to go on if the code is no longer what :attr:`key` stands for."""
        saved = [path for path, digest in self._bytes.items() if sha256(path) != digest]
        _version.cache_clear()
        now = Code.of(saved, self.versions)
        changed = [str(path) for path in saved if now.files[path] != self.files[path]]
        changed += [name for name in self.versions if now.versions[name] != self.versions[name]]
        if changed:
            raise ArtifactError(f"{changed[0]} changed during the build. Run it again")


@cache
def _version(library: str) -> str:
    if library == "python":
        return "{}.{}".format(*sys.version_info)
    try:
        return metadata.version(library)
    except metadata.PackageNotFoundError:
        return "not installed"


@cache
def meaning(text: bytes, name: str) -> str:
    """The hash of a Python or Snakemake file, without its comments and docstrings."""
    if name.endswith(".smk"):
        tokens = tokenize.tokenize(iter(text.splitlines(keepends=True)).__next__)
        words = (token.string.strip() for token in tokens)
        return key([word for word in words if word and not word.startswith(("#", '"""'))])
    return key(ast.dump(ast.parse(text, name, optimize=2)))


def drop_old_bytecode() -> None:
    """Python trusts its bytecode by a source file's date and size, which a copy can both keep.

    The time of a file's last change of status cannot be set back, so that is compared here.
    """
    for source in PACKAGE.rglob("*.py"):
        bytecode = Path(cache_from_source(source))
        with suppress(OSError):
            if bytecode.stat().st_mtime <= source.stat().st_ctime:
                bytecode.unlink()
