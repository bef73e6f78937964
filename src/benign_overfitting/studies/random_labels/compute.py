"""The network on the sign of one coordinate, and on the same labels shuffled."""

from dataclasses import replace

import numpy as np
import pandas as pd

from benign_overfitting.arrays import Array
from benign_overfitting.data.split import Split
from benign_overfitting.experiment import Sphere, Training
from benign_overfitting.models.descent import train_once
from benign_overfitting.models.network import Network
from benign_overfitting.models.run import Schedule
from benign_overfitting.randomness import stream

_DIM = 11


def table(
    width: int, n: int, iterations: int, test_rows: int, training: Training, seed: int
) -> pd.DataFrame:
    """The share of signs that the network gets wrong. Test labels are shuffled likewise."""
    true = Sphere(dim=_DIM, test_rows=test_rows, target="sign").split(n=n, seed=seed)
    rng = stream(seed, "shuffled labels")
    shuffled = replace(
        true, y_train=rng.permutation(true.y_train), y_test=rng.permutation(true.y_test)
    )
    network = Network.antisymmetric(width, _DIM, seed)
    return pd.DataFrame(
        [
            (f"{labels} labels", width, n, time, *shares)
            for labels, data in (("true", true), ("shuffled", shuffled))
            for time, shares in _wrong_signs(network, data, iterations, training).items()
        ],
        columns=["labels", "width", "n", "iteration", "train_error", "test_error"],
    )


def _wrong_signs(
    network: Network, data: Split, iterations: int, training: Training
) -> dict[int, list[float]]:
    """The training and the test share at 1, 2 and 5 times each power of ten."""
    times, shares = Schedule.of(1, iterations, []).stops, {}

    def watch(time: int, *errors: Array) -> None:
        if time in times:
            pairs = zip((data.y_train, data.y_test), errors, strict=True)
            shares[time] = [np.mean((y - error) * y <= 0) for y, error in pairs]

    schedule = Schedule.of(iterations, None, times)
    train_once(network, [data], schedule, **training.model_dump(), watch=watch)
    return shares
