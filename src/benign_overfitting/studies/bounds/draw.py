"""The theorems' bounds beside what they bound."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from benign_overfitting.analysis.paper import THEOREM_CASE
from benign_overfitting.plots.lines import draw_lines
from benign_overfitting.plots.style import GUIDE, panels

_RIDGE, _FLOW = "Inverse regularisation 1/γ", "Flow time t"
_STYLES: dict[str, dict[str, Any]] = {
    "Theorem ": {"linestyle": "--"},
    "Theorem 3": {"label": "Theorem 3, on the approximation"},
    "Theorem 4": {"label": "Theorem 4, on the estimation"},
    "Theorem 8": {"label": "Theorem 8, on the approximation"},
    "true spectrum": {"linestyle": ":"},
    ", at ": {"linestyle": "-", "marker": "o"},
    "our bound": {"linestyle": "--"},
    "predicting": GUIDE,
}
_FIT = {"ylabel": "Training risk", "yscale": "linear", "ylim": (0, 1.05)}
_SPLIT = {"ylabel": "Error in the worst draw (L² norm)", "ylim": (1e-3, 3)}
_PANELS: dict[str, dict[str, Any]] = {
    "ridge fit": {"title": "(a) Ridge on pure noise, d = 5", "xlabel": _RIDGE, **_FIT},
    "flow fit": {"title": "(b) Infinite-width flow on pure noise", "xlabel": _FLOW, **_FIT},
    "by size": {
        "title": "(c) Pure noise, where ε = 0.1 is promised",
        "xlabel": "Sample size n",
        **_FIT,
    },
    "ridge split": {"title": "(d) Ridge: the split (3.1)", "xlabel": _RIDGE, **_SPLIT},
    "flow split": {"title": "(e) Infinite-width flow: the split (4.4)", "xlabel": _FLOW, **_SPLIT},
    "order 3": {
        "title": "(f) A target of order 3, d = 3",
        "xlabel": _FLOW,
        "ylabel": "Excess risk",
        "yscale": "linear",
        "ylim": (0, None),
    },
}


def draw(table: pd.DataFrame, title: str) -> Figure:
    figure, axes = panels(2, 3, title, (4.2, 4.0))
    axes[2].axhline(THEOREM_CASE["epsilon"], label="the promised risk ε", **GUIDE)
    for one, (panel, frame) in zip(axes, _PANELS.items(), strict=True):
        draw_lines(one, table, panel, _STYLES, **frame)
    return figure
