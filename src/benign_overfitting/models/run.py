"""What every model returns, and the iterations at which descent records it."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import pandas as pd

from benign_overfitting.analysis.crossings import Crossing, Trough, find_crossing, find_trough
from benign_overfitting.arrays import whole_number
from benign_overfitting.errors import InputError

# Ten round numbers to a decade, evenly spaced on a log axis (the R10 series).
_DECADE = (100, 125, 160, 200, 250, 315, 400, 500, 630, 800)
_STOPS = (100, 200, 500)


@dataclass(frozen=True, eq=False)
class Run:
    """``curves`` has ``iteration`` (or ``gamma``), ``train_risk`` and ``test_risk``."""

    curves: pd.DataFrame

    @property
    def crossing(self) -> Crossing:
        """Where the test risk passes the training risk for good."""
        return find_crossing(self.curves)

    @property
    def trough(self) -> Trough:
        """Where the test risk is least."""
        return find_trough(self.curves)


def _round_numbers(series: tuple[int, ...], below: int) -> set[int]:
    decades = range(math.ceil(math.log10(below + 1)))
    return {t for power in decades for s in series if (t := s * 10**power // 100) < below}


@dataclass(frozen=True)
class Schedule:
    """The ``checkpoints`` of a run, and the ``stops`` among them at which it may end."""

    checkpoints: list[int]
    stops: set[int]

    @classmethod
    def of(
        cls, iterations: int, max_iterations: int | None, checkpoints: Iterable[int] | None
    ) -> "Schedule":
        """Check the arguments of ``train``. The last iteration is always a checkpoint."""
        least = whole_number("iterations", iterations, 0)
        most = least
        if max_iterations is not None:
            most = whole_number("max_iterations", max_iterations, least)
        if checkpoints is None:
            chosen = {0} | _round_numbers(_DECADE, most)
        else:
            chosen = {whole_number("a checkpoint", t, 0) for t in checkpoints}
            if max(chosen, default=0) > most:
                raise InputError(f"checkpoint {max(chosen)} is past the last iteration, {most}")
        stops = {least, most} | {t for t in _round_numbers(_STOPS, most) if t > least}
        return cls(sorted(chosen | stops), stops)

    def record(self, risks: Iterator[tuple[float, float]]) -> pd.DataFrame:
        """Draw (training, test) risks for checkpoint after checkpoint, until the run may end."""
        rows = []
        for iteration, (train, test) in zip(self.checkpoints, risks, strict=True):
            rows.append((iteration, train, test))
            if iteration in self.stops:
                curves = pd.DataFrame(rows, columns=["iteration", "train_risk", "test_risk"])
                if find_crossing(curves).status in ("crossed", "from_start"):
                    break
        return curves
