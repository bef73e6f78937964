"""Full-batch against stochastic descent."""

import pandas as pd
from matplotlib.figure import Figure

from benign_overfitting.plots.lines import draw_lines
from benign_overfitting.plots.style import panels


def draw(table: pd.DataFrame, title: str) -> Figure:
    figure, (axes,) = panels(1, 1, title, (6.6, 4.4))
    frame = {"xlabel": "Passes over the data", "ylabel": "Loss above its minimum"}
    draw_lines(axes, table, "gap", None, ylim=(1e-6, 30), **frame)
    return figure
