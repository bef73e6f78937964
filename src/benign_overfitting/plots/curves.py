"""Risk curves for growing n: Figures 2, 4, 6 and 8, the KRR figure and users' sweeps."""

import pandas as pd
from matplotlib.figure import Figure

from benign_overfitting.plots.risks import draw_risks, frame_risks, line_keys, mark_paper
from benign_overfitting.plots.style import band_key, legend_below, lettered_panels

_COLUMNS = 3


def draw(
    table: pd.DataFrame,
    title: str,
    synthetic: list[str] | bool = False,
    paper_points: bool = False,
) -> Figure:
    """A panel for each data set or noise level in ``table``.

    ``synthetic`` says whether, or for which data sets, the risks get a logarithmic axis.
    """
    by = "data" if "data" in table else "noise"
    groups = list(table.groupby(by, sort=False)) if by in table else [(None, table)]
    few = len(groups) < _COLUMNS
    size = (6.6, 4.2 + 0.1 * table["n"].nunique()) if few else (4.4, 4.8)
    titles = [f"Noise σ = {value!s}" if by == "noise" else str(value) for value, _ in groups]
    shared = by == "noise"
    figure, axes = lettered_panels(titles, title, size, _COLUMNS, sharex=shared, sharey=shared)
    for panel, (value, part) in zip(axes, groups, strict=True):
        draw_risks(panel, part, synthetic if isinstance(synthetic, bool) else value in synthetic)
        if paper_points:
            mark_paper(panel, part)
        bands = [band_key(part["draw"].nunique())] if "draw" in part else []
        legend_below(panel, line_keys() + bands, columns=1 + few)
    if shared and len(groups) > 1:
        frame_risks(axes[0], table, log_risk=bool(synthetic))
        for at, panel in enumerate(axes):
            panel.yaxis.label.set_visible(at % _COLUMNS == 0)
    return figure
