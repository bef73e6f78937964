"""A whole sweep: its results in memory, and in a folder."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock, Timeout
from matplotlib.axes import Axes

from benign_overfitting.analysis.summaries import landmarks
from benign_overfitting.errors import InputError
from benign_overfitting.files import atomic, csv_text, write_json, write_text
from benign_overfitting.plots.render import render
from benign_overfitting.plots.risks import plot_sweep
from benign_overfitting.sweeps.answer import medians, sentences
from benign_overfitting.sweeps.choices import Prepared, prepare
from benign_overfitting.sweeps.options import Options
from benign_overfitting.sweeps.runs import run_all
from benign_overfitting.sweeps.stored import Stored, settings_json
from benign_overfitting.validation import validated

RESULTS = (
    "curves.csv",
    "crossings.csv",
    "summary.csv",
    "figure.png",
    "figure.pdf",
    "settings.json",
)


@dataclass(frozen=True, eq=False, repr=False)
class SweepResult:
    """``settings`` holds every option as it was chosen, and ``notes`` what was left out.

    ``summary`` has a row for each run, and ``answer`` says in sentences what those rows show.
    """

    curves: pd.DataFrame
    crossings: pd.DataFrame
    settings: dict[str, Any]
    notes: list[str]
    summary: pd.DataFrame
    answer: list[str]

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the curves of the first noise level, on ``ax`` or on a new pyplot figure."""
        return plot_sweep(self.curves, self.settings["data"] == "sphere", ax)

    def __repr__(self) -> str:
        formats = {"best_at": "{:,.0f}".format}
        table = medians(self.summary).to_string(
            index=False, formatters=formats, float_format="{:.3g}".format
        )
        return "\n".join([table, "", *self.answer])

    def _repr_html_(self) -> str:
        table = medians(self.summary).to_html(index=False, float_format="{:.3g}".format)
        return table + "".join(f"<p>{escape(line)}</p>" for line in self.answer)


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
        settings: The ``settings.json`` of an earlier sweep, to repeat it. Options override it.
        options: Those of ``benign sweep``, with underscores: ``sizes=[100, 200]``, ``width="inf"``.
    """
    frame = data if isinstance(data, pd.DataFrame) else None
    if data is not None:
        options["data"] = "table" if isinstance(data, pd.DataFrame) else os.fspath(data)
    if target is not None:
        options["target"] = target
    stored = None if settings is None else Stored.read(Path(settings))
    given = stored.merged(options) if stored else validated(Options, options, "options")
    inputs = given.files if frame is None else []
    if out is not None:
        _require_free(Path(out), overwrite, inputs)

    prepared = prepare(given, frame)
    if stored and stored.expected_hash(options) not in (None, prepared.data_hash):
        raise InputError(f"{given.data} no longer holds the values that {settings} was run on")
    if stored:
        prepared = replace(prepared, chosen=[*{*prepared.chosen, *stored.chosen} - options.keys()])
    if out is None:
        return _run(prepared, None)
    with _locked(folder := Path(out)):
        _require_free(folder, overwrite, inputs)  # another sweep may have ended in the meantime
        try:
            result = _run(prepared, folder / "cells")
        except KeyboardInterrupt as interrupt:
            interrupt.add_note(f"Finished runs are kept in {folder}: the same command goes on.")
            raise
        _write(folder, result, prepared)
    return result


def _run(prepared: Prepared, cache: Path | None) -> SweepResult:
    curves, summary = run_all(prepared, cache)
    crossings = landmarks(curves, [key for key in ("noise", "n", "seed", "draw") if key in curves])
    if prepared.options.model == "krr":
        crossings.columns = crossings.columns.str.replace("iteration", "inverse_gamma")
    settings, answer = prepared.options.model_dump(), sentences(summary, prepared.options)
    return SweepResult(curves, crossings, settings, prepared.notes, summary, answer)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Keep other sweeps out of ``folder``. The lock ends with its process, however that ends."""
    new, lock = not folder.exists(), FileLock(folder / ".lock", blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(
            f"another sweep is writing to {folder}. Wait for it, or choose another --out"
        ) from None
    try:
        yield
    finally:
        # The file goes while it is still locked, so that no other sweep can hold a stale one.
        Path(lock.lock_file).unlink(missing_ok=True)
        lock.release()
        if new:
            with suppress(OSError):
                folder.rmdir()


def _require_free(folder: Path, overwrite: bool, inputs: list[Path]) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, and the results need a folder")
    taken = [folder / name for name in RESULTS if (folder / name).exists()]
    if own := [path for path in taken for data in inputs if data.exists() and path.samefile(data)]:
        raise InputError(f"{own[0]} is the data itself: choose another folder with --out")
    if taken and not overwrite:
        raise InputError(f"{taken[0]} exists. Choose another --out, or replace it with --overwrite")


def _write(folder: Path, result: SweepResult, prepared: Prepared) -> None:
    """No result is replaced until all are ready."""
    with ExitStack() as stack:
        curves, crossings, summary, png, pdf, settings = (
            stack.enter_context(atomic(folder / name)) for name in RESULTS
        )
        write_text(curves, csv_text(result.curves))
        write_text(crossings, csv_text(result.crossings))
        write_text(summary, csv_text(result.summary))
        render(result.curves, "curves", prepared.options.drawing_options, [png, pdf])
        write_json(settings, settings_json(prepared, folder))
