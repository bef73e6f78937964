"""The figures that repeat other figures' experiments over many draws."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any

from pydantic import Field

from benign_overfitting.data.uci import TABLES
from benign_overfitting.studies import Shared
from benign_overfitting.validation import Count, Strict
from benign_overfitting.workflow.figures import Curves, Figure


class Redrawn(Strict):
    """A figure's experiment, by default that of the figure of the same name.

    With ``one_test_set``, every n is tested on the rows that the largest n leaves. With ``shuffle``
    as well, each draw shuffles the rows anew.
    """

    draws: Count
    figure: str | None = None
    one_test_set: bool = False
    shuffle: bool = False

    def changed(self, shared: Shared, curves: Curves) -> Shared:
        data = getattr(shared, curves.data)
        if not data.tables:
            return shared
        changes: dict[str, Any] = {"shuffle": True, "standardise": "train"} if self.shuffle else {}
        if (self.one_test_set or self.shuffle) and data.test_rows is None:
            changes["test_rows"] = TABLES[data.table].rows - max(curves.sizes)
        return shared.model_copy(update={curves.data: data.model_copy(update=changes)})


class Experiments(Strict):
    """The crossings of every draw of each of the ``experiments``."""

    experiments: dict[Annotated[str, Field(pattern=r"^\w+$")], Redrawn]

    def figure(self, shared: Shared, entries: Mapping[str, Any]) -> Figure:
        jobs, panels = [], {}
        for name, redrawn in self.experiments.items():
            if not isinstance(curves := entries.get(redrawn.figure or name), Curves):
                raise ValueError(f"{redrawn.figure or name} is not a figure of curves")
            own = redrawn.changed(shared, curves)
            jobs += curves.jobs(own, redrawn.draws, ["draw", "noise", "n"], experiment=name)
            data = getattr(own, curves.data)
            fixed = ", one test set" if redrawn.one_test_set and not redrawn.shuffle else ""
            panels[name] = {
                "title": f"{curves.title(own)}{fixed}",
                "data": data.name,
                "synthetic": not data.tables,
                "paper_points": name == "figure2" and curves.figure(own).options["paper_points"],
            }
        title = "The crossing in every draw, on networks of the paper's widths"
        caption = (
            f"{title}. Each draw has new noise, new initial weights and, where the rows are "
            "random, "
            "new rows. The legends count the runs that have no crossing."
        )
        options = {"title": title, "experiments": panels}
        return Figure("Replication", caption, "clouds", options, jobs, table="summaries")


class Medians(Strict):
    """The median curves of the draws that another figure has."""

    medians_of: str

    def figure(self, shared: Shared, entries: Mapping[str, Any]) -> Figure:
        if not isinstance(draws := entries.get(self.medians_of), Experiments):
            raise ValueError(f"{self.medians_of} is not a figure of draws")
        figure = draws.figure(shared, entries)
        title = "Median risk curves over the draws, on networks of the paper's widths"
        caption = f"{title}. Bands run from the 10th to the 90th percentile."
        options = figure.options | {"title": title}
        return replace(figure, caption=caption, plot="medians", options=options, table="medians")
