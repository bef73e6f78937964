"""The page of a failed diff: old and new curves overlaid, and both pictures, in one file."""

import base64
import io
from html import escape

import numpy as np
from PIL import Image

from benign_overfitting.arrays import Array
from benign_overfitting.checks.diff import Comparison
from benign_overfitting.checks.overlay import overlay
from benign_overfitting.checks.pictures import Picture, changed_pixels
from benign_overfitting.checks.tables import key_columns

_HEAD = """<!doctype html>
<html lang="en"><meta charset="utf-8"><title>Figure diff</title>
<style>
body { font: 15px/1.5 system-ui, sans-serif; margin: 2em }
.row { display: grid; grid-template-columns: repeat(3, 1fr); gap: 1em }
figure { margin: 0 } figcaption { font-weight: bold } img { width: 100%; border: 1px solid #ccc }
.curves img { width: auto; max-width: 100% }
</style>
"""


def page(failures: list[Comparison]) -> str:
    """The HTML for figures that have problems."""
    parts = [_HEAD, f"<h1>Figures that differ from their baseline: {len(failures)}</h1>"]
    for figure in failures:
        problems = "".join(f"<li>{escape(problem)}</li>" for problem in figure.problems)
        parts.append(f"<h2>{escape(figure.name)}</h2><ul>{problems}</ul>")
        if figure.tables:
            keys = key_columns(figure.name, figure.tables[0])
            if curves := overlay(*figure.tables, keys):
                parts.append(f'<p class="curves">{_image("Overlay", curves)}</p>')
        old, new = figure.expected, figure.actual
        if old or new:
            panes = (
                _pane("Expected", old.pixels if old else None),
                _pane("Actual", new.pixels if new else None),
                _pane("Difference", _highlighted(old, new) if old and new else None),
            )
            parts.append(f'<div class="row">{"".join(panes)}</div>')
    return "\n".join(parts) + "\n</html>\n"


def _highlighted(old: Picture, new: Picture) -> Array:
    """The expected picture, faded, with changed pixels in red."""
    changed = changed_pixels(old, new)
    canvas = np.full((*changed.shape, 3), 255, np.uint8)
    canvas[: len(old.pixels), : old.pixels.shape[1]] = 204 + old.pixels // 5
    canvas[changed] = (220, 0, 0)
    return canvas


def _image(name: str, png: bytes) -> str:
    return f'<img alt="{name}" src="data:image/png;base64,{base64.b64encode(png).decode()}">'


def _pane(caption: str, pixels: Array | None) -> str:
    body = "missing"
    if pixels is not None:
        buffer = io.BytesIO()
        Image.fromarray(pixels).save(buffer, "PNG")
        body = _image(caption, buffer.getvalue())
    return f"<figure><figcaption>{caption}</figcaption>{body}</figure>"
