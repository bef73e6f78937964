"""Every figure that the settings call for."""

from benign_overfitting.pipeline import paths
from benign_overfitting.pipeline.figure import Figure, Group, Part
from benign_overfitting.pipeline.paper_figures import paper_figures
from benign_overfitting.pipeline.settings import Settings
from benign_overfitting.pipeline.study_figures import part_path, study_figures


class Plan:
    """``figures`` by name, and the studies' ``parts`` by path."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.figures = {figure.name: figure for figure in paper_figures(settings)}
        self.parts: dict[str, Part] = {}
        for figure, parts in study_figures(settings):
            self.figures[figure.name] = figure
            self.parts |= {part_path(part): part for part in parts}
        for name, sweep in settings.own_data.items():
            caption = "Empirical (dashed) and test (solid) risk on a table of your own."
            figure = Figure(
                f"figure_{name}", "Own data", caption, "curves", sweep.look, sweep=sweep
            )
            self.figures[figure.name] = figure

    def group(self, group: Group) -> list[str]:
        """The names of one group's figures."""
        return [name for name, figure in self.figures.items() if figure.group == group]

    def output(self, name: str, suffix: str) -> str:
        """A file in the folder of figures."""
        return str(self.settings.output / f"{name}.{suffix}")

    def raw(self, table: str) -> str:
        """A raw table from the chosen source."""
        pattern = paths.DOWNLOADED_TABLE if self.settings.source == "uci" else paths.BUNDLED_TABLE
        return pattern.format(table=table)

    def targets(self, name: str) -> list[str]:
        """A figure's three files. Its raw tables follow, so that a change of source is acted on."""
        files = [self.output(name, suffix) for suffix in ("png", "pdf", "csv")]
        return files + [self.raw(table) for table in self.figures[name].tables]
