"""The four panels of the paper's Figure 1."""

import pandas as pd
from matplotlib.figure import Figure

from benign_overfitting.analysis.crossings import find_trough
from benign_overfitting.plots.risks import draw_risks, line_keys
from benign_overfitting.plots.style import TROUGH, colours, key, legend_below, panels


def draw(table: pd.DataFrame, title: str, dim: int = 3) -> Figure:
    last = str(dim).translate(str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉"))
    network, linear, interpolation = (
        table[table["regime"] == regime] for regime in ("network", "linear", "interpolation")
    )
    parts = {
        f"(a) One n: f* = |x{last}|, width {network['width'].max():,.0f}": (
            network[network["n"] == network["n"].min()]
        ),
        "(b) The trough moves with n": network,
        "(c) Well specified: linear, 5 true features": linear,
        "(d) On to interpolation, at infinite width": interpolation,
    }
    figure, axes = panels(2, 2, title, (5.0, 4.2))
    for panel, (heading, part) in zip(axes, parts.items(), strict=True):
        draw_risks(panel, part, log_risk=True, stars=part is not linear)
        for n, colour in colours(part["n"]).items():
            trough = find_trough(part[part["n"] == n])
            panel.plot(trough.iteration, trough.test_risk, color=colour, mec="black", **TROUGH)
        panel.set_title(heading)
        legend_below(panel, [*line_keys(), key("Trough", **TROUGH)], columns=2)
    axes[2].set(xscale="linear", xlabel="Features in the model")
    return figure
