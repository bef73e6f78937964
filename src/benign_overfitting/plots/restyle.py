"""A figure in the style of someone else's paper."""

import tempfile
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benign_overfitting.errors import InputError
from benign_overfitting.plots.style import place_below

_NARROWEST_PANEL = 2.8  # inches


@contextmanager
def style_sheet(text: str) -> Iterator[None]:
    """Apply the ``text`` of a matplotlib style file. Signs that its fonts lack come from DejaVu."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "style").write_text(text, encoding="utf-8")
        try:
            settings = mpl.rc_params_from_file(path, fail_on_error=True, use_default_template=False)
        except (ValueError, KeyError) as error:
            raise InputError(f"the style file cannot be used: {error}") from error
    with mpl.rc_context(settings):
        mpl.rcParams["font.family"] = [
            *dict.fromkeys([*mpl.rcParams["font.family"], "DejaVu Sans"])
        ]
        yield


def fit(figure: Figure, width: float | None, title: bool) -> None:
    """Lay the figure out again at this ``width`` in inches, with as much height as that needs."""
    heading = figure.get_suptitle() * title
    figure.suptitle("").set_visible(False)
    if width is not None:
        _reflow(figure, width)
    if heading:
        size = mpl.font_manager.FontProperties(size=mpl.rcParams["figure.titlesize"]).get_size()
        text = textwrap.fill(" ".join(heading.split()), int(115 * figure.get_figwidth() / size))
        figure.suptitle(text, parse_math=False).set_visible(True)
        figure.set_figheight(figure.get_figheight() + text.count("\n") * size / 60)


def _reflow(figure: Figure, width: float) -> None:
    before = figure.axes[0].get_gridspec()
    assert before is not None
    columns = max(1, min(before.ncols, int(width / _NARROWEST_PANEL)))
    rows, panel_width = -(-len(figure.axes) // columns), width / columns
    grid = figure.add_gridspec(rows, columns)
    for place, axes in enumerate(figure.axes):
        axes.set_subplotspec(grid[place])
        axes.tick_params(labelleft=True, labelbottom=True)
        size = axes.title.get_fontproperties().get_size()
        heading = textwrap.fill(" ".join(axes.get_title().split()), int(100 * panel_width / size))
        axes.title.set_text(heading)
    legends = max(_narrowed_legend(axes, panel_width - 0.9) for axes in figure.axes)
    figure.set_size_inches(width, rows * (0.6 * panel_width + 1 + legends))


def _narrowed_legend(axes: Axes, width: float) -> float:
    """Make the legend one column, with its lines broken to ``width``, and give its height."""
    if (legend := axes.get_legend()) is None:
        return 0
    size = legend.get_texts()[0].get_fontproperties().get_size()
    labels = [
        textwrap.fill(text.get_text(), int(120 * width / size)) for text in legend.get_texts()
    ]
    handles = [handle for handle in legend.legend_handles if handle is not None]
    narrow = place_below(axes, handles, labels)
    return float(narrow.get_window_extent().height / axes.figure.dpi)
