"""The two landmarks of a pair of risk curves: the crossing (★) and the trough."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
import pandas as pd

from benign_overfitting.arrays import Array

Status = Literal["crossed", "from_start", "never", "unconfirmed"]
STATUSES: tuple[Status, ...] = get_args(Status)
# A crossing counts once the run has lasted this many times as long.
CONFIRMATION = 3


@dataclass(frozen=True)
class Crossing:
    """The point from which the test risk stays at or above the training risk.

    ``from_start``: it was never below once training began. ``never``: it is still below at the end.
    Neither has a point, so both numbers are NaN. ``unconfirmed``: the run ended before
    ``CONFIRMATION`` times ``iteration``. On a ridge path, ``iteration`` holds 1/γ.
    """

    status: Status
    iteration: float = math.nan
    risk: float = math.nan


@dataclass(frozen=True)
class Trough:
    """The checkpoint with the least test risk; ``interior`` if the curve rises after it."""

    iteration: float
    train_risk: float
    test_risk: float
    interior: bool


# A table of curves, or just its columns.
type Curves = pd.DataFrame | Mapping[str, Array]


def complexity(curves: Curves) -> Array:
    """The horizontal axis: iterations for descent, 1/γ for ridge regression."""
    return 1 / np.asarray(curves["gamma"]) if "gamma" in curves else np.asarray(curves["iteration"])


def _ordered(curves: Curves) -> tuple[Array, Array, Array]:
    time, train, test = complexity(curves), curves["train_risk"], curves["test_risk"]
    order = np.argsort(time)
    return time[order], np.asarray(train)[order], np.asarray(test)[order]


def find_crossing(curves: Curves) -> Crossing:
    """The crossing of one run, interpolated between checkpoints in log time."""
    time, train, test = _ordered(curves)
    gap = test - train
    below = np.flatnonzero(gap < 0)
    if len(below) == 0:
        return Crossing("from_start")
    last = below[-1]
    if last == len(gap) - 1:
        return Crossing("never")
    if time[last] == 0:  # no iteration lies between the untrained model and the first step
        return Crossing("from_start")
    share = gap[last] / (gap[last] - gap[last + 1])
    before, after = time[last : last + 2]
    when = before * (after / before) ** share
    risk = train[last] + share * (train[last + 1] - train[last])
    status: Status = "crossed" if time[-1] >= CONFIRMATION * when else "unconfirmed"
    return Crossing(status, float(when), float(risk))


def find_trough(curves: Curves) -> Trough:
    """The bottom of one run's U-curve."""
    time, train, test = _ordered(curves)
    at = int(np.argmin(test))
    interior = bool(time[at] < time[-1] * (1 - 1e-12))  # a ridge path has its last point twice
    return Trough(float(time[at]), float(train[at]), float(test[at]), interior)
