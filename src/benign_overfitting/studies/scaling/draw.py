"""The floor of both risks against n: measured, predicted, and two ways to lower it."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benign_overfitting.plots.style import GUIDE, colours, key, legend_below, panels, size_axis

_FLOOR = "Floor of both risks, over σ²"


def draw(table: pd.DataFrame, title: str, width: int = 0) -> Figure:
    figure, (fixed, network, growing, spike) = panels(2, 2, title, (4.8, 4.1))

    def rows(model: str, dim: int | None = None) -> pd.DataFrame:
        return table[(table["model"] == model) & ((table["dim"] == dim) | (dim is None))]

    for dim, colour in colours(rows("ridge")["dim"]).items():
        _points(fixed, rows("ridge", dim), colour, f"d = {dim}")
        fixed.plot(rows("predicted", dim).set_index("n")["ratio"], color=colour, lw=1.2)
        for limit in rows("limit", dim)["ratio"]:
            fixed.plot(
                1, limit, "<", color=colour, clip_on=False, transform=fixed.get_yaxis_transform()
            )
    fixed.set_title("(a) Ridge regression in a fixed dimension")
    keys = [key("predicted", lw=1.2), key("its limit", marker="<", ls="none")]
    bars = key("range of the draws", marker="|", markersize=10, ls="none")

    first, second = colours(range(2)).values()
    _points(network, rows("network"), first, f"network of width {width:,}", shift=0.95)
    _points(network, rows("descent"), second, "infinite width", shift=1.05)
    dim = rows("descent")["dim"].max()
    network.set_title(f"(b) Gradient descent, d = {dim}")

    _points(growing, rows("growing"), first, "measured")
    growing.plot(
        rows("growing, predicted").set_index("n")["ratio"], color=first, label="predicted", lw=1.2
    )
    growing.set_title("(c) Ridge regression as the dimension grows, d³ = n²")

    _points(spike, rows("interpolation"), first, "tangent kernel")
    _points(spike, rows("spike"), second, "with a narrow spike added")
    spike.axhline(1, label="the noise variance", **GUIDE)
    spike.set_title(f"(d) Fitting the training labels exactly, d = {dim}")

    for axes in (fixed, network, growing, spike):
        axes.set(xscale="log", yscale="log", xlabel="Sample size n", ylabel=_FLOOR)
        legend_below(axes, [*keys * (axes is fixed), bars], columns=3 if axes is fixed else 2)
    network.set(yscale="linear", ylim=(0, None))
    size_axis(network, rows("descent")["n"])
    spike.set_ylabel("Excess risk, over σ²")
    return figure


def _points(axes: Axes, runs: pd.DataFrame, colour: Any, label: str, shift: float = 1) -> None:
    """Means with bars over all draws. ``shift`` sets two series side by side."""
    ratio = runs.groupby("n")["ratio"].agg(["mean", "min", "max"])
    spread = (ratio["mean"] - ratio["min"]).abs(), (ratio["max"] - ratio["mean"]).abs()
    axes.errorbar(
        ratio.index * shift, ratio["mean"], spread, fmt="o", color=colour, ms=4, lw=1, label=label
    )
