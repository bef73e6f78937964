"""Finite networks against their kernel."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from benign_overfitting.plots.risks import ITERATIONS
from benign_overfitting.plots.style import GUIDE, INK, colours, key, legend_below, panels, size_axis

# Below this, a gap is within the trainer's own accuracy.
_RESOLUTION = 0.005
_APART = 0.1


def departure(gaps: pd.Series[float]) -> float:
    """The iteration at which the ``gaps`` first pass 0.1, on the lines that log axes show."""
    if not (apart := gaps.to_numpy() > _APART).any():
        return np.inf
    at = int(apart.argmax())
    ends = gaps.iloc[max(0, at - 1) : at + 1].clip(lower=np.finfo(float).tiny)
    return float(np.exp(np.interp(np.log(_APART), np.log(ends), np.log(ends.index))))


def draw(table: pd.DataFrame, title: str) -> Figure:
    figure, (risk, gap, when) = panels(1, 3, f"{title} (sphere, n = {table['n'].iloc[0]})")
    table = table[table["iteration"] > 0]
    risks = table.pivot_table(index="iteration", columns="width", values="train_risk")
    gaps = (risks.drop(columns=np.inf).div(risks[np.inf], axis=0) - 1).abs()
    leaves = gaps.apply(departure)
    for width, colour in (colours(gaps.columns) | {np.inf: INK}).items():
        run = table[table["width"] == width]
        label = "infinite width" if width == np.inf else f"m = {float(width):,.0f}"
        risk.plot(run["iteration"], run["train_risk"], color=colour, label=label)
        if width != np.inf:
            gap.plot(gaps.index, gaps[width], color=colour)
            stays = leaves[width] == np.inf
            at = gaps.index.max() if stays else leaves[width]
            when.plot(width, at, "^" if stays else "o", color=colour, markersize=8)
    gap.axhline(_APART, **GUIDE)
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
