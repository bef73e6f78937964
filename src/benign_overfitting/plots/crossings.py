"""The mean crossing over initialisations: Figures 5 and 7."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from benign_overfitting.analysis.crossings import STATUSES
from benign_overfitting.analysis.summaries import summarise
from benign_overfitting.plots.style import STAR, colours, key, legend_below, panels

_BAR: dict[str, Any] = {"color": "black", "capsize": 5, "linewidth": 1, "zorder": 6}


def draw(table: pd.DataFrame, title: str) -> Figure:
    """★ at the mean, with the iteration's standard deviation; then the same, enlarged."""
    figure, (axes, close) = panels(1, 2, title, (4.8, 4.0 + 0.15 * table["n"].nunique()))
    colour = colours(table["n"])
    for row in summarise(table).to_dict("records"):
        n = row["n"]
        runs = table[table["n"] == n]
        notes = [f"{row[s]} {s.replace('_', ' ')}" for s in STATUSES[1:] if row[s]]
        if row["crossed"]:
            spread = f" ± {row['iteration_sd']:,.0f}" if row["crossed"] > 1 else ""
            mean = f"iteration {row['iteration']:,.0f}{spread}, risk {row['risk']:#.3g}"
            notes.insert(0, f"{mean} ({row['crossed']} of {len(runs)} runs)")
        point, deviation = (row["iteration"], row["risk"]), row["iteration_sd"]
        axes.errorbar(*point, xerr=deviation, **_BAR)
        axes.plot(*point, color=colour[n], label=f"n = {n:,}: {'; '.join(notes)}", **STAR)
        close.errorbar(0, f"{n:,}", xerr=100 * deviation / point[0], **_BAR)
        offsets = 100 * (runs["iteration"] / point[0] - 1)
        close.plot(offsets, [f"{n:,}"] * len(runs), "o", color=colour[n], alpha=0.6, markersize=5)
    if (table["status"] == "crossed").any():
        axes.set_xscale("log")
        axes.set_ylim(0, 1.15 * table["risk"].max())
    axes.set(
        title="(a) Mean crossing", xlabel="Iteration of the crossing", ylabel="Risk at the crossing"
    )
    close.set(title="(b) The spread, enlarged", xlabel="Iteration, from its mean (%)", ylabel="n")
    close.margins(y=0.15)
    legend_below(axes)
    keys = [key("Standard deviation", "black", lw=1), key("One run", marker="o", ls="none", ms=5)]
    legend_below(close, keys)
    return figure
