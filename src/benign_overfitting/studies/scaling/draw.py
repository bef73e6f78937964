"""The least ε of Definition 1 against n."""

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from benign_overfitting.plots.style import colours, legend_below, panels, size_axis

_MODELS = {"descent": "Gradient descent", "ridge": "Kernel ridge regression"}


def draw(table: pd.DataFrame, title: str) -> Figure:
    figure, axes = panels(1, 2, title, (4.8, 4.0), sharey=True)
    for panel, (model, heading) in zip(axes, _MODELS.items(), strict=True):
        for dim, colour in colours(table["dim"]).items():
            runs = table[(table["model"] == model) & (table["dim"] == dim)]
            sns.lineplot(
                runs,
                x="n",
                y="ratio",
                errorbar=("pi", 100),
                color=colour,
                marker="o",
                label=f"d = {dim}",
                ax=panel,
            )
        panel.set(title=heading, ylim=(0, 0.8), ylabel="Least max(empirical, excess) / σ²")
        size_axis(panel, table["n"])
        legend_below(panel, columns=4)
    return figure
