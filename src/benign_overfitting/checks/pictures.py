"""The second half of the figure diff: a table drawn by today's code against a stored picture."""

import json
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from benign_overfitting.arrays import Array
from benign_overfitting.errors import ArtifactError
from benign_overfitting.plots.render import RECIPE_KEY, render, renderer

# One pixel fails the check. Only a change too faint to see, as rounding makes, is let through.
_FAINT = 4


@dataclass(frozen=True, eq=False)
class Picture:
    """RGB ``pixels``, and the ``recipe`` that drew them: plot, options and renderer.

    A picture that was drawn here also has its ``pdf``.
    """

    pixels: Array
    recipe: dict[str, Any]
    pdf: bytes = b""

    @classmethod
    def read(cls, path: Path) -> Picture:
        try:
            with Image.open(path) as image:
                return cls(
                    np.asarray(image.convert("RGB")), json.loads(image.info.get(RECIPE_KEY, "{}"))
                )
        except (OSError, ValueError, SyntaxError) as error:
            raise ArtifactError(f"{path} is not a readable picture ({error})") from error

    @classmethod
    def draw(cls, table: pd.DataFrame, recipe: dict[str, Any]) -> Picture:
        with tempfile.TemporaryDirectory() as folder:
            png, pdf = Path(folder) / "figure.png", Path(folder) / "figure.pdf"
            try:
                render(table, recipe["plot"], recipe["options"], [png, pdf])
            except Exception as error:  # whatever stops one figure is that figure's finding
                raise ArtifactError(f"today's code cannot draw its table ({error!r})") from error
            return replace(cls.read(png), pdf=pdf.read_bytes())


def changed_pixels(first: Picture, second: Picture) -> Array:
    """Where two pictures differ, on a canvas that holds both."""
    height, width, _ = np.maximum(first.pixels.shape, second.pixels.shape)
    a, b = (
        np.pad(p.astype(int), ((0, height - len(p)), (0, width - p.shape[1]), (0, 0)))
        for p in (first.pixels, second.pixels)
    )
    return np.asarray(np.abs(a - b).max(axis=2) > _FAINT)


def difference(stored: Picture, today: Picture) -> str | None:
    """The size and place of a change in the drawing, or the library that explains it."""
    rows, columns = np.nonzero(changed_pixels(stored, today))
    if len(rows) == 0:
        return None
    size = (
        f"{len(rows):,} pixels differ, within x {columns.min()}–{columns.max()} "
        f"and y {rows.min()}–{rows.max()}"
    )
    then = stored.recipe.get("renderer", {})
    others = [
        f"{name} {then[name]}, and this is {now}"
        for name, now in renderer().items()
        if then.get(name, now) != now
    ]
    if others:
        return (
            f"it was drawn with a different renderer ({'; '.join(others)}), so the plotting code "
            f"cannot be judged; {size}. Install requirements.lock, or pass --numbers-only"
        )
    return size
