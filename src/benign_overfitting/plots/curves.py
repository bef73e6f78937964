"""Risk curves for growing n: Figures 2, 4, 6 and 8, the KRR figure and users' sweeps."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benign_overfitting.analysis.paper import PRINTED_CROSSINGS
from benign_overfitting.plots.risks import draw_risks, line_keys
from benign_overfitting.plots.style import colours, legend_below, panels

_COLUMNS = 3


def draw(
    table: pd.DataFrame,
    title: str,
    synthetic: list[str] | bool = False,
    paper_points: bool = False,
) -> Figure:
    """A panel for each data set or noise level in ``table``.

    ``synthetic`` says whether, or for which data sets, the test risk is the true excess risk.
    """
    by = "data" if "data" in table else "noise"
    groups = list(table.groupby(by, sort=False)) if by in table else [(None, table)]
    rows, columns = -(-len(groups) // _COLUMNS), min(len(groups), _COLUMNS)
    height = 4.2 + 0.1 * table["n"].nunique()
    size = (6.6 if len(groups) < _COLUMNS else 4.4, height if len(groups) < _COLUMNS else 4.8)
    figure, axes = panels(rows, columns, title, size)
    for panel, (value, part) in zip(axes, groups, strict=False):
        exact = synthetic if isinstance(synthetic, bool) else value in synthetic
        draw_risks(panel, part, log_risk=exact)
        if len(groups) > 1:
            panel.set_title(
                f"Noise σ = {value!s}" if by == "noise" else str(value), parse_math=False
            )
        if paper_points:
            _mark_paper(panel, part)
        keys = line_keys("Excess risk" if exact else "Excess risk (plus Bayes risk)")
        legend_below(panel, keys, columns=2 if columns < _COLUMNS else 1)
    for unused in axes[len(groups) :]:
        unused.remove()
    return figure


def _mark_paper(axes: Axes, table: pd.DataFrame) -> None:
    for n, colour in colours(table["n"]).items():
        if n in PRINTED_CROSSINGS:
            iteration, risk = PRINTED_CROSSINGS[n]
            axes.plot(
                iteration,
                risk,
                "D",
                color=colour,
                markerfacecolor="white",
                markeredgewidth=1.6,
                markersize=7,
                zorder=4,
                label=f"The paper's ★, n = {n:,}: ({iteration:,}, {risk})",
            )
