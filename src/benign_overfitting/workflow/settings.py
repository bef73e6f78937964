"""The workflow's config, checked once. workflow/config/paper.yaml explains each key."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, create_model, model_validator

from benign_overfitting.data.prepare import require_rows
from benign_overfitting.data.uci import TABLES, Service
from benign_overfitting.experiment import FiniteWidth, Rows, Sphere, Training
from benign_overfitting.models.limits import require_width
from benign_overfitting.studies import Shared, Study, find_studies
from benign_overfitting.sweeps.options import Options
from benign_overfitting.validation import Seed, Strict, Style, validated
from benign_overfitting.workflow.draws import Experiments, Medians
from benign_overfitting.workflow.figures import (
    Curves,
    Figure,
    Repeats,
    RidgePaths,
    own_figure,
    study_figure,
)

# An entry's kind shows in a key that only that kind has.
_KINDS = {
    "data": Curves,
    "repeats": Repeats,
    "smallest_gamma": RidgePaths,
    "experiments": Experiments,
    "medians_of": Medians,
}


def _uci(data: Rows) -> Rows:
    if data.table not in TABLES:
        raise ValueError(f"table must be one of {', '.join(TABLES)}, not {data.table!r}")
    return data


class Datasets(Strict):
    abalone: Annotated[Rows, AfterValidator(_uci)]
    wine: Annotated[Rows, AfterValidator(_uci)]
    sphere: Sphere


class Settings(Training):
    """The keys that every config has. :func:`parse_settings` adds one for each figure."""

    output: Path
    source: Literal["bundled", "uci"]
    uci: Service
    seed: Seed
    datasets: Datasets
    style: Style = Style()
    own_data: dict[Annotated[str, Field(pattern=r"^[A-Za-z0-9_]+$")], Options]

    @cached_property
    def figures(self) -> dict[str, Figure]:
        """Every figure, by name."""
        datasets = {name: self._dataset(name) for name in Datasets.model_fields}
        shared = Shared(seed=self.seed, training=Training.of(self), **datasets)
        figures = {}
        for name, entry in self._entries().items():
            try:
                figures[name] = self._figure(entry, shared)
            except ValueError as error:
                raise ValueError(f"{name}: {error}") from error
        for name, sweep in self.own_data.items():
            if f"figure_{name}" in figures:
                raise ValueError(f"own_data.{name}: figure_{name} exists; choose another name")
            figures[f"figure_{name}"] = own_figure(sweep, shared)
        style = self.style.drawing_options
        return {name: replace(f, options=style | f.options) for name, f in figures.items()}

    def _entries(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in type(self).model_fields if _is_figure(name)}

    def _dataset(self, name: str) -> Any:
        data = getattr(self.datasets, name)
        if isinstance(data, Rows) and data.standardise == "train" and data.test_rows is None:
            # One unit for every n needs one test set: the rows that no figure trains on.
            entries = self._entries().values()
            sizes = [max(e.sizes) for e in entries if isinstance(e, Curves) and e.data == name]
            sizes += [
                max(dict(e)["sizes"].get(name, [1])) for e in entries if isinstance(e, RidgePaths)
            ]
            spare = TABLES[data.table].rows - max(sizes, default=1)
            return data.model_copy(update={"test_rows": max(1, spare)})
        return data

    def _figure(
        self, entry: Curves | Repeats | RidgePaths | Experiments | Medians | Study, shared: Shared
    ) -> Figure:
        if isinstance(entry, Study):
            return study_figure(entry, shared)
        if isinstance(entry, Repeats):
            return entry.figure(shared, self._entries().get(entry.repeats))
        if isinstance(entry, Experiments | Medians):
            return entry.figure(shared, self._entries())
        figure = entry.figure(shared)
        for run in figure.runs:
            if isinstance(run.data, Rows):
                require_rows(run.n, TABLES[run.data.table].rows, run.data.test_rows)
            if isinstance(run.model, FiniteWidth):
                require_width(run.model.width, run.data.dim)
        return figure

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.output.name == "reference":
            raise ValueError(
                "output: a folder named reference holds baselines; see `benign accept`"
            )
        self.figures  # noqa: B018
        return self


def _is_figure(name: str) -> bool:
    return re.fullmatch(r"figure\w+", name, re.ASCII) is not None


def parse_settings(config: Mapping[str, Any]) -> Settings:
    """Snakemake's ``config``, checked. A study that it leaves out has its default settings."""
    studies = find_studies()
    entries = {**config, **{name: config.get(name, {}) for name in studies}}
    kinds: dict[str, Any] = {}
    for name, entry in entries.items():
        if _is_figure(str(name)) and isinstance(entry, Mapping):
            marked = (kind for mark, kind in _KINDS.items() if mark in entry)
            if kind := studies.get(name) or next(marked, None):
                kinds[name] = kind
    return validated(create_model("Settings", __base__=Settings, **kinds), entries, "config")
