"""The crossing of every draw: a panel for each experiment."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from benign_overfitting.plots.risks import mark_paper
from benign_overfitting.plots.style import colours, key, legend_below, lettered_panels

_MARKERS = "os^Dv"


def draw(table: pd.DataFrame, title: str, experiments: dict[str, dict[str, Any]]) -> Figure:
    titles = [experiment["title"] for experiment in experiments.values()]
    figure, axes = lettered_panels(titles, title, (4.9, 4.5), columns=2)
    for panel, (name, experiment) in zip(axes, experiments.items(), strict=True):
        runs = table[table["experiment"] == name]
        keys = _cloud(panel, runs)
        if experiment["paper_points"]:
            mark_paper(panel, runs, also_times=10)
        legend_below(panel, keys, columns=2)
    return figure


def _cloud(axes: Axes, runs: pd.DataFrame) -> list[Any]:
    markers = dict(zip(runs["noise"].unique(), _MARKERS * len(runs), strict=False))
    keys = []
    for n, colour in colours(runs["n"]).items():
        rows = runs[runs["n"] == n]
        for noise, marker in markers.items():
            points = rows.loc[rows["noise"] == noise, ["iteration", "risk"]].to_numpy().T
            axes.plot(*points, marker, color=colour, markersize=4, alpha=0.7, markeredgewidth=0)
        crossed = f"{rows['risk'].count()} of {len(rows)} cross"
        keys.append(key(f"n = {n:,}: {crossed}", colour, marker="o", ls="none"))
    if len(markers) > 1:
        keys += [key(f"σ = {noise}", marker=m, ls="none") for noise, m in markers.items()]
    if runs["risk"].count():
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.tick_params("x", labelsize=8)
        axes.tick_params("x", which="minor", labelbottom=False)
    axes.set(xlabel="Iteration of the crossing", ylabel="Risk at the crossing")
    return keys
