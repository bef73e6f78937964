"""One panel of risk curves: dashed empirical, solid excess, and ★ where they cross."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from benign_overfitting.analysis.crossings import Crossing, complexity, find_crossing
from benign_overfitting.plots.style import EMPIRICAL, EXCESS, STAR, colours, key

ITERATIONS = "Gradient descent iterations"


def line_keys(test_label: str = "Excess risk") -> list[Line2D]:
    """Legend entries for the two line styles."""
    return [key("Empirical risk", **EMPIRICAL), key(test_label, **EXCESS)]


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
    axes.plot(complexity(run), run["train_risk"], color=colour, **EMPIRICAL)
    axes.plot(complexity(run), run["test_risk"], color=colour, label=label, **EXCESS)


def draw_risks(axes: Axes, table: pd.DataFrame, log_risk: bool) -> None:
    """A colour for each n. Further seeds are thin lines behind the first."""
    for n, colour in colours(table["n"]).items():
        rows = table[table["n"] == n]
        first, *others = [run for _, run in rows.groupby("seed")] if "seed" in rows else [rows]
        for run in others:
            draw_pair(axes, run, (*colour, 0.25), None)
        crossing = find_crossing(first)
        draw_pair(axes, first, colour, f"n = {n:,}: {describe(crossing)}")
        fill = colour if crossing.status == "crossed" else "white"
        axes.plot(crossing.iteration, crossing.risk, color=fill, **STAR)
    xlabel = "Inverse regularisation 1/γ" if "gamma" in table else ITERATIONS
    axes.set(xscale="log", xlabel=xlabel, ylabel="Risk (mean squared error)")
    # Show the U-curves whole; the tails that race to zero or to infinity may leave the frame.
    risks = table[["train_risk", "test_risk"]]
    start = risks[complexity(table) == complexity(table).min()]
    if log_risk:
        axes.set_yscale("log")
        floor = max(table["test_risk"].min() / 4, risks.min().min() / 1.5)
        axes.set_ylim(floor, 1.5 * risks.max().max())
    else:
        low, high = axes.get_ylim()
        axes.set_ylim(max(low, 0), min(high, 1.25 * start.to_numpy().max()))
