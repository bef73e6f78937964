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
from benign_overfitting.files import atomic, paper_config, write_text
from benign_overfitting.provenance import history
from benign_overfitting.studies import find_studies

# A PDF has no baseline: it is checked against the built table.
_SUFFIXES = (".csv", ".png")
_LEDGER = re.compile(r"(?<=<!-- ledger -->\n).*(?=<!-- /ledger -->)", re.DOTALL)


@dataclass
class Comparison:
    """One figure's ``problems``, with the two pictures and the two tables that show them."""

    name: str
    problems: list[str] = field(default_factory=list)
    expected: Picture | None = None
    actual: Picture | None = None
    tables: tuple[pd.DataFrame, pd.DataFrame] | None = None  # the baseline's, and the built one


def _names(folder: Path) -> set[str]:
    if not folder.is_dir():
        raise InputError(f"there is no folder {folder}")
    return {p.stem for p in folder.iterdir() if p.suffix in _SUFFIXES and p.name[0] != "."}


def _chosen(built: set[str], baselines: set[str], only: list[str] | None) -> list[str]:
    """Those named in ``only``, or else the project's figures and any other that has a baseline."""
    names = built | baselines
    if unknown := sorted(set(only or ()) - names):
        listed = ", ".join(sorted(names))
        raise InputError(f"there is no figure {unknown[0]}. The figures are: {listed}")
    return only or sorted(built & {*paper_config(), *find_studies(), "claims"} | baselines)


def compare(
    built: Path, reference: Path, only: list[str] | None = None, numbers_only: bool = False
) -> Iterator[Comparison]:
    """A comparison for each of the project's figures, or for those named in ``only``."""
    names = _chosen(_names(built), _names(reference), only)
    if not names:
        raise InputError(f"neither {built} nor {reference} holds one of the project's figures")
    for name in names:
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
    csv, png, pdf = (result.name + suffix for suffix in (*_SUFFIXES, ".pdf"))
    drawn = not numbers_only and ((built / png).exists() or (reference / png).exists())
    if drawn:
        result.expected, result.actual = (
            Picture.read(path) if path.exists() else None for path in (reference / png, built / png)
        )
    for folder, files, what in ((built, [png, pdf], "figure"), (reference, [png], "baseline")):
        if absent := [str(folder / n) for n in [csv, *files * drawn] if not (folder / n).exists()]:
            result.problems.append(f"the {what} is missing: there is no {' and no '.join(absent)}")
    if result.problems:
        return

    old, new = result.tables = _read(reference / csv), _read(built / csv)
    result.problems += tables.differences(new, old, tables.key_columns(result.name, old))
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
        if (built / pdf).read_bytes() != fresh.pdf:
            result.problems.append(f"{built / pdf} is stale, not the drawing of its table")


def accept(
    built: Path, reference: Path, only: list[str] | None = None, page: Path | None = None
) -> list[str]:
    """Copy the figures that ``compare`` takes over their baselines, and the ledger to ``page``."""
    present = _names(built)
    names = _chosen(present, present & _names(reference) if reference.exists() else set(), only)
    files = [path for name in names for s in _SUFFIXES if (path := built / f"{name}{s}").exists()]
    if not files:
        raise InputError(f"{built} holds none of the project's figures")
    for path in files:
        history(path)
    if page is not None:
        if "claims" not in names:
            raise InputError("--page rewrites the ledger, so `claims` must be accepted too")
        ledger = (built / "claims.md").read_text(encoding="utf-8")
        text, found = _LEDGER.subn(lambda _: ledger, page.read_text(encoding="utf-8"))
        if not found:
            raise InputError(f"{page} has no lines <!-- ledger --> and <!-- /ledger -->")
        write_text(page, text)
    for path in files:
        with atomic(reference / path.name) as scratch:
            shutil.copyfile(path, scratch)
    return [path.name for path in files]
