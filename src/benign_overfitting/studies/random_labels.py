"""The network on the sign of one coordinate, and on the same labels shuffled."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from benign_overfitting.data.prepare import sphere
from benign_overfitting.models.descent import train
from benign_overfitting.models.network import Network
from benign_overfitting.models.run import Schedule
from benign_overfitting.randomness import stream

_DIM = 11


def table(width: int, n: int, iterations: int, seed: int, **training: Any) -> pd.DataFrame:
    """The share of signs that the network gets wrong. Test labels are shuffled likewise."""
    true = sphere(n, _DIM, seed, profile=np.sign)
    rng = stream(seed, "shuffled labels")
    shuffled = replace(
        true, y_train=rng.permutation(true.y_train), y_test=rng.permutation(true.y_test)
    )
    times = sorted(Schedule.of(1, iterations, []).stops)
    rows = []
    for labels, data in (("true", true), ("shuffled", shuffled)):
        network = Network.antisymmetric(width, _DIM, seed)
        for time, steps in zip(times, np.diff([0, *times]), strict=True):
            network = train(network, data, steps, checkpoints=[], **training).network
            train_error = np.mean(network.predict(data.x_train) * data.y_train <= 0)
            test_error = np.mean(network.predict(data.x_test) * data.y_test <= 0)
            rows.append((f"{labels} labels", width, n, time, train_error, test_error))
    return pd.DataFrame(
        rows, columns=["labels", "width", "n", "iteration", "train_error", "test_error"]
    )
