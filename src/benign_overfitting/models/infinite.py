"""Kernel methods: descent at infinite width, and kernel ridge regression."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache, partial

import numpy as np
from numpy.typing import ArrayLike

from benign_overfitting.arrays import Array, distinct_rows, positive_number
from benign_overfitting.data.split import Split
from benign_overfitting.errors import InputError
from benign_overfitting.models import bases, gram
from benign_overfitting.models.dense import Spectrum
from benign_overfitting.models.filters import Filter, descent_filter, ridge_filter
from benign_overfitting.models.kernels import KernelModel, KernelName, resolve
from benign_overfitting.models.krylov import Krylov, UnresolvedError
from benign_overfitting.models.limits import MAX_DENSE_SAMPLES, require_kernel_size
from benign_overfitting.models.ntk import ntk
from benign_overfitting.models.passes import Backend, choose_backend
from benign_overfitting.models.run import Model, RidgePath, Run, Schedule
from benign_overfitting.models.threads import one_blas_thread

# Up to this n, times the square root of the number of draws, a dense factorisation is faster.
_DENSE_UP_TO = 600


class KernelSolver:
    """Solves any path for each row of ``targets``, by default for the data's own targets alone.

    Work done for one path serves the next. Each method gives a run for each row of ``targets``.
    Knowing the ``smallest_gamma`` that will be asked for can make it faster.
    """

    def __init__(
        self,
        data: Split,
        kernel: gram.Kernel | KernelName = "ntk",
        targets: Array | None = None,
        device: str = "cpu",
        backend: Backend | None = None,
        smallest_gamma: float | None = None,
    ) -> None:
        require_kernel_size(data.n)
        self._kernel = kernel = resolve(kernel, data.x_train)
        torch_device = device if choose_backend(device, backend) == "torch" else None
        if torch_device and kernel is not ntk:
            raise InputError("only the tangent kernel runs through PyTorch: use the CPU")
        self._targets = data.y_train[None] if targets is None else targets
        self._unfittable = np.zeros((len(self._targets), 1))
        if kernel is ntk and data.n > _DENSE_UP_TO:
            data, self._targets, self._unfittable = _merge_repeats(data, self._targets)
        self._x = data.x_train
        self._methods = _methods(data, kernel, self._targets, torch_device, smallest_gamma)
        self._method = next(self._methods)
        self.top_eigenvalue = float(self._method.eigenvalues[-1])

    def risks(self, spectral_filter: Filter) -> tuple[Array, Array]:
        """The training and the test risk, each as (draws, points of the path)."""
        while True:
            try:
                train, test = self._method.risks(spectral_filter)
                return train + self._unfittable, test
            except UnresolvedError as error:
                cause = str(error)
            del self._method  # its memory is needed for the next
            if (method := next(self._methods, None)) is None:
                raise InputError(
                    f"the risks cannot be computed to 0.1% along this path: {cause}. End "
                    "the path at a larger γ or an earlier iteration, standardise the inputs, or "
                    f"take at most {MAX_DENSE_SAMPLES:,} samples"
                )
            self._method = method

    def descent(self, schedule: Schedule, learning_rate: float) -> list[Run]:
        """See :func:`train_ntk`."""
        measured = schedule.measured

        @cache
        def until(count: int) -> tuple[Array, Array]:
            return self.risks(descent_filter(measured[:count], learning_rate))

        def risks(draw: int) -> Iterator[tuple[float, float]]:
            # Later iterations take more products, so they are solved only if the run gets there.
            done, dense = 0, isinstance(self._method, Spectrum)
            for stop in sorted(schedule.stops)[-1 if dense else 0 :]:
                train, test = until(bisect_right(measured, stop))
                yield from zip(train[draw, done:], test[draw, done:], strict=True)
                done = train.shape[1]

        runs = [schedule.record(risks(draw)) for draw in range(len(self._targets))]
        ends = [run.curves["iteration"].to_numpy()[-1] for run in runs]
        return self._with_models(runs, ends, lambda points: descent_filter(points, learning_rate))

    def ridge(self, gammas: Array) -> list[Run]:
        """See :func:`kernel_ridge`."""
        path = RidgePath(gammas, self.top_eigenvalue)
        runs = list(map(path.run, *self.risks(ridge_filter(path.gammas)), strict=True))
        return self._with_models(runs, [gammas[-1]] * len(runs), ridge_filter)

    def _with_models(
        self, runs: list[Run], ends: list[float], path: Callable[[Array], Filter]
    ) -> list[Run]:
        """Give each run the model at its own end of the path."""
        points = sorted(set(ends))
        with one_blas_thread():
            weights = self._method.weights(path(np.array(points))).T
        models = (
            KernelModel(self._kernel, self._x, weights[draw * len(points) + points.index(end)])
            for draw, end in enumerate(ends)
        )
        return [
            replace(run, model=Model(self._x.shape[1], f))
            for run, f in zip(runs, models, strict=True)
        ]


def _merge_repeats(data: Split, targets: Array) -> tuple[Split, Array, Array]:
    """The same problem without repeated rows, and each draw's scatter among their targets.

    The tangent kernel grows with the length of each input, so a longer row weighs as several.
    """
    rows, places = distinct_rows(data.x_train)
    counts = np.bincount(places)
    means = np.array([np.bincount(places, y) for y in targets]) / counts
    scatter = np.mean((targets - means[:, places]) ** 2, axis=1, keepdims=True)
    weights = np.sqrt(counts / counts.mean())
    x, targets = rows * weights[:, None], means * weights
    return Split(x, targets[0], data.x_test, data.y_test), targets, scatter


def _methods(
    data: Split,
    kernel: gram.Kernel,
    targets: Array,
    torch_device: str | None,
    smallest_gamma: float | None,
) -> Iterator[Krylov | Spectrum]:
    """The ways to solve a path, each for when the one before it has failed."""
    draws, dense = len(targets), data.n <= MAX_DENSE_SAMPLES
    if not dense or data.n > _DENSE_UP_TO * math.sqrt(draws):
        start = bases.choose(kernel, data.x_train, targets, bool(torch_device), smallest_gamma)
        for product in gram.products(kernel, data.x_train, torch_device):
            yield Krylov(data, kernel, partial(start, product))
    if dense:
        yield Spectrum(data, kernel, targets)


def train_ntk(
    data: Split,
    iterations: int,
    *,
    learning_rate: float = 0.1,
    checkpoints: Iterable[int] | None = None,
    max_iterations: int | None = None,
    device: str = "cpu",
    backend: Backend | None = None,
) -> Run:
    """Descent on the infinitely wide network. The arguments are those of ``train``."""
    schedule = Schedule.of(iterations, max_iterations, checkpoints)
    learning_rate = positive_number("learning_rate", learning_rate)
    return KernelSolver(data, device=device, backend=backend).descent(schedule, learning_rate)[0]


def kernel_ridge(
    data: Split,
    gammas: ArrayLike,
    kernel: gram.Kernel | KernelName = "ntk",
    *,
    device: str = "cpu",
    backend: Backend | None = None,
) -> Run:
    """Ridge regression (Section 3), with a row of ``curves`` for each γ as given.

    ``kernel`` is ``"ntk"``, ``"laplace"``, ``"gaussian"``, or a function that gives the matrix
    between the rows of two arrays. It may be called from several threads at once.
    """
    path = RidgePath.checked(gammas)
    solver = KernelSolver(data, kernel, None, device, backend, float(path.min()))
    return solver.ridge(path)[0]


def gamma_path(smallest: float, largest: float) -> Array:
    """Ten values of γ to a decade, from ``largest`` down to ``smallest``."""
    return np.geomspace(largest, smallest, round(10 * np.log10(largest / smallest)) + 1)
