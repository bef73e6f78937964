"""The mean crossing over initialisations: Figures 5 and 7."""

import pandas as pd
from matplotlib.figure import Figure

from benign_overfitting.analysis.crossings import STATUSES
from benign_overfitting.analysis.summaries import summarise
from benign_overfitting.plots.style import STAR, colours, key, legend_below, panels


def draw(table: pd.DataFrame, title: str) -> Figure:
    """★ at the mean, a bar for the iteration's standard deviation and a dot for each run."""
    figure, (axes,) = panels(1, 1, title, (6.6, 4.2 + 0.15 * table["n"].nunique()))
    colour = colours(table["n"])
    for row in summarise(table).to_dict("records"):
        n = row["n"]
        runs = table[table["n"] == n]
        notes = [f"{row[s]} {s.replace('_', ' ')}" for s in STATUSES[1:] if row[s]]
        if row["crossed"]:
            spread = f" ± {row['iteration_sd']:,.0f}" if row["crossed"] > 1 else ""
            mean = f"iteration {row['iteration']:,.0f}{spread}, risk {row['risk']:#.3g}"
            notes.insert(0, f"{mean} ({row['crossed']} of {len(runs)} runs)")
        axes.plot(runs["iteration"], runs["risk"], ".", color=colour[n], alpha=0.45, markersize=5)
        point = row["iteration"], row["risk"]
        axes.errorbar(*point, xerr=row["iteration_sd"], color="black", capsize=4, lw=1, zorder=4)
        axes.plot(*point, color=colour[n], label=f"n = {n:,}: {'; '.join(notes)}", **STAR)
    if table["iteration"].notna().any():
        axes.set_xscale("log")
        axes.set_ylim(0, 1.15 * table["risk"].max())
    axes.set(xlabel="Iteration of the crossing", ylabel="Risk at the crossing")
    bar = key("Bar: standard deviation of the iteration. Dots: single runs", lw=1, color="black")
    legend_below(axes, [bar])
    return figure
