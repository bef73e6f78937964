"""Which of the package's source files a module's results can depend on."""

import ast
from collections.abc import Collection
from functools import cache
from pathlib import Path

_ROOT = Path(__file__).parent


def _file(module: str) -> Path:
    return _ROOT.joinpath(*module.split(".")).with_suffix(".py")


@cache
def _imported_by(module: str) -> set[str]:
    names = set()
    for node in ast.walk(ast.parse(_file(module).read_bytes())):
        if isinstance(node, ast.ImportFrom):
            names |= {str(node.module), *(f"{node.module}.{name.name}" for name in node.names)}
        elif isinstance(node, ast.Import):
            names |= {name.name for name in node.names}
    ours = {name.partition(".")[2] for name in names if name.startswith(f"{_ROOT.name}.")}
    return {name for name in ours if _file(name).is_file()}


def source_files(*modules: str, without: Collection[str] = ()) -> list[Path]:
    """The files of ``modules`` (as in ``models.descent``) and of all that they import."""
    found, waiting = set(), set(modules)
    while waiting:
        found |= waiting
        waiting = set().union(*map(_imported_by, waiting)) - found - set(without)
    return sorted(map(_file, found))
