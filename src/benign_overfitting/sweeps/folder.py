"""A whole sweep: its results in memory, and in a folder."""

import json
import os
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from benign_overfitting.analysis.summaries import landmarks
from benign_overfitting.errors import InputError
from benign_overfitting.files import atomic, csv_text, write_json, write_text
from benign_overfitting.plots.render import render
from benign_overfitting.sweeps.cells import run_cells
from benign_overfitting.sweeps.choices import prepare
from benign_overfitting.sweeps.options import Options
from benign_overfitting.validation import validated

RESULTS = ("curves.csv", "crossings.csv", "figure.png", "figure.pdf", "settings.json")


@dataclass(frozen=True, eq=False)
class SweepResult:
    """``settings`` holds every option as it was chosen, and ``notes`` what was left out."""

    curves: pd.DataFrame
    crossings: pd.DataFrame
    settings: dict[str, Any]
    notes: list[str]


def sweep(
    data: pd.DataFrame | str | os.PathLike[str] | None = None,
    target: str | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    settings: str | os.PathLike[str] | None = None,
    **options: Any,
) -> SweepResult:
    """Risk curves and crossings for growing n, on any table. See docs/own-data.md.

    Args:
        data: A DataFrame, a file, ``"abalone"``, ``"wine"``, ``"sphere"`` or ``"uci:ID"``.
        out: A folder for the tables, the figure and the settings. By default nothing is written.
        overwrite: Replace the results that ``out`` already holds.
        settings: The ``settings.json`` of an earlier sweep, to repeat it.
        options: Those of ``benign sweep``, with underscores: ``sizes=[100, 200]``, ``width="inf"``.
    """
    frame = data if isinstance(data, pd.DataFrame) else None
    earlier, data_hash = ({}, None) if settings is None else _read_settings(Path(settings))
    if data is not None:
        options["data"] = "table" if isinstance(data, pd.DataFrame) else os.fspath(data)
    if target is not None:
        options["target"] = target
    given = validated(Options, earlier | options, "options")
    folder = None if out is None else Path(out)
    if folder is not None:
        _require_free(folder, overwrite, given.files if frame is None else [])

    prepared = prepare(given, frame)
    if data_hash not in (None, prepared.data_hash) and not options.keys() & {"target", "features"}:
        raise InputError(f"{given.data} no longer holds the values that {settings} was run on")
    try:
        curves = run_cells(prepared, None if folder is None else folder / "cells")
    except KeyboardInterrupt as interrupt:
        if folder is not None:
            interrupt.add_note(f"Finished cells are kept in {folder}: the same command goes on.")
        raise
    crossings = landmarks(curves, [key for key in ("noise", "n", "seed") if key in curves])
    if given.model == "krr":
        crossings.columns = crossings.columns.str.replace("iteration", "inverse_gamma")
    result = SweepResult(curves, crossings, prepared.options.model_dump(), prepared.notes)
    if folder is not None:
        _write(folder, result, prepared.options.look, prepared.data_hash)
    return result


def _require_free(folder: Path, overwrite: bool, inputs: list[Path]) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, and the results need a folder")
    taken = [folder / name for name in RESULTS if (folder / name).exists()]
    if own := [path for path in taken for data in inputs if data.exists() and path.samefile(data)]:
        raise InputError(f"{own[0]} is the data itself: choose another folder with --out")
    if taken and not overwrite:
        raise InputError(f"{taken[0]} exists. Choose another --out, or replace it with --overwrite")


def _write(folder: Path, result: SweepResult, look: dict[str, Any], data_hash: str) -> None:
    """No result is replaced until all are ready."""
    with ExitStack() as stack:
        curves, crossings, png, pdf, settings = (
            stack.enter_context(atomic(folder / name)) for name in RESULTS
        )
        write_text(curves, csv_text(result.curves))
        write_text(crossings, csv_text(result.crossings))
        render(result.curves, "curves", look, [png, pdf])
        stored = {"options": result.settings, "data_sha256": data_hash, "notes": result.notes}
        write_json(settings, stored)


def _read_settings(path: Path) -> tuple[dict[str, Any], str]:
    try:
        stored = json.loads(path.read_bytes())
        return dict(stored["options"]), stored["data_sha256"]
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is not the settings.json of a sweep ({error!r})") from error
