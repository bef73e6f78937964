"""A table's old and new curves on shared axes, for the page of a failed diff."""

import io
from collections.abc import Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from benign_overfitting.checks.tables import EXACT
from benign_overfitting.plots.style import colours, key, legend_below, panels, theme

_MAX_LABELS, _COLUMNS = 12, 3
_STYLES: dict[str, dict[str, Any]] = {
    "baseline": {"linewidth": 4, "alpha": 0.3},
    "built": {"linewidth": 1, "marker": "."},
}


def overlay(old: pd.DataFrame, new: pd.DataFrame, keys: Sequence[str]) -> bytes | None:
    """A PNG with a panel for each measured column, if the tables have curves of numbers."""
    *names, along = keys
    numeric = [name for name in old.select_dtypes("number") if name in new.select_dtypes("number")]
    if list(old) != list(new) or along not in numeric:
        return None
    both = pd.concat({"baseline": old, "built": new}, names=["table"]).reset_index(level=0)
    names = [name for name in names if name != "panel"]  # which is the title
    both["curve"] = [", ".join(f"{n} = {row[n]}" for n in names) for row in both.to_dict("records")]
    measures = [name for name in numeric if name not in keys]
    groups = list(both.groupby("panel", sort=False)) if "panel" in both else [("", both)]
    plots = [(str(title), rows, str(measure)) for title, rows in groups for measure in measures]
    with theme():
        shape = -(-len(plots) // _COLUMNS), min(len(plots), _COLUMNS)
        figure, axes = panels(*shape, "The baseline and the build", (5.0, 5.0))
        for panel, (title, rows, measure) in zip(axes, plots, strict=False):
            _draw(panel, rows, along, measure)
            panel.set_title(title, parse_math=False)
        for unused in axes[len(plots) :]:
            unused.remove()
        figure.savefig(picture := io.BytesIO(), format="png", dpi=100)
    return picture.getvalue()


def _draw(axes: Axes, rows: pd.DataFrame, along: str, measure: str) -> None:
    colour = colours(rows["curve"])
    for (table, curve), points in rows.groupby(["table", "curve"], sort=False):
        axes.plot(points[along], points[measure], color=colour[curve], **_STYLES[str(table)])
    for column, scale in ((along, axes.set_xscale), (measure, axes.set_yscale)):
        positive = rows[column][rows[column] > 0]
        if positive.max() > 100 * positive.min():
            scale("log", nonpositive="mask")
    if axes.get_yscale() == "log" and axes.dataLim.y1 > EXACT[1] > axes.get_ylim()[0]:
        # The diff passes over smaller values, which would leave no room for the others.
        axes.set_ylim(EXACT[1], 2 * axes.dataLim.y1)
    axes.set(xlabel=along, ylabel=measure)
    curves = [key(name.replace("$", r"\$"), c) for name, c in colour.items()]
    tables = [key(table, **style) for table, style in _STYLES.items()]
    legend_below(axes, tables + curves * (len(curves) <= _MAX_LABELS))
