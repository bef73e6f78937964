"""Crossings under other splits, and the readings of the text that we tried."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benign_overfitting.analysis.paper import PRINTED_CROSSINGS
from benign_overfitting.plots.style import (
    BAND,
    GUIDE,
    band_key,
    colours,
    key,
    legend_below,
    panels,
    size_axis,
)


def draw(table: pd.DataFrame, title: str, readings_of: str = "Abalone") -> Figure:
    names = table["variant"].str.split(": ", expand=True).set_axis(["data", "kind"], axis=1)
    table = table.join(names)
    figure, axes = panels(2, 2, title, (5.0, 4.2))
    *tables, sphere, readings = (runs for _, runs in table.groupby("data", sort=False))
    for panel, letter, runs in zip(axes, "ab", tables, strict=False):
        for kind, colour in colours(runs["kind"]).items():
            rows = runs[runs["kind"] == kind]
            crossed = f"{rows['risk'].count()} of {len(rows)} runs cross"
            _band(panel, rows, "risk", colour, f"{kind}: {crossed}")
        panel.set(title=f"({letter}) {runs['data'].iloc[0]}", ylabel="Risk at the crossing")
    for (column, label), colour in zip(
        _LANDMARKS.items(), colours(_LANDMARKS).values(), strict=True
    ):
        _band(axes[2], sphere, column, colour, label)
    axes[2].set(title="(c) The sphere", yscale="log", ylabel="Iteration")
    for panel in axes[:3]:
        legend_below(panel, [band_key()], gap=0.65)
    _readings(axes[3], readings, PRINTED_CROSSINGS if readings_of == "Abalone" else {})
    axes[3].set_title(f"(d) {readings_of}: other setups")
    return figure


_LANDMARKS = {"iteration": "the crossing", "trough_iteration": "the trough"}


def _percentiles(runs: pd.DataFrame, by: str, column: str) -> list[pd.Series[float]]:
    return [runs.groupby(by, sort=False)[column].quantile(q) for q in (0.1, 0.5, 0.9)]


def _band(axes: Axes, runs: pd.DataFrame, column: str, colour: Any, label: str) -> None:
    low, median, high = _percentiles(runs, "n", column)
    axes.plot(median, "o-", color=colour, label=label, markersize=4)
    axes.fill_between(median.index, low, high, color=colour, **BAND)
    size_axis(axes, runs["n"])


def _readings(axes: Axes, runs: pd.DataFrame, printed: dict[int, tuple[int, float]]) -> None:
    diverges = (runs["status"] == "diverges").groupby(runs["kind"], sort=False).all()
    places = pd.Series(np.arange(len(diverges)), diverges.index)
    for n, colour in colours(runs["n"]).items():
        low, median, high = _percentiles(runs[runs["n"] == n], "kind", "iteration")
        spread, label = (median - low, high - median), f"n = {n:,}"
        axes.errorbar(
            median, places[median.index], xerr=spread, fmt="o", color=colour, label=label, ms=4
        )
        if n in printed:
            axes.axvline(printed[n][0], **GUIDE | {"color": colour})
    labels = [f"{kind} (diverges)" if bad else str(kind) for kind, bad in diverges.items()]
    axes.set_yticks(places, labels, fontsize=8)
    axes.set(xscale="log", xlabel="Iteration of the crossing", ylim=(len(places) - 0.5, -0.5))
    keys = [key("10th to 90th percentile"), *[key("the paper's", **GUIDE)] * bool(printed)]
    legend_below(axes, keys, gap=0.65)
