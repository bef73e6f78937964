"""A crossing belongs to the run, and not to the rows that the caller keeps."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from samples import gaussian, noisy_sphere

import benign_overfitting as bo

DATA, NETWORK = noisy_sphere(50), bo.Network.antisymmetric(4000, 3)
TRAINERS = {
    "leap": partial(bo.train, NETWORK),
    "step": partial(bo.train, NETWORK, method="step"),
    "infinite width": bo.train_ntk,
}


@pytest.mark.parametrize("train", TRAINERS.values(), ids=TRAINERS)
def test_checkpoints_change_neither_the_crossing_nor_the_horizon(train):
    whole = train(DATA, 100, max_iterations=50_000)
    assert whole.crossing.status == "crossed"
    for checkpoints in ([], [5000], range(1, 5000, 97)):
        run = train(DATA, 100, max_iterations=50_000, checkpoints=checkpoints)
        assert run.crossing == whole.crossing
        assert run.curves.iteration.max() == whole.curves.iteration.max()
        assert run.trough.test_risk <= min(whole.trough.test_risk, run.curves.test_risk.min())


def test_the_crossing_is_where_every_single_iteration_puts_it():
    every = bo.train_ntk(DATA, 5000, checkpoints=range(5000)).curves
    last_below = every[every.test_risk < every.train_risk].iloc[-1]
    crossing = bo.train_ntk(DATA, 5000, checkpoints=[5000]).crossing
    assert crossing.iteration == pytest.approx(last_below.iteration, rel=0.02)
    assert crossing.risk == pytest.approx(last_below.test_risk, rel=0.01)


@pytest.mark.parametrize("scale", [1, 300])
def test_the_values_of_gamma_change_nothing_but_the_end(scale):
    data = replace(DATA, x_train=scale * DATA.x_train, x_test=scale * DATA.x_test)
    smallest = 1e-6 * scale**2
    whole = bo.kernel_ridge(data, np.geomspace(1e8 * smallest, smallest, 500))
    last_below = whole.curves[whole.curves.test_risk < whole.curves.train_risk].iloc[-1]
    alone = bo.kernel_ridge(data, [smallest]).crossing
    assert alone.status == whole.crossing.status == "crossed"
    assert alone.iteration == pytest.approx(whole.crossing.iteration, rel=1e-9)
    assert alone.iteration == pytest.approx(1 / last_below.gamma, rel=0.05)


def test_an_untrained_model_makes_no_crossing():
    data = gaussian(30, 20)
    scale = np.sqrt(0.99 * np.mean(data.y_train**2) / np.mean(data.y_test**2))
    run = bo.train_ntk(replace(data, y_test=scale * data.y_test), 100)
    assert list(run.curves.test_risk < run.curves.train_risk)[:3] == [True, False, False]
    assert run.crossing.status == "from_start"
