"""One panel of risk curves: dashed for training, solid for test, and ★ where they cross."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
lazy from matplotlib import pyplot

from benign_overfitting.analysis.crossings import Crossing, complexity, find_crossing
from benign_overfitting.analysis.draws import RISKS, median_curves
from benign_overfitting.analysis.paper import PRINTED_CROSSINGS
from benign_overfitting.plots.style import BAND, STAR, TEST, TRAINING, colours, key

ITERATIONS = "Gradient descent iterations"
_TOUCHING = 0.02  # the distance of two stars, as a share of the panel


def line_keys() -> list[Line2D]:
    """Legend entries for the two line styles."""
    return [key("Training risk", **TRAINING), key("Test risk", **TEST)]


def mark_paper(axes: Axes, table: pd.DataFrame, also_times: int = 1) -> None:
    """The paper's two printed crossings, and where they lie on a clock ``also_times`` as fast."""
    style: dict[str, Any] = {
        "markerfacecolor": "white",
        "markeredgewidth": 1.6,
        "markersize": 7,
        "zorder": 4,
    }
    for n, colour in colours(table["n"]).items():
        if n in PRINTED_CROSSINGS:
            iteration, risk = PRINTED_CROSSINGS[n]
            label = f"The paper's, n = {n:,}: ({iteration:,}, {risk})"
            axes.plot(iteration, risk, "D", color=colour, label=label, **style)
            if also_times > 1:
                label = f"The same, {also_times} times later"
                axes.plot(also_times * iteration, risk, "P", color=colour, label=label, **style)


def describe(crossing: Crossing) -> str:
    """A crossing's values, or why it has none."""
    if crossing.status == "from_start":
        return "above from the start"
    if crossing.status == "never":
        return "no crossing yet"
    when = f"{crossing.iteration:,.0f}" if crossing.iteration >= 10 else f"{crossing.iteration:.2g}"
    point = f"({when}, {crossing.risk:#.3g})"
    return f"★ {point}" if crossing.status == "crossed" else f"☆ {point}, unconfirmed"


def draw_pair(axes: Axes, run: pd.DataFrame, colour: object, label: str | None) -> None:
    """Both risks of one run. A log axis has no place for iteration 0."""
    run = run[complexity(run) > 0]
    axes.plot(complexity(run), run["train_risk"], color=colour, **TRAINING)
    axes.plot(complexity(run), run["test_risk"], color=colour, label=label, **TEST)
    for risk in (risk for risk in RISKS if f"low_{risk}" in run):
        axes.fill_between(
            complexity(run), run[f"low_{risk}"], run[f"high_{risk}"], color=colour, **BAND
        )


def _axes(axes: Axes | None) -> Axes:
    return axes or pyplot.subplots()[1]


def plot_run(curves: pd.DataFrame, crossing: Crossing, axes: Axes | None) -> Axes:
    """One run, in the caller's own style and next colour."""
    axes = _axes(axes)
    shown = curves[complexity(curves) > 0]
    (line,) = axes.plot(complexity(shown), shown["test_risk"], **TEST)
    axes.plot(complexity(shown), shown["train_risk"], color=line.get_color(), **TRAINING)
    axes.plot(crossing.iteration, crossing.risk, color=line.get_color(), **STAR)
    _label(axes, curves)
    axes.legend(handles=line_keys())
    return axes


def plot_sweep(curves: pd.DataFrame, log_risk: bool, axes: Axes | None) -> Axes:
    """A sweep's curves for its first level of noise, in the caller's own style."""
    axes = _axes(axes)
    first = curves[curves["noise"] == curves["noise"].iloc[0]] if "noise" in curves else curves
    draw_risks(axes, first, log_risk)
    axes.legend(handles=[*axes.get_legend_handles_labels()[0], *line_keys()], fontsize="small")
    return axes


def _label(axes: Axes, table: pd.DataFrame) -> None:
    xlabel = "Inverse regularisation 1/γ" if "gamma" in table else ITERATIONS
    axes.set(xscale="log", xlabel=xlabel, ylabel="Risk (mean squared error)")


def draw_risks(axes: Axes, table: pd.DataFrame, log_risk: bool, stars: bool = True) -> None:
    """A colour for each n. Further seeds are thin lines behind the first, and draws a band."""
    if "draw" in table:
        table = median_curves(table)
    marks = []
    for n, colour in colours(table["n"]).items():
        rows = table[table["n"] == n]
        first, *others = [run for _, run in rows.groupby("seed")] if "seed" in rows else [rows]
        for run in others:
            draw_pair(axes, run, (*colour, 0.25), None)
        crossing = find_crossing(first)
        draw_pair(axes, first, colour, f"n = {n:,}" + f": {describe(crossing)}" * stars)
        marks.append((crossing, colour))
    _label(axes, table)
    frame_risks(axes, table, log_risk)
    if stars:
        _draw_stars(axes, marks)


def _draw_stars(axes: Axes, marks: list[tuple[Crossing, Any]]) -> None:
    """A ★ is drawn larger for each later one that would cover it."""
    points = [(crossing.iteration, crossing.risk) for crossing, _ in marks]
    axes.autoscale_view()
    places = axes.transAxes.inverted().transform(axes.transData.transform(points))
    for at, (crossing, colour) in enumerate(marks):
        covering = np.sum(np.linalg.norm(places[at + 1 :] - places[at], axis=1) < _TOUCHING)
        style = STAR | {"markersize": STAR["markersize"] * (1 + 0.8 * covering)}
        axes.plot(*points[at], color=colour if crossing.status == "crossed" else "white", **style)


def frame_risks(axes: Axes, table: pd.DataFrame, log_risk: bool) -> None:
    """Show the U-curves whole. The tails that race to zero or to infinity may leave the frame."""
    start = table.loc[complexity(table) == complexity(table).min(), list(RISKS)]
    table = table[complexity(table) > 0]
    risks = table[list(RISKS)]
    if log_risk:
        axes.set_yscale("log")
        floor = max(table["test_risk"].min() / 4, risks.min().min() / 1.5)
        axes.set_ylim(floor, 1.5 * risks.max().max())
    else:
        with_bands = table.filter(regex="(train|test)_risk")
        low, high = with_bands.min().min(), with_bands.max().max()
        low, high = low - (high - low) / 20, high + (high - low) / 20
        axes.set_ylim(max(low, 0), min(high, 1.25 * start.to_numpy().max()))
