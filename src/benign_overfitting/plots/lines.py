"""One panel of a long table (see analysis/series.py)."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from benign_overfitting.analysis.series import lines
from benign_overfitting.plots.style import colours, legend_below


def draw_lines(
    axes: Axes,
    table: pd.DataFrame,
    panel: str,
    styles: dict[str, dict[str, Any]] | None = None,
    **frame: Any,
) -> None:
    """Each series as a line, on log axes unless ``frame`` says otherwise.

    A series takes the ``styles`` whose key its name contains. Names alike up to a colon share a
    colour.
    """
    found = lines(table, panel)
    colour = colours(name.partition(":")[0] for name in found)
    for name, line in found.items():
        style = {"color": colour[name.partition(":")[0]], "label": name}
        for word, extra in (styles or {}).items():
            style |= extra if word in name else {}
        axes.plot(line.index, line, **style)
    axes.set(xscale=frame.pop("xscale", "log"), yscale=frame.pop("yscale", "log"))
    axes.set(**frame)
    if len(found) > 1:
        legend_below(axes, columns=2 if len(found) > 3 else 1)
