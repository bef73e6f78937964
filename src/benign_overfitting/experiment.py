"""An experiment: a data set, a sample size, a noise level and a model.

The workflow, the studies and ``benign sweep`` all describe their runs with these frozen values, and
call :meth:`Experiment.run`. The models load on first use, so that planning a build is quick.
"""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import Field
lazy import pandas as pd

from benign_overfitting.arrays import Array
from benign_overfitting.data.prepare import TARGETS, Standardise, sphere, split_table
from benign_overfitting.data.split import Split
from benign_overfitting.data.uci import TABLES
from benign_overfitting.identity import NUMERICAL_LIBRARIES
from benign_overfitting.validation import Count, Positive, Seed, Strict, Whole
lazy from benign_overfitting.models.descent import train_once
lazy from benign_overfitting.models.infinite import gamma_path, kernel_ridge, train_ntk
lazy from benign_overfitting.models.network import Network
lazy from benign_overfitting.models.run import Run, Schedule

Dim = Annotated[Whole, Field(ge=2)]


class Sphere(Strict):
    """Uniform points on the unit sphere. The ``target`` is x_d, its size or its sign."""

    dim: Dim
    test_rows: Count
    target: Literal["linear", "abs", "sign"] = "linear"

    @property
    def title(self) -> str:
        return f"Sphere, d = {self.dim}"

    @property
    def name(self) -> str:
        return "Sphere"

    @property
    def tables(self) -> tuple[str, ...]:
        """The names of the tables that :meth:`split` takes."""
        return ()

    def split(self, *, n: int, seed: int) -> Split:
        return sphere(n, self.dim, seed, self.test_rows, TARGETS[self.target])


class Rows(Strict):
    """How a table's rows are divided. ``table`` is a UCI table's name, or the hash of a user's."""

    table: str
    shuffle: bool
    test_rows: Count | None
    standardise: Standardise

    @property
    def title(self) -> str:
        return TABLES[self.table].title if self.table in TABLES else "Your table"

    @property
    def name(self) -> str:
        return self.title.split()[0]

    @property
    def dim(self) -> int:
        """A UCI table's number of features."""
        return len(TABLES[self.table].columns) - 1

    @property
    def tables(self) -> tuple[str, ...]:
        """The names of the tables that :meth:`split` takes."""
        return (self.table,)

    def split(self, values: Array, *, n: int, seed: int) -> Split:
        return split_table(values, n, seed=seed, **self.model_dump(exclude={"table"}))


class Training(Strict):
    """The options of ``train`` that all models of one config or sweep share."""

    learning_rate: Positive = 0.1
    method: Literal["leap", "step"] = "leap"
    device: str = "cpu"
    backend: Literal["torch"] | None = None

    @property
    def uses_torch(self) -> bool:
        return self.device != "cpu" or self.backend == "torch"

    @property
    def hardware(self) -> dict[str, Any]:
        """The options that kernel methods take too."""
        return {"device": self.device, "backend": self.backend}

    @property
    def libraries(self) -> tuple[str, ...]:
        """The libraries whose versions can change a result."""
        return (*NUMERICAL_LIBRARIES, *["torch"] * self.uses_torch)

    @staticmethod
    def of(settings: Strict) -> Training:
        """The training options among other ``settings``."""
        names = set(Training.model_fields)
        return Training(**settings.model_dump(include=names, exclude_none=True))


class FiniteWidth(Strict):
    """Gradient descent on the paper's network, initialised from ``seed``."""

    width: int
    seed: Seed
    iterations: Count
    max_iterations: Count | None = None
    training: Training

    @property
    def title(self) -> str:
        return f"width {self.width:,}, seed {self.seed}"

    def fit(self, data: Split) -> Run:
        return self.fit_once([data])[0]

    def fit_once(self, splits: Sequence[Split]) -> Sequence[Run]:
        """See :func:`benign_overfitting.models.descent.train_once`."""
        network = Network.antisymmetric(self.width, splits[0].dim, self.seed)
        schedule = Schedule.of(self.iterations, self.max_iterations, None)
        return train_once(network, splits, schedule, **self.training.model_dump())


class InfiniteWidth(Strict):
    """Gradient descent in the limit of infinite width."""

    iterations: Count
    max_iterations: Count | None = None
    training: Training

    @property
    def title(self) -> str:
        return "infinite width"

    def fit(self, data: Split) -> Run:
        options = self.training.model_dump(exclude={"method"})
        return train_ntk(data, self.iterations, max_iterations=self.max_iterations, **options)


class Ridge(Strict):
    """Kernel ridge regression along a path of γ."""

    smallest_gamma: Positive = 1e-8
    largest_gamma: Positive = 10
    kernel: Literal["ntk", "laplace", "gaussian"] = "ntk"
    training: Training

    @property
    def title(self) -> str:
        return "ridge regression"

    def fit(self, data: Split) -> Run:
        gammas = gamma_path(self.smallest_gamma, self.largest_gamma)
        return kernel_ridge(data, gammas, self.kernel, **self.training.hardware)


Model = FiniteWidth | InfiniteWidth | Ridge


class Experiment(Strict):
    """All that decides one pair of risk curves. ``seed`` draws the samples and their noise."""

    data: Sphere | Rows
    n: Count
    noise: float
    seed: Seed
    model: Model
    bias: bool = False

    @property
    def title(self) -> str:
        return f"{self.data.title}, n = {self.n:,}, noise {self.noise:g}, {self.model.title}"

    @property
    def without_test_set(self) -> Self:
        """Experiments that agree in this can share one training."""
        same = isinstance(self.data, Rows) and self.data.standardise == "table"
        if not (same and isinstance(self.model, FiniteWidth)):
            return self
        return self.model_copy(update={"data": self.data.model_copy(update={"test_rows": None})})

    def split(self, *values: Array) -> Split:
        """The samples, with their noise. Data from a table need its ``values``."""
        data = self.data.split(*values, n=self.n, seed=self.seed).with_noise(self.noise, self.seed)
        return data.with_bias() if self.bias else data

    def run(self, *values: Array) -> Run:
        """Fit the model to :meth:`split`."""
        return self.model.fit(self.split(*values))


def run_all(experiments: Sequence[Experiment], *values: Array) -> list[pd.DataFrame]:
    """Each experiment's curves. Those that differ only in their test set are trained once."""
    curves: dict[Experiment, pd.DataFrame] = {}
    for shared in dict.fromkeys(one.without_test_set for one in experiments):
        group = [one for one in dict.fromkeys(experiments) if one.without_test_set == shared]
        splits, model = [one.split(*values) for one in group], shared.model
        runs = model.fit_once(splits) if isinstance(model, FiniteWidth) else map(model.fit, splits)
        curves |= {one: run.curves for one, run in zip(group, runs, strict=True)}
    return [curves[one] for one in experiments]
