"""python benchmarks/kernels.py [SECTION ...]: the kernel methods' speed, as ratios from one run.

One table comes from statsmodels, if that is installed. NEURAL_TANGENTS_PYTHON names an interpreter
that has neural-tangents, which needs an older JAX and NumPy than this project has.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from measure import best, main, release, seconds, table
from sklearn.datasets import load_digits
from sklearn.kernel_ridge import KernelRidge

import benign_overfitting as bo
from benign_overfitting.data.prepare import sphere, split_table

GAMMAS, ITERATIONS, TEST_ROWS = np.geomspace(10, 1e-8, 91), 10**7, 500
SIZES = 25, 100, 400, 1000, 3000, 10_000
SMALL = 1000


def real_tables():
    tables = {"Digits, d = 64": np.column_stack(load_digits(return_X_y=True))}
    if find_spec("statsmodels"):
        path = Path(find_spec("statsmodels").origin).parent / "datasets/randhie/randhie.csv"
        visits = np.loadtxt(path, delimiter=",", skiprows=1)
        tables["RAND health, d = 9"] = np.roll(visits, -1, axis=1)
    return tables


def problems(n):
    """Each data set that has n rows to spare."""
    found = {f"Sphere, d = {d}": sphere(n, d, 5, TEST_ROWS) for d in (2, 3, 11, 30, 300)}
    protocol = {"shuffle": True, "test_rows": TEST_ROWS, "standardise": "train", "seed": 5}
    for name, values in real_tables().items():
        if n + TEST_ROWS <= len(values):
            found[name] = split_table(values, n, **protocol)
    return {name: data.with_noise(0.2, 5) for name, data in found.items()}


def by_eigendecomposition(data):
    values, vectors = np.linalg.eigh(bo.ntk(data.x_train, data.x_train) / data.n)
    values = np.maximum(values, 0)[:, None]
    weights = (vectors.T @ data.y_train)[:, None] / (values + GAMMAS)
    fitted = bo.ntk(data.x_test, data.x_train) @ (vectors @ weights) / data.n
    train = np.mean((GAMMAS * weights) ** 2, axis=0)
    return np.column_stack([train, np.mean((fitted - data.y_test[:, None]) ** 2, axis=0)])


def by_scikit_learn(data, gamma):
    model = KernelRidge(alpha=data.n * gamma, kernel="precomputed")
    model.fit(bo.ntk(data.x_train, data.x_train), data.y_train)
    return model.predict(bo.ntk(data.x_test, data.x_train))


def path():
    """A whole default ridge path at n = 8,000, and a single γ of 1e-5."""

    def row(name, data):
        dense, expected = seconds(partial(by_eigendecomposition, data))
        ours = best(partial(bo.kernel_ridge, data, GAMMAS), 3)
        found = bo.kernel_ridge(data, GAMMAS).curves[["train_risk", "test_risk"]].to_numpy()
        error = np.max(np.abs(found - expected) / (1e-3 * expected + 1e-6))
        single = seconds(partial(by_scikit_learn, data, 1e-5))[0]
        single /= best(partial(bo.kernel_ridge, data, 1e-5), 1)
        return name, f"{ours:.2f}", f"{dense / ours:.0f}", f"{error:.3f}", f"{single:.1f}"

    header = (
        "Data",
        "Seconds",
        "Speed over `eigh`",
        "Error over the promise",
        "One γ: speed over scikit-learn",
    )
    chosen = [item for item in problems(8000).items() if item[1].dim in (3, 9, 11)]
    table(header, (row(*item) for item in chosen))


def tangents():
    """Descent to 10⁷ iterations at n = 8,000, beside neural-tangents' gradient flow."""
    if "NEURAL_TANGENTS_PYTHON" not in os.environ:
        print("\nNEURAL_TANGENTS_PYTHON is not set: untimed.")
        return
    data = problems(8000)["Sphere, d = 11"]
    ours, run = best(partial(bo.train_ntk, data, ITERATIONS), 2), bo.train_ntk(data, ITERATIONS)
    with tempfile.NamedTemporaryFile(suffix=".npz") as file:
        np.savez(file.name, **vars(data), iterations=run.curves["iteration"])
        peer = [os.environ["NEURAL_TANGENTS_PYTHON"], Path(__file__).with_name("tangents.py")]
        theirs, risks = json.loads(subprocess.check_output([*peer, file.name]))
    # Flow and descent part only in the first few steps.
    np.testing.assert_allclose(risks[-30:], run.curves["test_risk"][-30:], rtol=0.005)
    print(f"\nOurs {ours:.2f} s, theirs {theirs:.1f} s: {theirs / ours:.0f} times as fast.")


def timings(n):
    """Seconds for each entry of :func:`wide` at this n, with whichever code Python imports."""

    def work(data):
        return bo.kernel_ridge(data, GAMMAS).crossing

    work(sphere(min(n, 2000), 3, 0, 1))  # loads the compiled loops
    clock = partial(best, budget=0.1) if n <= SMALL else lambda one: seconds(one)[0]
    print(json.dumps({name: clock(partial(work, data)) for name, data in problems(n).items()}))


def wide():
    """The speed of a whole ridge path, with its crossing, over release 0.1.0's."""

    def timed(n, env):
        command = [sys.executable, "-c", f"import kernels; kernels.timings({n})"]
        return json.loads(subprocess.check_output(command, cwd=Path(__file__).parent, env=env))

    ratios = {}
    with release() as (_, env):
        for n in SIZES:
            # Short runs take turns, so that a slow spell of the machine falls on each alike.
            rounds = [(timed(n, env), timed(n, None)) for _ in range(8 if n <= SMALL else 1)]
            old, new = (pd.DataFrame(times).min() for times in zip(*rounds, strict=True))
            ratios[f"n = {n:,}"] = (old / new).map("{:.1f}".format)
    table(["Data", *ratios], pd.concat(ratios, axis=1).fillna("–").itertuples())


def at_the_limit(dim, solve):
    elapsed, run = seconds(partial(solve, sphere(100_000, dim, 5).with_noise(0.2, 5)))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
    print(f"\n{elapsed:.0f} s and {peak:,.0f} MB: {run.crossing}")


def large():
    """n = 100,000 on the sphere with d = 11, until the crossing is confirmed. Run it alone."""
    at_the_limit(11, partial(bo.train_ntk, iterations=10**4, max_iterations=10**10))


def large_ridge():
    """A default ridge path at n = 100,000, on the sphere with d = 3. Run it alone."""
    at_the_limit(3, partial(bo.kernel_ridge, gammas=GAMMAS))


if __name__ == "__main__":
    main([large, large_ridge, path, tangents, wide], __doc__)
