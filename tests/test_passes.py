import os
import subprocess
import sys
from contextlib import contextmanager
from unittest import mock

import numba
import numpy as np
import pytest
from hypothesis import assume, example, given
from hypothesis import strategies as st
from samples import noisy_sphere, risks, uci_split

import benign_overfitting as bo
from benign_overfitting.models.passes import open_passes
from benign_overfitting.models.simd import chains, compiling, network_passes, ordering

BUFFER = st.integers(0, 2)
REAL_ADVANCE = chains.Chains.advance


def check(hidden, output, x, push, backend, moves=((0, 1, 0), (1, 1, 0)), atol=1e-4):
    """The passes against their definitions, in float64. A move is (from, to, repeat)."""
    passes = open_passes(hidden, output, x, 10**9, "cpu", backend)
    samples, root = passes.samples(x), np.sqrt(len(output))
    buffers = [passes.weights, passes.spare(), passes.spare()]
    buffers[1][...] = buffers[2][...] = passes.weights

    def check_outputs(f, weights):
        np.testing.assert_allclose(f, np.maximum(x @ weights.T, 0) @ output / root, 1e-4, 3e-4)

    check_outputs(passes.forward(passes.weights, samples), hidden)
    for source, target, repeat in moves:
        start, before = (passes.hidden(buffers[k]).copy() for k in (source, source - 1))
        f = passes.advance(
            buffers[source], samples, push, buffers[target], repeat, buffers[source - 1]
        )
        z, moved = x @ start.T, passes.hidden(buffers[target])
        step = output[:, None] * ((z > 0).T @ (push[:, None] * x)) / root
        expected = start + step + repeat * (start - before)
        # Within float32 of a kink, either side is right.
        clear = ((np.abs(z) > 1e-6 * (np.abs(x) @ np.abs(start.T) + 10)) | (z == 0)).all(axis=0)
        np.testing.assert_allclose(moved[clear], expected[clear], atol=atol)
        check_outputs(f, moved)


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


@given(
    n=st.integers(500, 5000), dim=st.integers(1, 3), whole=st.booleans(), seed=st.integers(0, 99)
)
@example(n=4096, dim=2, whole=False, seed=0)
def test_boxes_around_groups_of_test_samples(n, dim, whole, seed):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((n, dim)) * rng.lognormal(size=(n, 1))
    x = x.round() if whole else x  # with zero rows, repeated rows and rows on an axis
    hidden, output = rng.standard_normal((70_000, dim)), rng.standard_normal(70_000)
    passes = open_passes(hidden, output, x, 10**9, "cpu", "numba")
    samples, rows = passes.samples(x, training=False), rng.choice(n, 100)
    assume(len(samples.layout.bounds))
    expected = np.maximum(x[rows] @ hidden.T, 0) @ output / np.sqrt(len(output))
    np.testing.assert_allclose(passes.forward(passes.weights, samples)[rows], expected, 1e-4, 3e-4)


@pytest.mark.parametrize("backend", ["numba", "torch"])
@given(
    moves=st.lists(st.tuples(BUFFER, BUFFER, st.sampled_from([0, 0.5])), min_size=2, max_size=6),
    dim=st.sampled_from([2, 12]),
    words=st.sampled_from([0, 300, 2000, 10**6]),
)
def test_no_order_of_moves_meets_a_stale_mask(backend, moves, dim, words):
    """Attempts, rejections and steps in place, with room for none, some or all of the patterns."""
    rng = np.random.default_rng(0)
    x, hidden = rng.standard_normal((70, dim)), rng.standard_normal((2500, dim))
    with mock.patch.object(network_passes, "_MASK_WORDS", words):
        check(hidden, rng.standard_normal(2500), x, rng.standard_normal(70), backend, moves=moves)


@pytest.mark.parametrize("dim", [3, 20])
def test_room_for_masks_changes_no_bit(dim, monkeypatch):
    network, data = bo.Network.antisymmetric(8000, dim), noisy_sphere(150, dim)
    roomy = bo.train(network, data, 3000)
    monkeypatch.setattr(network_passes, "_MASK_WORDS", 3000)
    assert np.array_equal(bo.train(network, data, 3000).network.hidden, roomy.network.hidden)


def counted_passes():
    return mock.patch.object(chains.Chains, "advance", autospec=True, side_effect=REAL_ADVANCE)


@contextmanager
def always_chains(entries=10**8, share=2):
    def order(hidden, x, spread):
        return ordering.for_chains(hidden * spread)

    with (
        mock.patch.multiple(
            network_passes, order_if_they_pay=order, fit=lambda *_: True, _CHAIN_WORK=0
        ),
        mock.patch.multiple(chains, _MAX_ENTRIES=entries, _MAX_SHARE=share),
    ):
        yield


@given(
    shape=st.tuples(st.integers(1, 300), st.integers(1, 2000), st.integers(1, 16)),
    moves=st.lists(st.tuples(BUFFER, BUFFER, st.sampled_from([0, 0.5])), min_size=2, max_size=8),
    force=st.sampled_from([0.003, 0.03, 0.3, 3]),
    entries=st.sampled_from([0, 30_000, 10**8]),
    share=st.sampled_from([0.05, 2]),
    degenerate=st.booleans(),
)
@example((300, 2000, 7), [(0, 0, 0)] * 8, 0.03, 10**8, 2, False)
def test_chains_match_the_definition(shape, moves, force, entries, share, degenerate):
    """Moves within the slack and past it, with room for none, some or all of the lists."""
    (n, width, dim), rng = shape, np.random.default_rng(0)
    x, hidden = rng.standard_normal((n, dim)) * 0.7 ** np.arange(dim), rng.normal(size=(width, dim))
    if degenerate:
        x[::3], x[1::5], hidden[::4], hidden[1::7] = x[-1], 0, hidden[-1], 0
    push = force * rng.standard_normal(n)
    with always_chains(entries, share), counted_passes() as advance:
        check(hidden, rng.standard_normal(width), x, push, "numba", moves, atol=1e-4 * force)
    assert advance.called or not x.any()


@given(dim=st.integers(2, 16), pace=st.sampled_from([3e-4, 3e-3]), seed=st.integers(0, 99))
def test_test_points_stay_exact_through_every_tier_of_a_chain(dim, pace, seed):
    """Each neuron drifts at a speed of its own, until the chains give way to boxes."""
    rng = np.random.default_rng(seed)
    x, hidden = rng.standard_normal((300, dim)), rng.standard_normal((256, dim))
    output = rng.standard_normal(256)
    with always_chains():
        passes = open_passes(hidden, output, x, 10**9, "cpu", "numba")
        samples, weights = passes.samples(x, training=False), passes.weights
        drift = pace * rng.standard_normal(weights.shape) * rng.lognormal(size=weights[:, :1].shape)
        for _ in range(40):
            expected = np.maximum(x @ passes.hidden(weights).T, 0) @ output / 16
            np.testing.assert_allclose(passes.forward(weights, samples), expected, atol=3e-5)
            weights += drift
        assert pace < 1e-3 or samples.chains is None


@pytest.mark.parametrize("size", [np.inf, np.nan, 1e30])
def test_chains_come_to_an_end_when_the_weights_overflow(size):
    x, hidden = np.random.default_rng(0).standard_normal((2, 256, 7))
    with always_chains(), np.errstate(all="ignore"):
        passes = open_passes(hidden, np.ones(256), x, 10**9, "cpu", "numba")
        samples, weights = passes.samples(x), passes.weights
        for _ in range(3):
            passes.advance(weights, samples, np.full(256, size), weights, 0, None)
        assert not (np.abs(weights) < 1e20).all()


@pytest.mark.parametrize("name", ["abalone", "wine"])
def test_chains_serve_the_papers_tables_and_change_no_risk(name, monkeypatch):
    data = uci_split(name, 500)
    network = bo.Network.antisymmetric(4000, data.dim)
    with counted_passes() as advance:
        chained = bo.train(network, data, 400, method="step")
    assert advance.call_count >= 400
    monkeypatch.setattr(network_passes, "_CHAIN_WORK", np.inf)
    boxed = bo.train(network, data, 400, method="step")
    np.testing.assert_allclose(risks(chained), risks(boxed), rtol=2e-5)


@pytest.mark.parametrize("method", ["leap", "step"])
def test_checkpoints_change_no_bit_of_a_run_in_chains(method):
    network, data = bo.Network.antisymmetric(6000, 7), uci_split("abalone", 400)
    plain = bo.train(network, data, 800, method=method)
    dense = bo.train(network, data, 800, method=method, checkpoints=range(0, 800, 7))
    assert np.array_equal(plain.network.hidden, dense.network.hidden)
    assert plain.curves.iloc[-1].equals(dense.curves.iloc[-1])


def test_a_chain_whose_neurons_keep_their_course_is_listed_less_often():
    """Its anchor lies ahead, so it travels further than its slack from one listing to the next."""
    rng = np.random.default_rng(0)
    x, hidden = rng.standard_normal((300, 7)), rng.standard_normal((128, 7))
    with always_chains():
        passes = open_passes(hidden, np.ones(128), x, 10**9, "cpu", "numba")
        samples, weights = passes.samples(x), passes.weights
    lists, drift = samples.chains._lists, 1e-3 * rng.standard_normal(weights.shape)
    metric, furthest = samples.chains._samples.metric[:, None], 0
    for _ in range(150):
        weights += drift
        passes.forward(weights, samples)
        travelled = np.linalg.norm(
            (weights.reshape(lists.starts.shape) - lists.starts) * metric, axis=2
        )
        furthest = max(furthest, (travelled.max(axis=(1, 2)) / lists.slacks).max())
    assert 1.4 < furthest <= 1.61


@given(count=st.integers(1, 3000), dim=st.integers(1, 5), scale=st.sampled_from([1e-20, 1, 1e20]))
def test_the_order_of_a_kd_tree_splits_the_widest_axis(count, dim, scale):
    points = np.random.default_rng(0).standard_normal((count, dim)) * scale
    points[:, -1] *= 1e4
    order = ordering.kd_order(points, 1)
    assert sorted(order) == list(range(count))
    low, high = np.split(points[order, -1], [2 ** (count - 1).bit_length() // 2])
    assert low.max(initial=-np.inf) <= high.min() + 1e-4 * scale


@pytest.mark.parametrize("dim", [1, 3, 7])  # in boxes, and in chains
@pytest.mark.parametrize("zero", [0.0, -0.0])
def test_a_neuron_of_zeros_stays_off(dim, zero):
    rng = np.random.default_rng(0)
    hidden, x = rng.standard_normal((6000, dim)), rng.standard_normal((300, dim))
    hidden[::7], x = zero, x * 0.7 ** np.arange(dim)
    data = bo.Split(x, x[:, 0], x, x[:, 0])
    trained = bo.train(bo.Network(hidden, rng.choice([-1, 1], 6000)), data, 100).network
    assert not trained.hidden[::7].any()


def uses_boxes(hidden, x):
    passes = open_passes(hidden, np.ones(len(hidden)), x, 10**9, "cpu", "numba")
    return len(passes.samples(x).layout.columns) > 0


@pytest.mark.parametrize("backend", ["numba", "torch"])
def test_samples_on_the_edge_of_a_tiles_box(backend):
    """Whole numbers make exact ties: each tile of equal neurons has samples on its kink."""
    grid = np.array([[a, b] for a in range(-2, 3) for b in range(-2, 3)], float)
    hidden = np.vstack([grid.repeat(128, axis=0), np.tile([[1.0, 0], [0, 1], [1, 1]], (128, 1))])
    x = grid * [2, 1]  # unequal axes are their own principal axes, so the ties stay exact
    assert uses_boxes(hidden, x)
    check(hidden, np.ones(len(hidden)), x, np.linspace(-1, 2, len(x)), backend)


@pytest.mark.parametrize("dim", [2, 3])
def test_every_sample_inside_a_box_is_visited(dim):
    """Dense samples and few neurons: a box that is slightly too small leaves many out."""
    rng = np.random.default_rng(0)
    hidden, x = rng.standard_normal((4096, dim)), rng.standard_normal((700, dim))
    assert uses_boxes(hidden, x)
    check(hidden, np.ones(len(hidden)), x, rng.standard_normal(len(x)), "numba")


@pytest.mark.skipif(numba.config.NUMBA_NUM_THREADS < 2, reason="needs two cores")
@pytest.mark.parametrize("dim", [3, 7])  # in boxes, and in chains
def test_thread_count_changes_no_bit(dim):
    network, data, curves = bo.Network.antisymmetric(30_000, dim), noisy_sphere(200, dim), []
    for threads in (1, 2):
        numba.set_num_threads(threads)
        curves.append(bo.train(network, data, 2000).curves)
    assert curves[0].equals(curves[1])


def test_an_edit_recompiles_each_of_two_loops_of_one_name(tmp_path):
    """Numba itself misses an edit to a file that a loop imports."""

    def loop(module):
        stats = mock.Mock(cache_path=tmp_path)
        return mock.Mock(signatures=[], stats=stats, __module__=module, __name__="loop")

    for content in ("old", "new"):
        for one in loop("boxes"), loop("chains"):
            with mock.patch.object(compiling, "sha256", return_value=content):
                compiling.load_or_compile(one, ())
                compiling.load_or_compile(one, ())
            one.recompile.assert_called_once()


def test_eight_cold_processes_share_one_cache(tmp_path):
    """They compile for a plain CPU, so this also covers the narrow vectors of AVX2 and NEON."""
    code = (
        "import numpy as np, benign_overfitting as bo;"
        "from benign_overfitting.models.simd import network_loop as loop;"
        "r = np.random.default_rng(0); w, a, x = r.normal(size=(999, 3)), r.normal(size=999),"
        " r.normal(size=(6000, 3));"
        "assert np.allclose(bo.Network(w, a).predict(x), np.maximum(x @ w.T, 0) @ a / 999**0.5,"
        " atol=1e-4);"
        "print(loop.LANES, sum(loop.update_and_forward.stats.cache_misses.values()))"
    )
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_CPU_NAME": "generic"}
    command = [sys.executable, "-c", code]
    started = [subprocess.Popen(command, env=env, stdout=subprocess.PIPE) for _ in range(8)]
    printed = sorted(process.communicate()[0].decode().strip() for process in started)
    assert printed == ["16 0"] * 7 + ["16 1"]
