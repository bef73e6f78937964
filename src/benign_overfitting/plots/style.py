"""The look that all figures share."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle
from string import ascii_lowercase
from typing import Any

import matplotlib as mpl
import matplotlib.style
import numpy as np
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.lines import Line2D

INK = "0.2"
TRAINING: dict[str, Any] = {"linestyle": "--"}
TEST: dict[str, Any] = {"linestyle": "-"}
STAR: dict[str, Any] = {
    "marker": "*",
    "markersize": 12,
    "markeredgecolor": "black",
    "markeredgewidth": 0.6,
    "linestyle": "none",
    "zorder": 5,
}
TROUGH: dict[str, Any] = {"marker": "v", "markersize": 6, "linestyle": "none", "zorder": 4}
BAND: dict[str, Any] = {"alpha": 0.18, "linewidth": 0}
GUIDE: dict[str, Any] = {"color": INK, "linestyle": ":", "linewidth": 1.2}

# The colour-blind palette of seaborn, with the most distinct hues first and yellow last.
_HUES = "0173b2 de8f05 029e73 d55e00 cc78bc 56b4e9 ca9161 949494 fbafe4 ece133".split()  # noqa: SIM905
_TICKS = {
    "color": "0.15",
    "labelsize": 9.68,
    "major.size": 4.8,
    "major.width": 1,
    "minor.size": 3.2,
    "minor.width": 0.8,
}
_THEME = {
    **{f"{axis}tick.{name}": value for axis in "xy" for name, value in _TICKS.items()},
    "axes.axisbelow": True,
    "axes.edgecolor": "0.15",
    "axes.grid": True,
    "axes.labelcolor": "0.15",
    "axes.linewidth": 1,
    "axes.prop_cycle": cycler(color=[f"#{hue}" for hue in _HUES]),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": "medium",
    "font.family": "DejaVu Sans",
    "font.size": 9.6 * 1.1,
    "grid.color": "0.92",
    "legend.fontsize": 8.5,
    "legend.frameon": False,
    "legend.title_fontsize": "medium",
    "lines.linewidth": 1.6,
    "lines.markersize": 4.8,
    "lines.solid_capstyle": "round",
    "patch.edgecolor": "white",
    "patch.force_edgecolor": True,
    "patch.linewidth": 0.8,
    "pdf.fonttype": 42,
    "savefig.dpi": 150,
    "text.color": "0.15",
}


@contextmanager
def theme() -> Iterator[None]:
    """Our style in place of the user's matplotlibrc, for as long as the block lasts."""
    with matplotlib.style.context(["default", _THEME]):
        yield


def colours[K](keys: Iterable[K]) -> dict[K, Any]:
    """A colour-blind-safe colour for each distinct key, in order of appearance."""
    distinct = list(dict.fromkeys(keys))
    palette: Any = [f"#{hue}" for hue in _HUES]
    if len(distinct) > len(palette):
        palette = mpl.colormaps["viridis"](np.linspace(0, 1, len(distinct) + 2)[1:-1])
    return dict(zip(distinct, map(to_rgb, palette), strict=False))


def panels(
    rows: int, columns: int, title: str, size: tuple[float, float] = (4.4, 3.7), **sharing: Any
) -> tuple[Figure, list[Axes]]:
    """A titled figure and its axes, row by row. ``size`` is one panel's, in inches."""
    figure = Figure(figsize=(size[0] * columns, size[1] * rows + 0.3), layout="constrained")
    # matplotlib's own wrapping would read a user's $ as mathematics.
    figure.suptitle(textwrap.fill(title, int(11 * figure.get_figwidth())), parse_math=False)
    return figure, list(figure.subplots(rows, columns, squeeze=False, **sharing).flat)


def lettered_panels(
    titles: Sequence[str], title: str, size: tuple[float, float], columns: int, **sharing: Any
) -> tuple[Figure, list[Axes]]:
    """:func:`panels` with the ``titles``, lettered from (a)."""
    columns = min(columns, len(titles))
    figure, axes = panels(-(-len(titles) // columns), columns, title, size, **sharing)
    for panel, letter, heading in zip(axes, cycle(ascii_lowercase), titles, strict=False):
        text = f"({letter}) {heading}"
        if len(text) > 10 * size[0]:
            text = ",\n".join(text.rsplit(", ", 1))
        panel.set_title(text * (len(titles) > 1), parse_math=False)
    for unused in axes[len(titles) :]:
        unused.remove()
    return figure, axes[: len(titles)]


def band_key(draws: int | None = None) -> Line2D:
    label = "10th to 90th percentile" + f" of {draws} draws" * bool(draws)
    return key(label, alpha=BAND["alpha"], linewidth=7, solid_capstyle="butt")


def key(label: str, color: Any = INK, **style: Any) -> Line2D:
    """A legend entry that stands for a style, not for one line."""
    return Line2D([], [], label=label, color=color, **style)


def legend_below(
    axes: Axes, extra: Iterable[Line2D] = (), columns: int = 1, gap: float = 0.5
) -> None:
    """The legend ``gap`` inches under the axes, where it can hide no curve."""
    handles = [*axes.get_legend_handles_labels()[0], *extra]
    place_below(axes, handles, [str(handle.get_label()) for handle in handles], columns, gap)


def place_below(
    axes: Axes, handles: Sequence[Any], labels: Sequence[str], columns: int = 1, gap: float = 0.5
) -> Legend:
    below = axes.transAxes + mpl.transforms.ScaledTranslation(0, -gap, axes.figure.dpi_scale_trans)
    return axes.legend(
        handles,
        labels,
        ncols=columns,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=below,
    )


def size_axis(axes: Axes, sizes: Iterable[int], label: str = "Sample size n") -> None:
    """A logarithmic horizontal axis with a tick at each size."""
    ticks = sorted({int(size) for size in sizes})
    axes.set(xscale="log", xlabel=label)
    gaps = np.diff(np.log(ticks))
    crowded = len(gaps) > 0 and gaps.min() < gaps.sum() / 8
    axes.set_xticks(ticks, [f"{tick:,}" for tick in ticks], fontsize=8, rotation=45 * crowded)
    axes.set_xticks([], minor=True)
