"""Each kind of entry in the config, and the figure that it stands for."""

import inspect
from collections.abc import Sequence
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
_BATCH, _SMALL_RIDGE = 20, 5000

_CURVES = (
    "Training risk (dashed) and test risk (solid) against {axis}, with a colour for each n. A star "
    "marks the point from which the test risk stays above the training risk."
)


@dataclass(frozen=True)
class Figure:
    """A figure's table comes from runs, a ``study``'s ``parts``, or a user's ``sweep``.

    Each run comes with the labels that its rows get in the table. ``jobs`` holds the runs in
    groups that share one process. ``plot`` names the module that draws the table, with these
    ``options``.
    """

    group: str
    caption: str
    plot: str
    options: dict[str, Any]
    jobs: list[list[LabelledRun]] = field(default_factory=list)
    study: Study | None = None
    parts: list[Part] = field(default_factory=list)
    sweep: Options | None = None
    # What becomes of the runs' curves: they stay, or give way to a summary.
    table: Literal["curves", "crossings", "summaries", "medians"] = "curves"

    @property
    def runs(self) -> list[Experiment]:
        return [experiment for job in self.jobs for _, experiment in job]

    @property
    def processes(self) -> list[tuple[list[Experiment], dict[int, dict[str, Any]]]]:
        """For each job, all that its process runs, and the labels of its own runs by their place.

        Batches that can share their training share a process. Single runs are other figures' too.
        """
        shared: dict[object, list[Experiment]] = {}
        processes = []
        for at, job in enumerate(self.jobs):
            key = tuple(experiment.without_test_set for _, experiment in job) if job[1:] else at
            runs = shared.setdefault(key, [])
            processes.append((runs, dict(enumerate((labels for labels, _ in job), len(runs)))))
            runs += [experiment for _, experiment in job]
        return processes


class Curves(Strict):
    """Risk curves of one network, for each sample size and noise level."""

    data: DatasetName
    width: Width
    sizes: Values[Count]
    noise: Values[Noise]
    iterations: Count
    max_iterations: Count
    noise_column: bool = False
    draws: Count = 1

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.max_iterations < self.iterations:
            raise ValueError("max_iterations is less than iterations")
        return self

    def experiment(
        self, shared: Shared, n: int, noise: float, draw: int = 0, repeat: int = 0
    ) -> Experiment:
        """Each draw has new samples, noise and initial weights. A repeat has new weights alone."""
        network = FiniteWidth(
            width=self.width,
            seed=shared.seed + draw + repeat,
            iterations=self.iterations,
            max_iterations=self.max_iterations,
            training=shared.training,
        )
        data = getattr(shared, self.data)
        return Experiment(data=data, n=n, noise=noise, seed=shared.seed + draw, model=network)

    def title(self, shared: Shared) -> str:
        data = getattr(shared, self.data)
        rows = ", shuffled" if data.tables and data.shuffle else ""
        noise = f", noise σ = {self.noise[0]}" if len(self.noise) == 1 else ""
        return f"{data.title}{rows}, width m = {self.width:,}{noise}"

    def jobs(
        self, shared: Shared, draws: int, labels: Sequence[str], **more: str
    ) -> list[list[LabelledRun]]:
        """The runs of ``draws`` draws. Of noise, n and draw, their rows get the ``labels``."""

        def run(noise: float, n: int, draw: int) -> LabelledRun:
            values = {"noise": noise, "n": n, "draw": draw}
            return more | {k: values[k] for k in labels}, self.experiment(shared, n, noise, draw)

        return [
            [run(noise, n, draw) for draw in batch]
            for noise, n, batch in product(self.noise, self.sizes, _batches(draws))
        ]

    def figure(self, shared: Shared) -> Figure:
        labels = ["noise"] * (self.noise_column or len(self.noise) > 1) + ["n"]
        jobs = self.jobs(shared, self.draws, labels + ["draw"] * (self.draws > 1))
        data, title = getattr(shared, self.data), self.title(shared) + _of_draws(self.draws)
        # The paper prints two crossings, for Abalone with this noise.
        printed = data.tables == ("abalone",) and self.noise == [0.2]
        caption = f"{title}. {_CURVES.format(axis='iterations')}"
        caption += " Diamonds are the two crossings that the paper prints." if printed else ""
        options = {"title": title, "synthetic": not data.tables, "paper_points": printed}
        return Figure("Paper", caption, "curves", options, jobs)


def _batches(count: int) -> list[range]:
    """The first is alone, as it is the run that other figures have too."""
    return [range(1), *(range(at, min(at + _BATCH, count)) for at in range(1, count, _BATCH))]


def _of_draws(draws: int) -> str:
    return f", median of {draws} draws" if draws > 1 else ""


class Repeats(Strict):
    """The crossings of another figure's curves, over ``seeds`` initialisations."""

    repeats: str
    seeds: Count

    def figure(self, shared: Shared, curves: object) -> Figure:
        if not isinstance(curves, Curves) or len(curves.noise) > 1:
            raise ValueError(
                f"it repeats {self.repeats}, which must be a figure of curves with one noise level"
            )

        def run(n: int, repeat: int) -> LabelledRun:
            experiment = curves.experiment(shared, n, curves.noise[0], repeat=repeat)
            return {"n": n, "seed": shared.seed + repeat}, experiment

        batches = product(curves.sizes, _batches(self.seeds))
        jobs = [[run(n, repeat) for repeat in batch] for n, batch in batches]
        title = f"{curves.title(shared)}, {self.seeds} initialisations"
        caption = (
            f"{title}. The mean crossing for each n, with the standard deviation of its iteration. "
            "Data and noise stay fixed. The legend counts any run without a confirmed crossing."
        )
        return Figure("Paper", caption, "crossings", {"title": title}, jobs, table="crossings")


class RidgePaths(Strict):
    """Risk curves of ridge regression, with a panel for each data set."""

    sizes: dict[DatasetName, Values[KernelSize]]
    noise: Noise
    smallest_gamma: Positive
    largest_gamma: Positive
    draws: Count = 1

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.smallest_gamma >= self.largest_gamma:
            raise ValueError("smallest_gamma must be less than largest_gamma")
        return self

    def figure(self, shared: Shared) -> Figure:
        path = self.model_dump(include={"smallest_gamma", "largest_gamma"})
        model = Ridge(**path, training=Training(**shared.training.hardware))

        def run(name: str, n: int, draw: int) -> LabelledRun:
            data = getattr(shared, name)
            experiment = Experiment(
                data=data, n=n, noise=self.noise, seed=shared.seed + draw, model=model
            )
            drawn = {"draw": draw} if self.draws > 1 else {}
            return {"data": data.title, "n": n} | drawn, experiment

        jobs = [
            [run(name, n, draw) for n, draw in product(batch, range(self.draws))]
            for name, sizes in self.sizes.items()
            for _, batch in groupby(sizes, lambda n: max(n, _SMALL_RIDGE))
        ]
        title = (
            f"Kernel ridge regression with the tangent kernel, "
            f"noise σ = {self.noise}{_of_draws(self.draws)}"
        )
        caption = f"{title}. {_CURVES.format(axis='1/γ')}"
        options = {"title": title, "synthetic": [shared.sphere.title]}
        return Figure("Paper", caption, "curves", options, jobs)


def study_figure(study: Study, shared: Shared) -> Figure:
    """The study's docstring gives the title and the caption."""
    title, _, text = (inspect.getdoc(import_module(study.__module__)) or "").partition("\n")
    options = {"title": title} | study.drawing_options(shared)
    caption, parts = f"{title}. {' '.join(text.split())}", list(study.parts(shared))
    return Figure(study.group, caption, study.folder(), options, study=study, parts=parts)


def own_figure(entry: Options, shared: Shared) -> Figure:
    """A sweep over a user's table. What its entry leaves open comes from the top of the config."""
    inherited = shared.training.model_dump(exclude_defaults=True) | {"seed": shared.seed}
    inherited = {name: value for name, value in inherited.items() if entry.takes(name)}
    sweep = Options.model_validate(inherited | entry.model_dump(exclude_unset=True))
    caption = "Training risk (dashed) and test risk (solid) on a table of your own."
    return Figure("Own data", caption, "curves", sweep.drawing_options, sweep=sweep)
