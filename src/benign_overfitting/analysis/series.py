"""The long table of figures whose panels plot different things: panel, series, x, y."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike


def series(panel: str, name: str, x: ArrayLike, y: ArrayLike) -> pd.DataFrame:
    """The rows of one line. A single ``y`` is repeated."""
    across, up = np.broadcast_arrays(np.atleast_1d(x), y)
    return pd.DataFrame({"panel": panel, "series": name, "x": across * 1.0, "y": up * 1.0})


def first_draw(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["draw"] == table["draw"].min()] if "draw" in table else table


def lines(table: pd.DataFrame, panel: str) -> dict[str, pd.Series[float]]:
    """One panel's lines by name, each as y indexed by x. Of several draws it takes the first."""
    rows = first_draw(table[table["panel"] == panel]).set_index("x")
    return {str(name): line for name, line in rows.groupby("series", sort=False)["y"]}
