"""The kernel's spectrum, and the lemmas."""

import pandas as pd
from matplotlib.figure import Figure

from benign_overfitting.plots.lines import draw_lines
from benign_overfitting.plots.style import GUIDE, panels

_ROUNDING = 1e-14


def draw(table: pd.DataFrame, title: str) -> Figure:
    figure, (orders, gram, least, lemmas) = panels(2, 2, title, (4.8, 4.1))
    draw_lines(
        orders,
        table[table["y"] > _ROUNDING],
        "orders",
        {
            "quadrature": {"marker": "o", "markerfacecolor": "none", "linestyle": "none"},
            "printed": {"marker": "x", "linestyle": "none"},
        },
        title="(a) Eigenvalues; odd orders from 3 are zero",
        xscale="linear",
        xlabel="Order h",
        ylabel="Eigenvalue",
    )
    draw_lines(
        gram,
        table,
        "gram",
        {"K/n": {"marker": ".", "linestyle": "none"}, "operator": {"drawstyle": "steps-mid"}},
        title="(b) The Gram matrix and the operator, d = 3",
        xlabel="Rank",
        ylabel="Eigenvalue",
    )
    least.axhline(0.5, label="trace / n = 1/2", **GUIDE)
    draw_lines(
        least,
        table,
        "least",
        {"measured": {"marker": "."}, "Lemma": {"linestyle": "--"}},
        title="(c) The least eigenvalue and its claimed bound",
        xlabel="Sample size n",
        ylabel="Least eigenvalue of K",
    )
    lemmas.axhline(1, label="the bound", **GUIDE)
    draw_lines(
        lemmas,
        table,
        "lemmas",
        {"": {"marker": "."}},
        title="(d) The other lemmas, d = 5",
        xlabel="Width m (Lemmas 15 and 16), or n (Lemma 17)",
        yscale="linear",
        ylabel="Worst draw over the bound",
        ylim=(0, None),
    )
    return figure
