import os
import subprocess
import sys

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import noisy_sphere

import benign_overfitting as bo
from benign_overfitting.models.passes import open_passes


def check(hidden, output, x, push, backend, visits=10**9):
    """Both passes against their definitions, in float64."""
    passes = open_passes(hidden, output, x, visits, "cpu", backend)
    samples, moved, root = passes.samples(x), passes.copy(passes.weights), np.sqrt(len(output))
    z = x @ hidden.T
    expected = np.maximum(z, 0) @ output / root
    np.testing.assert_allclose(passes.forward(passes.weights, samples), expected, atol=1e-4)
    passes.update(passes.weights, samples, push, moved)
    step = output[:, None] * ((z > 0).T @ (push[:, None] * x)) / root
    # Within float32 of a kink, either side is right.
    clear = ((np.abs(z) > 1e-5) | (z == 0)).all(axis=0)
    np.testing.assert_allclose(passes.hidden(moved)[clear], (hidden + step)[clear], atol=1e-4)


@pytest.mark.parametrize("backend", ["numba", "torch"])
@given(
    n=st.integers(1, 200),
    width=st.integers(1, 3000),
    dim=st.integers(1, 40),
    decay=st.sampled_from([1, 0.3]),
    seed=st.integers(0, 99),
)
def test_passes_match_their_definition(backend, n, width, dim, decay, seed):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((n, dim)) * decay ** np.arange(dim)
    hidden, output = rng.standard_normal((width, dim)), rng.standard_normal(width)
    check(hidden, output, x, rng.standard_normal(n), backend)


@pytest.mark.parametrize("backend", ["numba", "torch"])
def test_samples_on_the_edge_of_a_blocks_box(backend):
    """Whole numbers make exact ties: each block of equal neurons has samples on its kink."""
    grid = np.array([[a, b] for a in range(-2, 3) for b in range(-2, 3)], float)
    hidden = np.vstack([grid.repeat(64, axis=0), np.tile([[1.0, 0], [0, 1], [1, 1]], (64, 1))])
    check(hidden, np.ones(len(hidden)), grid, np.linspace(-1, 2, len(grid)), backend, visits=0)


@pytest.mark.skipif(numba.config.NUMBA_NUM_THREADS < 2, reason="needs two cores")
def test_thread_count_changes_no_bit():
    network, data, curves = bo.Network.antisymmetric(30_000, 3), noisy_sphere(200), []
    for threads in (1, 2):
        numba.set_num_threads(threads)
        curves.append(bo.train(network, data, 2000).curves)
    assert curves[0].equals(curves[1])


def test_eight_cold_processes_share_one_cache(tmp_path):
    """They compile for a plain CPU, so this also covers the narrow vectors of AVX2 and NEON."""
    code = (
        "import numpy as np, benign_overfitting as bo;"
        "from benign_overfitting.models import kernels;"
        "r = np.random.default_rng(0); w, a, x = r.normal(size=(999, 3)), r.normal(size=999),"
        " r.normal(size=(6000, 3));"
        "assert np.allclose(bo.Network(w, a).predict(x), np.maximum(x @ w.T, 0) @ a / 999**0.5,"
        " atol=1e-4);"
        "print(kernels.LANES, sum(kernels.forward.stats.cache_misses.values()))"
    )
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_CPU_NAME": "generic"}
    command = [sys.executable, "-c", code]
    started = [subprocess.Popen(command, env=env, stdout=subprocess.PIPE) for _ in range(8)]
    printed = sorted(process.communicate()[0].decode().strip() for process in started)
    assert printed == ["16 0"] * 7 + ["16 1"]
