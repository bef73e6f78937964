"""The network on the sign of one coordinate, and on the same labels shuffled."""

from dataclasses import replace

import numpy as np
import pandas as pd

from benign_overfitting.experiment import Sphere, Training
from benign_overfitting.models.descent import train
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
    times = sorted(Schedule.of(1, iterations, []).stops)
    rows = []
    for labels, data in (("true", true), ("shuffled", shuffled)):
        network = Network.antisymmetric(width, _DIM, seed)
        # Training measures its test points at every checkpoint, so it is given only n of them.
        few = replace(data, x_test=data.x_test[:n], y_test=data.y_test[:n])
        for time, steps in zip(times, np.diff([0, *times]), strict=True):
            network = train(network, few, steps, checkpoints=[], **training.model_dump()).network
            train_error = np.mean(network.predict(data.x_train) * data.y_train <= 0)
            test_error = np.mean(network.predict(data.x_test) * data.y_test <= 0)
            rows.append((f"{labels} labels", width, n, time, train_error, test_error))
    return pd.DataFrame(
        rows, columns=["labels", "width", "n", "iteration", "train_error", "test_error"]
    )
