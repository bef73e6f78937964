"""From a table to picture files whose bytes repeat."""

import json
from collections.abc import Iterable
from contextlib import nullcontext
from importlib import import_module
from pathlib import Path
from typing import Any

import matplotlib as mpl
import pandas as pd
from matplotlib import ft2font

from benign_overfitting.files import PACKAGE
from benign_overfitting.plots.restyle import fit, style_sheet
from benign_overfitting.plots.style import theme

# A PNG says under this key how it was drawn, so that it can be drawn again and compared.
RECIPE_KEY = "benign-overfitting"


def renderer() -> dict[str, str]:
    """The libraries whose versions can move a pixel."""
    return {"matplotlib": mpl.__version__, "FreeType": ft2font.__freetype_version__}


def drawing_module(plot: str) -> str:
    """The module that draws ``plot``: a study's own, or one of those that figures share."""
    study = (PACKAGE / "studies" / plot / "draw.py").is_file()
    return f"{PACKAGE.name}.studies.{plot}.draw" if study else f"{PACKAGE.name}.plots.{plot}"


def render(table: pd.DataFrame, plot: str, options: dict[str, Any], paths: Iterable[Path]) -> None:
    """Draw ``table`` as the kind of ``plot`` into PNG and PDF files."""
    recipe = json.dumps({"plot": plot, "options": options, "renderer": renderer()})
    metadata: dict[str, dict[str, str | None]] = {
        ".png": {"Software": None, RECIPE_KEY: recipe},
        ".pdf": {"Creator": None, "Producer": None, "CreationDate": None},
    }
    options, style = dict(options), options.get("style", {})
    options.pop("style", None)
    with theme(), style_sheet(style["sheet"]) if style.get("sheet") else nullcontext():
        figure = import_module(drawing_module(plot)).draw(table, **options)
        if style:
            fit(figure, style["width"], style["title"])
        for path in paths:
            figure.savefig(path, metadata=metadata[path.suffix])
            figure.set_layout_engine("none")  # the next format keeps this layout
