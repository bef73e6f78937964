"""Compare a folder of built figures with its baseline, or make it the baseline."""

import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from benign_overfitting.checks import pictures, tables
from benign_overfitting.checks.pictures import Picture
from benign_overfitting.errors import ArtifactError, InputError
from benign_overfitting.files import atomic, write_text
from benign_overfitting.pipeline.records import history

_SUFFIXES = (".csv", ".png")
_LEDGER = re.compile(r"(?<=<!-- ledger -->\n).*(?=<!-- /ledger -->)", re.DOTALL)


@dataclass
class Comparison:
    """One figure's ``problems``, with the two pictures that show them best."""

    name: str
    problems: list[str] = field(default_factory=list)
    expected: Picture | None = None
    actual: Picture | None = None


def _files(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise InputError(f"there is no folder {folder}")
    return sorted(p for p in folder.iterdir() if p.suffix in _SUFFIXES and p.name[0] != ".")


def compare(
    built: Path, reference: Path, only: list[str] | None = None, numbers_only: bool = False
) -> Iterator[Comparison]:
    """A comparison for each figure in either folder, or for those named in ``only``."""
    names = sorted({path.stem for path in _files(built) + _files(reference)})
    if not names:
        raise InputError(f"neither {built} nor {reference} holds a figure")
    if unknown := sorted(set(only or ()) - set(names)):
        raise InputError(f"there is no figure {unknown[0]}. The figures are: {', '.join(names)}")
    for name in only or names:
        result = Comparison(name)
        try:
            _compare(result, built, reference, numbers_only)
        except ArtifactError as error:
            result.problems.append(str(error))
        yield result


def _read(path: Path) -> pd.DataFrame:
    try:
        return pd.read_csv(path)
    except ValueError as error:
        raise ArtifactError(f"{path} is not a readable table ({error})") from error


def _compare(result: Comparison, built: Path, reference: Path, numbers_only: bool) -> None:
    csv, png = (result.name + suffix for suffix in _SUFFIXES)
    drawn = not numbers_only and ((built / png).exists() or (reference / png).exists())
    if drawn:
        result.expected, result.actual = (
            Picture.read(path) if path.exists() else None for path in (reference / png, built / png)
        )
    for folder, what in ((built, "the figure is missing"), (reference, "the baseline is missing")):
        if absent := [
            str(folder / n) for n in [csv, png][: 1 + drawn] if not (folder / n).exists()
        ]:
            result.problems.append(f"{what}: there is no {' and no '.join(absent)}")
    if result.problems:
        return

    new, old = _read(built / csv), _read(reference / csv)
    result.problems += tables.differences(new, old)
    if result.expected is None or result.actual is None:
        return
    # Drawing the reference's own numbers keeps numerical noise from hiding a change of style.
    recipe = result.actual.recipe or result.expected.recipe
    today = Picture.draw(old, recipe)
    if change := pictures.difference(result.expected, today):
        result.problems.append(f"the picture changed: {change}")
        result.actual = today
    elif not result.problems:
        fresh = today if new.equals(old) else Picture.draw(new, recipe)
        if change := pictures.difference(result.actual, fresh):
            result.problems.append(
                f"{built / png} is stale, not the drawing of its table: {change}"
            )


def accept(built: Path, reference: Path, page: Path | None = None) -> list[str]:
    """Copy the built figures over their baselines, and the ledger into ``page``."""
    files = _files(built)
    if not files:
        raise InputError(f"{built} holds no figure")
    for path in files:
        history(path)
    if page is not None:
        ledger = (built / "claims.md").read_text(encoding="utf-8")
        text, found = _LEDGER.subn(lambda _: ledger, page.read_text(encoding="utf-8"))
        if not found:
            raise InputError(f"{page} has no lines <!-- ledger --> and <!-- /ledger -->")
        write_text(page, text)
    for path in files:
        with atomic(reference / path.name) as scratch:
            shutil.copyfile(path, scratch)
    return [path.name for path in files]
