"""Full-batch gradient descent on the network's hidden weights."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from itertools import starmap, tee
from operator import itemgetter
from typing import Any, Literal

import numpy as np
from tqdm import tqdm

from benign_overfitting.arrays import Array, positive_number
from benign_overfitting.data.split import Split
from benign_overfitting.errors import InputError
from benign_overfitting.models.leaps import Leaper, RestartError
from benign_overfitting.models.limits import require_resolvable
from benign_overfitting.models.network import Network
from benign_overfitting.models.passes import Backend, choose_backend, open_passes
from benign_overfitting.models.progress import progress_bar
from benign_overfitting.models.run import Model, Run, Schedule
from benign_overfitting.models.state import State
from benign_overfitting.models.threads import one_blas_thread


@dataclass(frozen=True, eq=False, repr=False)
class NetworkRun(Run):
    """A run with the trained ``network``, and the ``updates`` it took, rejected leaps included."""

    network: Network
    updates: int


def train(
    network: Network,
    data: Split,
    iterations: int,
    *,
    learning_rate: float = 0.1,
    method: Literal["leap", "step"] = "leap",
    checkpoints: Iterable[int] | None = None,
    max_iterations: int | None = None,
    device: str = "cpu",
    backend: Backend | None = None,
    tolerance: float | None = None,
) -> NetworkRun:
    """Minimise the mean squared error over W (Section 4.3), leaving ``network`` as it is.

    Args:
        iterations: How many steps of gradient descent to take.
        method: ``"step"`` computes every iteration. ``"leap"`` covers many with one update, under
            error control; every recorded risk is still that of a real network of this width.
        checkpoints: Iterations at which to record the risks, besides the last. By default 0 and
            ten to a decade. They change neither the training nor the crossing.
        max_iterations: Go on past ``iterations``, at most to here, until the crossing is
            confirmed. The run ends at 1, 2 or 5 times a power of ten.
        device: ``"cpu"`` or any torch device.
        backend: ``"torch"`` uses the PyTorch passes on the CPU as well.
        tolerance: The local error allowed in one leap, relative to the residual. The default keeps
            both risks within 0.5% + 1e-5 of ``"step"``.
    """
    if method not in ("leap", "step"):
        raise InputError(f"method must be 'leap' or 'step', not {method!r}")
    schedule = Schedule.of(iterations, max_iterations, checkpoints)
    learning_rate = positive_number("learning_rate", learning_rate)
    if tolerance is not None:
        tolerance = positive_number("tolerance", tolerance)
    options = learning_rate, method, device, backend, tolerance
    return train_once(network, [data], schedule, *options)[0]


def train_once(
    network: Network,
    splits: Sequence[Split],
    schedule: Schedule,
    learning_rate: float,
    method: Literal["leap", "step"],
    device: str,
    backend: Backend | None,
    tolerance: float | None = None,
    watch: Callable[[int, Array, Array], None] = lambda *_: None,
) -> list[NetworkRun]:
    """A run for each of the ``splits``, which differ only in how many of the last rows they test.

    They share one training, and so the network at the end of the longest run. ``watch`` is shown
    each measured iteration with its training and test errors, and again if the run starts again.
    """
    data, backend = (
        max(splits, key=lambda split: len(split.y_test)),
        choose_backend(device, backend),
    )
    horizon = min(schedule.stops)
    require_resolvable(network.hidden, network.output, data)

    def risks(iteration: int, residual: Array, errors: Array) -> list[tuple[float, float]]:
        watch(iteration, residual, errors)
        return [(np.mean(residual**2), np.mean(errors[-len(s.y_test) :] ** 2)) for s in splits]

    def descend(leaps: bool) -> list[NetworkRun]:
        # Both methods lay the weights out alike, so that their plain steps agree to the last bit.
        visits = data.n * horizon + len(data.y_test) * bisect_left(schedule.grid, horizon)
        passes = open_passes(network.hidden, network.output, data.x_train, visits, device, backend)
        state = State(passes, data, learning_rate)
        state.require_stable(network.hidden, network.output)
        leaper = Leaper(state, network, splits, tolerance, horizon) if leaps else None
        with progress_bar(total=horizon, unit_scale=True) as progress:
            readers = tee(starmap(risks, _errors(state, leaper, schedule, progress)), len(splits))
            runs = [schedule.record(map(itemgetter(at), one)) for at, one in enumerate(readers)]
        trained = Network(state.hidden(), network.output)
        model = Model(data.dim, trained.predict)
        return [
            NetworkRun(run.curves, run.crossing, run.trough, trained, state.updates, model=model)
            for run in runs
        ]

    with one_blas_thread() if backend == "numba" else nullcontext():
        if method == "leap":
            with suppress(RestartError):
                return descend(leaps=True)
        return descend(leaps=False)


def _errors(
    state: State, leaper: Leaper | None, schedule: Schedule, progress: tqdm[Any]
) -> Iterator[tuple[int, Array, Array]]:
    """The training loop. Leaps land on the grid, and pass over the caller's other checkpoints."""
    for iteration in schedule.measured:
        landing = schedule.grid[bisect_left(schedule.grid, iteration)]
        progress.total = min(stop for stop in schedule.stops if stop >= iteration)
        while state.iteration < iteration:
            if leaper:
                leaper.advance(landing)
            else:
                state.step()
            progress.update(state.iteration - progress.n)
        if leaper and state.iteration > iteration:
            train, test = leaper.errors_within(iteration)
        else:
            train, test = state.errors(aside=iteration != landing)
        if leaper and iteration == landing:
            leaper.observe(test)
        yield iteration, train, test
