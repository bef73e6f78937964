"""Leaps against step-by-step descent."""

from dataclasses import astuple, replace
from functools import partial
from unittest import mock

import numpy as np
import pytest
import search
from samples import gaussian, noisy_sphere, risks, uci_split

import benign_overfitting as bo
from benign_overfitting.data.prepare import sphere
from benign_overfitting.data.uci import TABLES
from benign_overfitting.experiment import Experiment, FiniteWidth, Rows, Training, run_all
from benign_overfitting.models import descent
from benign_overfitting.models.sensitivity import Sensitivity, latitude

# Without control of the overshoot, the first three miss the promise by 3 to 53 times. In the last,
# one far test point decides the test risk.
SEEDS = [1015, 1133, 1257, 1085, 1147, 227]


@pytest.mark.parametrize(
    ("data", "width", "iterations", "learning_rate", "saving"),
    [
        (noisy_sphere(100), 20_000, 20_000, 0.1, 30),
        (noisy_sphere(60, dim=2), 512, 30_000, 0.1, 0.9),
        (noisy_sphere(100, dim=30), 1024, 10_000, 0.1, 5),
        (uci_split("abalone", 300), 4096, 10_000, 0.1, 5),
        (uci_split("abalone", 200), 512, 20_000, 0.1, 0.9),
        (uci_split("wine", 200), 2048, 10_000, 0.1, 1),
        (gaussian(150, 5), 8192, 5000, 0.1, 3),
        # The top mode alternates in sign: 1 < q < 2.
        (uci_split("abalone", 200), 8192, 3000, 0.3, 3),
    ],
)
def test_leap_is_within_half_a_percent_of_step(data, width, iterations, learning_rate, saving):
    network = bo.Network.antisymmetric(width, data.dim, seed=1)
    leap, step = (
        bo.train(network, data, iterations, learning_rate=learning_rate, method=method)
        for method in ("leap", "step")
    )
    np.testing.assert_allclose(risks(leap), risks(step), rtol=0.005, atol=1e-5)
    assert leap.updates * saving < iterations


def test_leap_on_a_network_that_is_not_the_papers():
    rng, data = np.random.default_rng(0), gaussian(80, 4)
    network = bo.Network(rng.uniform(-1, 2, (3001, 4)), rng.normal(0, 0.5, 3001))
    leap, step = (bo.train(network, data, 5000, method=method) for method in ("leap", "step"))
    np.testing.assert_allclose(risks(leap), risks(step), rtol=0.005, atol=1e-5)


def test_leap_through_the_torch_passes():
    network, data = bo.Network.antisymmetric(6000, 3), noisy_sphere(50)
    leap = bo.train(network, data, 5000, backend="torch")
    step = bo.train(network, data, 5000, method="step")
    np.testing.assert_allclose(risks(leap), risks(step), rtol=0.005, atol=1e-5)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_hard_problems_of_the_search(seed):
    problem = search.problem(seed)
    assert problem.share_of_promise(problem.train()) <= 1


def test_a_small_unit_for_inputs_and_targets_costs_no_accuracy():
    data, network, unit = noisy_sphere(30), bo.Network.antisymmetric(2000, 3), 2.0**-30
    small = bo.Split(*(unit * array for array in astuple(data)))
    leap = bo.train(network, small, 1000, learning_rate=0.1 / unit**2)
    step = bo.train(network, data, 1000, method="step")
    np.testing.assert_allclose(risks(leap) / unit**2, risks(step), rtol=0.005)


def test_far_test_points_beside_a_cluster_of_conflicting_samples(monkeypatch):
    """The targets have unit scale, and every leap predicts the training residual well."""

    def polar(angles, lengths):
        return (lengths * np.array([np.cos(angles), np.sin(angles)])).T

    data = bo.Split(
        polar([1.76, 1.77, 1.81, -0.3, -2.3, -2.2], [2.5, 2.5, 2, 2, 0.8, 0.8]),
        [0.2, 2, -0.9, -0.7, 1, -1],
        polar([1.5, 1.66, 1.7, 0], [4, 5, 5, 1]),
        [0.7, -0.9, 0.6, 0],
    )
    network = bo.Network.antisymmetric(60_000, 2)
    leap, step = (bo.train(network, data, 1500, method=method) for method in ("leap", "step"))
    assert search.share_of_promise(leap, step) <= 1
    monkeypatch.setattr(Sensitivity, "observe", lambda *_: None)
    assert search.share_of_promise(bo.train(network, data, 1500), step) > 1


@pytest.mark.parametrize(("dim", "n", "width", "scale"), [(3, 300, 8000, 30), (8, 200, 30_000, 40)])
def test_leaps_keep_up_with_a_kernel_that_large_targets_change(dim, n, width, scale):
    data = sphere(n, dim, seed=5, test_rows=300)
    data = replace(data, y_train=scale * data.y_train, y_test=scale * data.y_test)
    run = partial(bo.train, bo.Network.antisymmetric(width, dim, 2), data, 3000)
    leaps = run()
    assert search.share_of_promise(leaps, run(method="step")) < 0.6
    assert leaps.updates < 600


def test_a_run_whose_leaps_prove_too_coarse_starts_again():
    problem = search.problem(593, work=1e10)
    leap, step = problem.train(), problem.train(method="step")
    np.testing.assert_array_equal(leap.network.hidden, step.network.hidden)


def test_chaotic_descent_is_matched_bit_for_bit():
    """Large targets swell any difference, so the run starts again and takes no leap."""
    network, data = bo.Network.antisymmetric(20_000, 3), noisy_sphere(20)
    data = replace(data, y_train=3000 * data.y_train, y_test=3000 * data.y_test)
    leap, step = (bo.train(network, data, 2000, method=method) for method in ("leap", "step"))
    np.testing.assert_array_equal(leap.network.hidden, step.network.hidden)


@pytest.mark.parametrize("backend", ["numba", "torch"])
def test_checkpoints_within_a_leap_are_accurate_and_leave_the_run_alone(backend):
    network, data = bo.Network.antisymmetric(20_000, 3), noisy_sphere(40)
    checkpoints = range(3, 3000, 13)
    plain = bo.train(network, data, 3000, backend=backend)
    leap = bo.train(network, data, 3000, checkpoints=checkpoints, backend=backend)
    step = bo.train(network, data, 3000, checkpoints=checkpoints, method="step")
    np.testing.assert_allclose(risks(leap), risks(step), rtol=0.005, atol=1e-5)
    np.testing.assert_array_equal(leap.network.hidden, plain.network.hidden)
    assert plain.updates < len(checkpoints)


@pytest.mark.parametrize(("method", "rtol"), [("step", 1e-5), ("leap", 0.005)])
@pytest.mark.parametrize(("standardise", "trainings"), [("table", 1), ("train", 3)])
def test_test_sets_share_a_training_and_each_run_ends_on_its_own(
    method, rtol, standardise, trainings
):
    def experiments(method):
        training = Training(method=method)
        model = FiniteWidth(
            width=4000, seed=1, iterations=10, max_iterations=2000, training=training
        )
        rows = partial(Rows, table="abalone", shuffle=False, standardise=standardise)
        return [
            Experiment(data=rows(test_rows=k), n=300, noise=0.2, seed=1, model=model)
            for k in (40, None, 1177)
        ]

    table = TABLES["abalone"].read()
    with mock.patch.object(descent, "State", wraps=descent.State) as state:
        shared = run_all(experiments(method), table)
    assert state.call_count == trainings
    alone = [one.run(table).curves for one in experiments("step")]
    assert len(set(map(len, alone))) > 1
    for ours, theirs in zip(shared, alone, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=rtol)


def test_only_many_distinct_inputs_and_many_test_points_earn_latitude():
    rows = Rows(table="abalone", shuffle=False, test_rows=None, standardise="table")
    split = partial(rows.split, TABLES["abalone"].read(), seed=0)
    data = split(n=3000)
    far = data.x_test * np.where(np.arange(len(data.x_test)) < 2, 100, 1)[:, None]
    assert latitude(data) == 3
    assert latitude(split(n=1000)) == 2
    assert latitude(split(n=250)) == 1
    assert latitude(replace(data, x_train=np.tile(data.x_train[:30], (100, 1)))) == 1
    assert latitude(replace(data, x_test=data.x_test[:50], y_test=data.y_test[:50])) == 1
    assert latitude(replace(data, x_test=far)) == 1
    assert latitude(replace(data, x_test=0 * far)) == 1
