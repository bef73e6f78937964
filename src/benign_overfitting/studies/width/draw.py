"""Finite networks against their kernel."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from benign_overfitting.analysis.summaries import departures, kernel_gaps
from benign_overfitting.plots.risks import ITERATIONS
from benign_overfitting.plots.style import GUIDE, INK, colours, key, legend_below, panels, size_axis

# Below this, a gap is within the trainer's own accuracy.
_RESOLUTION = 0.005


def draw(table: pd.DataFrame, title: str) -> Figure:
    figure, (risk, gap, when) = panels(1, 3, f"{title} (sphere, n = {table['n'].iloc[0]})")
    table = table[table["iteration"] > 0]
    gaps, leaves = kernel_gaps(table), departures(table)
    for width, colour in (colours(gaps.columns) | {np.inf: INK}).items():
        run = table[table["width"] == width]
        label = "infinite width" if width == np.inf else f"m = {float(width):,.0f}"
        risk.plot(run["iteration"], run["train_risk"], color=colour, label=label)
        if width != np.inf:
            gap.plot(gaps.index, gaps[width], color=colour)
            stays = leaves[width] == np.inf
            at = gaps.index.max() if stays else leaves[width]
            when.plot(width, at, "^" if stays else "o", color=colour, markersize=8)
    gap.axhline(0.1, **GUIDE)
    logs = {"xscale": "log", "yscale": "log"}
    risk.set(title="(a) Training risk", xlabel=ITERATIONS, ylabel="Training risk", **logs)
    gap.set(title="(b) Distance from the kernel", xlabel=ITERATIONS, **logs)
    gap.set(ylabel="|network / kernel − 1|", ylim=(_RESOLUTION, None))
    when.set(title="(c) When the distance passes 0.1", ylabel="Iteration", yscale="log")
    size_axis(when, map(int, gaps.columns), "Width m")
    legend_below(risk, columns=2)
    if np.isinf(leaves).any():
        legend_below(when, [key("not by the end of the run", marker="^", linestyle="none")])
    return figure
