"""python benchmarks/search.py [--many] [FIRST LAST]: hunt for runs that miss the promise.

Each seed makes one awkward problem, which is trained by leaps and by every single step. The exit
status is 1 if any run is off by more than 0.5% + 1e-5. The tests run a few of these seeds.
"""

import argparse
from dataclasses import dataclass

import numpy as np

import benign_overfitting as bo
from benign_overfitting.data.uci import TABLES
from benign_overfitting.models.accuracy import absolute_error


def real(name):
    table = TABLES[name].read()

    def draw(rng, shape):
        columns = np.resize(rng.permutation(table.shape[1]), shape[1])
        return rng.choice(table, shape[0], replace=False)[:, columns]

    return draw


def mixed(rng, shape):
    """Skewed and discrete columns in turn, which put many rows in nearly one direction."""
    return np.where(np.arange(shape[1]) % 2, rng.poisson(0.7, shape), rng.lognormal(0, 2, shape))


INPUTS = {
    "Gaussian": lambda rng, shape: rng.standard_normal(shape),
    "discrete": lambda rng, shape: rng.integers(0, rng.integers(2, 8, shape[1]), shape) * 1.0,
    "skewed": lambda rng, shape: rng.lognormal(0, rng.uniform(0.5, 2), shape),
    "repeated": lambda rng, shape: rng.choice(rng.standard_normal((25, shape[1])), shape[0]),
    "correlated": lambda rng, shape: rng.normal(rng.standard_normal((shape[0], 1)), 0.2, shape),
    "mixed": mixed,
    "Abalone": real("abalone"),
    "Wine": real("wine"),
}
# Stepping through a problem visits about this many pairs of a weight and a sample.
WORK = 4e10


@dataclass(frozen=True)
class Problem:
    name: str
    network: bo.Network
    data: bo.Split
    iterations: int
    learning_rate: float

    def train(self, **options):
        return bo.train(
            self.network, self.data, self.iterations, learning_rate=self.learning_rate, **options
        )

    def share_of_promise(self, leaps):
        absolute = absolute_error(1e-5, self.data.y_train)
        return share_of_promise(leaps, self.train(method="step"), absolute)


def problem(seed, work=WORK, many=False):
    """Sizes are uniform on a log scale. Odd seeds keep to the hardest corner, small d and n.

    With ``many``, there are enough samples for leaps to get latitude, and the runs are longer.
    """
    rng = np.random.default_rng(seed)

    def between(low, high):
        return np.exp(rng.uniform(np.log(low), np.log(high)))

    dim, n, width = int(between(1, 31)), round(between(10, 1000)), 2 * round(between(1e3, 5e4))
    if seed % 2:
        dim, n = rng.choice([2, 2, 2, 3, 4]), round(between(10, 60))
    kind, tests = rng.choice(list(INPUTS)), round(between(20, 500))
    if many:
        dim, n, width = int(between(2, 17)), round(between(400, 3000)), 2 * round(between(2e3, 1e4))
        tests, work = round(between(150, 1100)), 15 * work
    rows = n + tests
    x = INPUTS[kind](rng, (rows, dim))
    basis = x[:n] if seed % 2 else x
    x = (x - basis.mean(axis=0)) / np.where(np.ptp(basis, axis=0), basis.std(axis=0), 1)
    if rng.random() < 0.2:
        x, kind = x / np.maximum(np.linalg.norm(x, axis=1, keepdims=True), 1e-9), f"unit {kind}"
    if rng.random() < 0.3:
        x[-3:], kind = x[-3:] * between(3, 100), f"{kind}, far test points"
    u, v = (x @ rng.standard_normal((dim, 2)) / np.sqrt(dim)).T
    y = [u, np.abs(u), np.sin(2 * u) + v, np.sign(u), np.tanh(u) + 1][rng.integers(5)]
    noise = rng.choice([0, 0.1, 0.3, 1]) * rng.standard_t(rng.choice([3, 100]), rows)
    y = y / np.sqrt(np.mean(y[:n] ** 2) or 1) + noise
    scale = between(1e-3, 1e4) if rng.random() < 0.4 else 1
    data = bo.Split(x[:n], scale * y[:n], x[n:], scale * y[n:])
    iterations = int(np.clip(work / (width * dim * (n + 60) + 5e5), 50, 100_000))
    rate = min(0.1, n / max(np.linalg.norm(data.x_train, 2) ** 2, 1e-9))
    name = f"d = {dim}, n = {n}, m = {width}, {kind}, targets × {scale:.2g}"
    return Problem(name, bo.Network.antisymmetric(width, dim, seed), data, iterations, rate)


def share_of_promise(leaps, steps, absolute=1e-5):
    """The worst error in a risk at any checkpoint of ``steps``, in units of 0.5% + ``absolute``."""
    found, right = (run.curves.set_index("iteration") for run in (leaps, steps))
    shares = (found.loc[right.index] - right).abs() / (0.005 * right + absolute)
    return shares.max(axis=None, skipna=False)


def search(seeds, many):
    errors, savings = [], []
    for seed in seeds:
        case = problem(seed, many=many)
        leaps = case.train()
        errors.append(case.share_of_promise(leaps))
        savings.append(case.iterations / leaps.updates)
        print(f"{seed}: {errors[-1]:.2f} in {leaps.updates:,} updates", end=" ")
        print(f"for {case.iterations:,} iterations; {case.name}", flush=True)
    print(f"\nError over the promise in {len(errors)} runs: worst {max(errors):.2f},", end=" ")
    print(f"99th percentile {np.quantile(errors, 0.99):.2f}, median {np.median(errors):.2f}.")
    print(f"Iterations for each update: median {np.median(savings):.1f}.")
    return np.max(errors) <= 1


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int, nargs="?", default=2000)
    parser.add_argument("last", type=int, nargs="?", default=2599)
    parser.add_argument("--many", action="store_true", help="many samples, and longer runs")
    arguments = parser.parse_args()
    raise SystemExit(not search(range(arguments.first, arguments.last + 1), arguments.many))
