"""What every model returns, and the points of a path at which it is measured."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from html import escape
from importlib import import_module

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
lazy from matplotlib.axes import Axes

from benign_overfitting.analysis.crossings import Crossing, Trough, find_crossing, find_trough
from benign_overfitting.arrays import Array, finite_array, positive_number, whole_number
from benign_overfitting.errors import InputError

# Ten round numbers to a decade, evenly spaced on a log axis (the R10 series).
_DECADE = (100, 125, 160, 200, 250, 315, 400, 500, 630, 800)
_STOPS = (100, 200, 500)
_MAX_ITERATIONS = np.iinfo(np.int64).max


@dataclass(frozen=True, eq=False)
class Model:
    """A fitted function of inputs with ``dim`` columns."""

    dim: int
    function: Callable[[Array], Array]

    def __call__(self, x: ArrayLike) -> Array:
        rows = finite_array("x", x, ndim=2)
        if rows.shape[1] != self.dim:
            raise InputError(f"x has {rows.shape[1]} columns, and the model takes {self.dim}")
        return self.function(rows)


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """``curves`` has ``iteration`` (or ``gamma``), ``train_risk`` and ``test_risk``.

    ``crossing`` is where the test risk passes the training risk for good. It is found on a fixed
    grid, whichever rows ``curves`` keeps. ``trough`` is where the least test risk was seen.
    """

    curves: pd.DataFrame
    crossing: Crossing
    trough: Trough
    model: Model | None = field(default=None, kw_only=True)

    def predict(self, x: ArrayLike) -> Array:
        """The model at the last iteration, or at the last γ, for each row of ``x``."""
        assert self.model is not None
        return self.model(x)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw both risks and the crossing, on ``ax`` or on a new pyplot figure."""
        # Looked up by name, because results must not depend on the code that draws them.
        risks = import_module("benign_overfitting.plots.risks")
        axes: Axes = risks.plot_run(self.curves, self.crossing, ax)
        return axes

    def __repr__(self) -> str:
        return f"{type(self).__name__} of {len(self.curves)} points\n{self.crossing}\n{self.trough}"

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>{self.curves.to_html(index=False, max_rows=10)}"

    @staticmethod
    def of(columns: dict[str, Array], kept: Array | slice, grid: Array | slice) -> Run:
        """The run with these risks, whose rows ``kept`` are the caller's and ``grid`` are fixed."""
        values = np.array([column[kept] for column in columns.values()]).T
        curves = pd.DataFrame(values, columns=_labels(*columns).copy(), copy=False)
        if "iteration" in columns:
            curves["iteration"] = columns["iteration"][kept]  # as whole numbers
        crossing = find_crossing({name: column[grid] for name, column in columns.items()})
        return Run(curves, crossing, find_trough(columns))


@cache
def _labels(*names: str) -> pd.Index:
    """Making these takes a fifth of the time of a whole path at n = 25."""
    return pd.Index(names)


class RidgePath:
    """The values of γ to solve for: those that the caller asks for, and the fixed grid."""

    def __init__(self, gammas: ArrayLike, top_eigenvalue: float) -> None:
        asked = self.checked(gammas)
        # The fixed grid starts above the top eigenvalue, where little is fitted yet.
        first = math.floor(math.log10(max(1, top_eigenvalue))) + 1
        grid = 10 ** (np.arange(10 * first, 10 * math.log10(asked.min()) + 1e-6, -1) / 10)
        self._asked, self._all = len(asked), np.concatenate([asked, grid, [asked.min()]])
        _, distinct, self._places = np.unique(-np.log(self._all).round(13), True, True)
        self.gammas = self._all[distinct]  # each once, from the largest down

    @staticmethod
    def checked(gammas: ArrayLike) -> Array:
        asked = finite_array("gammas", np.atleast_1d(gammas), ndim=1)
        positive_number("each gamma", float(asked.min()))
        return asked

    def run(self, train: Array, test: Array) -> Run:
        """The run with these risks at :attr:`gammas`."""
        risks = {"train_risk": train[self._places], "test_risk": test[self._places]}
        return Run.of({"gamma": self._all} | risks, slice(self._asked), slice(self._asked, None))


def _round_numbers(series: tuple[int, ...], below: int) -> set[int]:
    decades = range(math.ceil(math.log10(below + 1)))
    return {t for power in decades for s in series if (t := s * 10**power // 100) < below}


@dataclass(frozen=True)
class Schedule:
    """Risks are measured on the fixed ``grid``, and at the ``checkpoints`` that the caller keeps.

    A run may end at any of its ``stops``, which are in both.
    """

    grid: list[int]
    checkpoints: list[int]
    stops: set[int]

    @classmethod
    def of(
        cls, iterations: int, max_iterations: int | None, checkpoints: Iterable[int] | None
    ) -> Schedule:
        """Check the arguments of ``train``. The last iteration is always a checkpoint."""
        shortest = whole_number("iterations", iterations, 0)
        longest = shortest
        if max_iterations is not None:
            longest = whole_number("max_iterations", max_iterations, shortest)
        if longest > _MAX_ITERATIONS:
            raise InputError(f"a run can have at most {_MAX_ITERATIONS:.1e} iterations")
        stops = {shortest, longest} | {t for t in _round_numbers(_STOPS, longest) if t > shortest}
        grid = sorted({0} | _round_numbers(_DECADE, longest) | stops)
        if checkpoints is None:
            return cls(grid, grid, stops)
        if not np.iterable(checkpoints):
            raise InputError(f"checkpoints must list iterations, not be {checkpoints!r}")
        chosen = {whole_number("a checkpoint", t, 0) for t in checkpoints}
        if max(chosen, default=0) > longest:
            raise InputError(f"checkpoint {max(chosen)} is past the last iteration, {longest}")
        return cls(grid, sorted(chosen | stops), stops)

    @property
    def measured(self) -> list[int]:
        """Every iteration at which the risks are needed."""
        return sorted({*self.grid, *self.checkpoints})

    def record(self, risks: Iterator[tuple[float, float]]) -> Run:
        """Draw (training, test) risks for each of :attr:`measured`, until the run may end."""
        rows = []
        for iteration, (train, test) in zip(self.measured, risks, strict=True):
            rows.append((iteration, train, test))
            if iteration in self.stops:
                times, *both = map(np.array, zip(*rows, strict=True))
                columns = dict(
                    zip(("iteration", "train_risk", "test_risk"), (times, *both), strict=True)
                )
                run = Run.of(columns, np.isin(times, self.checkpoints), np.isin(times, self.grid))
                if run.crossing.status in ("crossed", "from_start"):
                    break
        return run
