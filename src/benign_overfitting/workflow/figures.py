"""Each kind of entry in the config, and the figure that it stands for."""

import inspect
from dataclasses import dataclass, field
from importlib import import_module
from itertools import groupby, product
from typing import Any, Literal, Self

from pydantic import model_validator

from benign_overfitting.experiment import Experiment, FiniteWidth, Ridge, Training
from benign_overfitting.studies import KernelSize, Part, Shared, Study, Width
from benign_overfitting.sweeps.options import Options
from benign_overfitting.validation import Count, Noise, Positive, Strict, Values

DatasetName = Literal["abalone", "wine", "sphere"]
LabelledRun = tuple[dict[str, Any], Experiment]
# Starting Python takes as long as a short run, so repeats and small ridge paths share a job.
_BATCH, _SMALL_RIDGE = 10, 5000

_CURVES = (
    "Empirical (dashed) and excess (solid) risk against {axis}, a colour for each n. A star marks "
    "the point from which the excess risk stays above."
)
_REAL = " On real data the solid curve is the test error, which also holds the Bayes risk."


@dataclass(frozen=True)
class Figure:
    """A figure's table comes from runs, a ``study``'s ``parts``, or a user's ``sweep``.

    Each run comes with the labels that its rows get in the table. ``jobs`` holds the runs in
    groups that share one process. ``plot`` names the module that draws the table, with these
    ``options``. ``subject`` tells the claims what the figure was run on.
    """

    group: str
    caption: str
    plot: str
    options: dict[str, Any]
    jobs: list[list[LabelledRun]] = field(default_factory=list)
    study: Study | None = None
    parts: list[Part] = field(default_factory=list)
    sweep: Options | None = None
    subject: str = ""

    @property
    def runs(self) -> list[Experiment]:
        return [experiment for job in self.jobs for _, experiment in job]


class Curves(Strict):
    """Risk curves of one network, for each sample size and noise level."""

    data: DatasetName
    width: Width
    sizes: Values[Count]
    noise: Values[Noise]
    iterations: Count
    max_iterations: Count
    noise_column: bool = False

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.max_iterations < self.iterations:
            raise ValueError("max_iterations is less than iterations")
        return self

    def experiment(self, shared: Shared, n: int, noise: float, initialisation: int) -> Experiment:
        network = FiniteWidth(
            width=self.width,
            seed=initialisation,
            iterations=self.iterations,
            max_iterations=self.max_iterations,
            training=shared.training,
        )
        data = getattr(shared, self.data)
        return Experiment(data=data, n=n, noise=noise, seed=shared.seed, model=network)

    def title(self, shared: Shared) -> str:
        noise = f", noise σ = {self.noise[0]}" if len(self.noise) == 1 else ""
        return f"{getattr(shared, self.data).title}, width m = {self.width:,}{noise}"

    def figure(self, shared: Shared) -> Figure:
        by_noise = self.noise_column or len(self.noise) > 1
        runs = [
            (
                {"noise": noise, "n": n} if by_noise else {"n": n},
                self.experiment(shared, n, noise, shared.seed),
            )
            for noise, n in product(self.noise, self.sizes)
        ]
        data, title = getattr(shared, self.data), self.title(shared)
        # The paper prints two crossings, for Abalone with this noise.
        printed = data.tables == ("abalone",) and self.noise == [0.2]
        caption = f"{title}. {_CURVES.format(axis='iterations')}{_REAL if data.tables else ''}"
        caption += " Diamonds are the two crossings that the paper prints." if printed else ""
        options = {"title": title, "synthetic": not data.tables, "paper_points": printed}
        return Figure(
            "Paper", caption, "curves", options, [[run] for run in runs], subject=data.name
        )


class Repeats(Strict):
    """The crossings of another figure's curves, over ``seeds`` initialisations."""

    repeats: str
    seeds: Count

    def figure(self, shared: Shared, curves: object) -> Figure:
        if not isinstance(curves, Curves) or len(curves.noise) > 1:
            raise ValueError(
                f"it repeats {self.repeats}, which must be a figure of curves with one noise level"
            )

        def run(n: int, seed: int) -> LabelledRun:
            return {"n": n, "seed": seed}, curves.experiment(shared, n, curves.noise[0], seed)

        # The first seed's runs are those of the other figure.
        first, *others = range(shared.seed, shared.seed + self.seeds)
        batches = [[first], *(others[at : at + _BATCH] for at in range(0, len(others), _BATCH))]
        jobs = [[run(n, seed) for seed in seeds] for n, seeds in product(curves.sizes, batches)]
        title = f"{curves.title(shared)}, {self.seeds} initialisations"
        caption = (
            f"{title}. The mean crossing for each n, with the standard deviation of its iteration. "
            "Data and noise stay fixed. The legend counts any run without a confirmed crossing."
        )
        subject = getattr(shared, curves.data).name
        return Figure("Paper", caption, "crossings", {"title": title}, jobs, subject=subject)


class RidgePaths(Strict):
    """Risk curves of ridge regression, with a panel for each data set."""

    sizes: dict[DatasetName, Values[KernelSize]]
    noise: Noise
    smallest_gamma: Positive
    largest_gamma: Positive

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.smallest_gamma >= self.largest_gamma:
            raise ValueError("smallest_gamma must be less than largest_gamma")
        return self

    def figure(self, shared: Shared) -> Figure:
        path = self.model_dump(include={"smallest_gamma", "largest_gamma"})
        model = Ridge(**path, training=Training(**shared.training.hardware))

        def run(name: str, n: int) -> LabelledRun:
            data = getattr(shared, name)
            experiment = Experiment(data=data, n=n, noise=self.noise, seed=shared.seed, model=model)
            return {"data": data.title, "n": n}, experiment

        jobs = [
            [run(name, n) for n in batch]
            for name, sizes in self.sizes.items()
            for _, batch in groupby(sizes, lambda n: max(n, _SMALL_RIDGE))
        ]
        title = f"Kernel ridge regression with the NTK, noise σ = {self.noise}"
        caption = f"{title}. {_CURVES.format(axis='1/γ')}{_REAL}"
        options = {"title": title, "synthetic": [shared.sphere.title]}
        return Figure("Paper", caption, "curves", options, jobs)


def study_figure(study: Study, shared: Shared) -> Figure:
    """The study's docstring gives the title and the caption."""
    title, _, text = (inspect.getdoc(import_module(study.__module__)) or "").partition("\n")
    options = {"title": title} | study.drawing_options(shared)
    caption, parts = f"{title}. {' '.join(text.split())}", list(study.parts(shared))
    subject = shared.abalone.name
    return Figure(
        study.group, caption, study.folder(), options, study=study, parts=parts, subject=subject
    )


def own_figure(entry: Options, shared: Shared) -> Figure:
    """A sweep over a user's table. What its entry leaves open comes from the top of the config."""
    inherited = shared.training.model_dump(exclude_defaults=True) | {"seed": shared.seed}
    inherited = {name: value for name, value in inherited.items() if entry.takes(name)}
    sweep = Options.model_validate(inherited | entry.model_dump(exclude_unset=True))
    caption = "Empirical (dashed) and test (solid) risk on a table of your own."
    return Figure("Own data", caption, "curves", sweep.drawing_options, sweep=sweep)
