"""Crossings and troughs over splits and draws, and the readings that we tried."""

import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from benign_overfitting.analysis.crossings import STATUSES
from benign_overfitting.analysis.paper import PRINTED_CROSSINGS
from benign_overfitting.plots.style import GUIDE, colours, key, legend_below, panels, size_axis

_STATUS_COLOURS = dict(zip(STATUSES, ("0.25", "0.8", "#cc78bc", "#ece133"), strict=True))


def draw(table: pd.DataFrame, title: str, readings_of: str = "Abalone") -> Figure:
    table = table.join(
        table["variant"].str.split(": ", expand=True).set_axis(["data", "kind"], axis=1)
    )
    figure, axes = panels(3, 4, title, (3.9, 3.3))
    for column, data in enumerate(table.loc[table["data"] != "Reading", "data"].unique()):
        when, risk, status = axes[column::4]
        runs = table[table["data"] == data]
        _bands(when, runs, "iteration", "trough_iteration")
        _bands(risk, runs, "risk", "trough_test_risk")
        when.set(title=data, yscale="log", ylabel="Iteration")
        risk.set(ylabel="Test risk")
        kinds = [
            key(f"{kind} ({runs.loc[runs['kind'] == kind, 'seed'].nunique()}×)", colour)
            for kind, colour in colours(runs["kind"]).items()
        ]
        marks = [key("crossing", marker="*", markersize=9), key("trough", marker="v", ls=":")]
        legend_below(risk, [*kinds, *marks], columns=2, gap=0.7)
        _shares(status, runs)
    readings = table[table["data"] == "Reading"]
    printed = PRINTED_CROSSINGS if readings_of == "Abalone" else {}
    _readings(axes[3], readings, "iteration", {n: point[0] for n, point in printed.items()})
    _readings(axes[7], readings, "risk", {n: point[1] for n, point in printed.items()})
    axes[3].set(
        title=f"{readings_of}: other readings", xscale="log", xlabel="Iteration of the crossing"
    )
    axes[7].set(xlabel="Risk at the crossing")
    legend_below(axes[7], [key("the paper's", **GUIDE)], columns=2)
    axes[11].axis("off")
    patches = [Patch(color=c, label=s.replace("_", " ")) for s, c in _STATUS_COLOURS.items()]
    axes[11].legend(handles=patches, title="Status", loc="center left")
    return figure


def _bands(axes: Axes, runs: pd.DataFrame, crossing: str, trough: str) -> None:
    for column, style in (
        (crossing, {"marker": "*", "markersize": 10}),
        (trough, {"marker": "v", "linestyle": ":"}),
    ):
        sns.lineplot(
            runs,
            x="n",
            y=column,
            hue="kind",
            palette=colours(runs["kind"]),
            estimator="median",
            errorbar=("pi", 80),
            err_kws={"alpha": 0.12},
            legend=False,
            ax=axes,
            **style,
        )
    size_axis(axes, runs["n"])


def _shares(axes: Axes, runs: pd.DataFrame) -> None:
    shares = pd.crosstab([runs["kind"], runs["n"]], runs["status"], normalize="index")
    names = [f"{kind}, {n:,}" for kind, n in shares.index]
    left = 0.0 * shares.iloc[:, 0]
    for status in (status for status in STATUSES if status in shares):
        axes.barh(names, shares[status], left=left, color=_STATUS_COLOURS[status])
        left = left + shares[status]
    axes.set(xlabel="Share of runs", xlim=(0, 1))
    axes.tick_params(axis="y", labelsize=7)
    axes.invert_yaxis()
    axes.grid(False)


def _readings(axes: Axes, readings: pd.DataFrame, column: str, printed: dict[int, float]) -> None:
    diverges = (readings["status"] == "diverges").groupby(readings["kind"]).transform("all")
    names = readings["kind"] + diverges.map({True: " (diverges)", False: ""})
    for n, colour in colours(readings["n"]).items():
        rows = readings["n"] == n
        axes.plot(
            readings.loc[rows, column], names[rows], "*", color=colour, ms=9, label=f"n = {n:,}"
        )
        if n in printed:
            axes.axvline(printed[n], **GUIDE | {"color": colour})
    axes.tick_params(axis="y", labelsize=7)
    axes.set_ylim(names.nunique() - 0.5, -0.5)
