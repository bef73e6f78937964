"""Median risk curves with bands: a panel for each experiment and noise level."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from benign_overfitting.plots.risks import draw_risks, line_keys
from benign_overfitting.plots.style import band_key, legend_below, lettered_panels


def draw(table: pd.DataFrame, title: str, experiments: dict[str, dict[str, Any]]) -> Figure:
    groups = [runs for _, runs in table.groupby(["experiment", "noise"], sort=False)]
    shown = [experiments[runs["experiment"].iloc[0]] for runs in groups]
    titles = [
        one["title"] + ("" if "σ" in one["title"] else f", noise σ = {runs['noise'].iloc[0]}")
        for one, runs in zip(shown, groups, strict=True)
    ]
    figure, axes = lettered_panels(titles, title, (5.0, 3.9), columns=2)
    for panel, experiment, runs in zip(axes, shown, groups, strict=True):
        draw_risks(panel, runs, log_risk=experiment["synthetic"], stars=False)
        legend_below(panel, [*line_keys(), band_key()], columns=2)
    return figure
