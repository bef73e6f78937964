"""Errors on true and on shuffled labels."""

import pandas as pd
from matplotlib.figure import Figure

from benign_overfitting.analysis.series import first_draw
from benign_overfitting.plots.risks import ITERATIONS
from benign_overfitting.plots.style import GUIDE, TEST, TRAINING, colours, legend_below, panels


def draw(table: pd.DataFrame, title: str) -> Figure:
    table = first_draw(table)
    setting = f"width m = {table['width'].iloc[0]:,}, n = {table['n'].iloc[0]:,}"
    figure, (axes,) = panels(1, 1, f"{title} ({setting})", (6.6, 4.4))
    for labels, colour in colours(table["labels"]).items():
        run = table[table["labels"] == labels]
        for part, name, style in (("train", "training", TRAINING), ("test", "test", TEST)):
            errors = run[f"{part}_error"]
            axes.plot(run["iteration"], errors, color=colour, label=f"{labels}: {name}", **style)
    axes.axhline(0.5, label="chance", **GUIDE)
    axes.set(xscale="log", xlabel=ITERATIONS, ylabel="Share of signs wrong", ylim=(-0.01, 0.6))
    legend_below(axes, columns=3)
    return figure
