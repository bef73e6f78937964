"""Excess risk against dimension."""

import pandas as pd
from matplotlib.figure import Figure

from benign_overfitting.plots.style import GUIDE, colours, key, legend_below, panels


def draw(table: pd.DataFrame, title: str) -> Figure:
    figure, (axes,) = panels(1, 1, title, (6.6, 4.4))
    for n, colour in colours(table["n"]).items():
        run = table[table["n"] == n]
        axes.plot(run["dim"], run["closed_form"], color=colour, label=f"n = {n}")
        axes.plot(run["dim"], run["simulated"], "o", color=colour, markersize=3)
        axes.axvline(n, **GUIDE | {"color": colour})
    axes.set(yscale="log", xlabel="Features in the model, d", ylabel="Excess risk")
    axes.set_ylim(table["simulated"].min() / 1.5, 10)  # the peak has no top
    keys = [key("closed form"), key("simulation", marker="o", markersize=3, linestyle="none")]
    legend_below(axes, [*keys, key("d = n", **GUIDE)], columns=3)
    return figure
