"""The limits of gradient descent on linear models."""

import pandas as pd
from matplotlib.figure import Figure

from benign_overfitting.plots.lines import draw_lines
from benign_overfitting.plots.risks import ITERATIONS
from benign_overfitting.plots.style import panels


def draw(table: pd.DataFrame, title: str) -> Figure:
    figure, (squares, direction, norm) = panels(1, 3, title, (4.0, 3.7))
    draw_lines(
        squares,
        table,
        "least squares",
        title="(a) Least squares, more weights than samples",
        xlabel=ITERATIONS,
        ylabel="Relative distance to each solution",
        ylim=(1e-12, 3),
    )
    for axes, panel, heading, label in (
        (direction, "direction", "(b) Logistic: the direction", "Angle to the hard-margin SVM (°)"),
        (norm, "norm", "(c) Logistic: the length", "Norm of the weights"),
    ):
        frame = {"title": heading, "xlabel": ITERATIONS, "ylabel": label, "ylim": (0, None)}
        draw_lines(axes, table, panel, None, yscale="linear", **frame)
    return figure
