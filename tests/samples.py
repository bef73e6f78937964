"""Small problems that several test files share."""

import numpy as np

import benign_overfitting as bo
from benign_overfitting.data.prepare import sphere, split_table
from benign_overfitting.data.reading import read_table
from benign_overfitting.data.selection import select
from benign_overfitting.data.uci import TABLES

CLEAN = "size,age,Sale price\n1.5,3,1200.25\n2.25,4,-7\n0.125,9,30\n"
VALUES = [[1.5, 3, 1200.25], [2.25, 4, -7], [0.125, 9, 30]]


def load(path, content=None, target="Sale price", name="table.csv", header=None, **options):
    """The selection from the file ``path``, or from ``content`` saved in that folder."""
    if content is not None:
        path = path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return select(read_table(path, target, header=header), target, **options)


def noisy_sphere(n, dim=3, seed=0):
    return sphere(n, dim, seed, test_rows=300).with_noise(0.2, seed)


def uci_split(name, n, seed=0):
    protocol = {"shuffle": True, "test_rows": 300, "standardise": "train", "seed": seed}
    return split_table(TABLES[name].read(), n, **protocol).with_noise(0.2, seed)


def gaussian(n, dim, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((n + 200, dim))
    y = np.sin(x[:, 0]) + x[:, -1] ** 2 / 2
    return bo.Split(x[:n], y[:n] + 0.3 * rng.standard_normal(n), x[n:], y[n:])


def risks(run):
    return run.curves[["train_risk", "test_risk"]].to_numpy()
