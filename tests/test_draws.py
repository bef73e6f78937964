"""Statistics over draws, the prediction from the spectrum, and our bound on the training risk."""

import numpy as np
import pandas as pd
import pytest
from samples import risks
from scipy import stats

import benign_overfitting as bo
from benign_overfitting.analysis.bounds import network_bound, ridge_bound
from benign_overfitting.analysis.draws import median_curves, run_summaries
from benign_overfitting.analysis.spectrum import spectral_masses
from benign_overfitting.analysis.summaries import least_larger_risk, stack
from benign_overfitting.claims import criteria
from benign_overfitting.claims.estimates import Estimate, slopes
from benign_overfitting.data.prepare import sphere
from benign_overfitting.models.infinite import gamma_path
from benign_overfitting.models.theory import floor_limit
from benign_overfitting.studies.robustness.compute import momentum_filter


def made_up(power, scatter, draws=20):
    """Each draw has a level of its own, a hundred times its trend, which pairing must remove."""
    rng, n = np.random.default_rng(1), np.array([100, 200, 400, 800])
    values = rng.lognormal(0, 5, (draws, 1)) * n**power * rng.lognormal(0, scatter, (draws, 4))
    return stack(({"draw": at}, pd.DataFrame({"n": n, "y": y})) for at, y in enumerate(values))


@pytest.mark.parametrize(
    ("runs", "verdict"),
    [
        (made_up(0.05, 0.02), "holds"),
        (made_up(-0.05, 0.02), "fails"),
        (made_up(0, 0.002), "fails"),
        (made_up(0.01, 1), "inconclusive"),
        (made_up(1, 0.02, draws=2), "inconclusive"),
        (made_up(1, 0.02).query("n == 100"), "untestable"),
    ],
)
def test_a_known_trend_gets_its_verdict(runs, verdict):
    assert criteria.rises(slopes(runs, "y")).verdict == verdict
    assert criteria.falls(slopes(runs.assign(y=1 / runs.y), "y")).verdict == verdict


@pytest.mark.parametrize("draws", [5, 10, 20])
def test_the_interval_covers_the_true_mean_95_times_in_100(draws):
    samples = np.random.default_rng(draws).standard_normal((1000, draws))
    covered = [found.low < 0 < found.high for found in map(Estimate.of, samples)]
    assert np.mean(covered) == pytest.approx(0.95, abs=3 * np.sqrt(0.95 * 0.05 / len(samples)))


def test_the_interval_from_a_standard_error_is_students():
    values = np.random.default_rng(0).standard_normal(6)
    found = Estimate.around(values.mean(), values.std() / np.sqrt(6), 6)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert (found.low, found.high) == pytest.approx(tuple(expected))


def test_the_interval_of_many_draws_is_scipys_bootstrap():
    values = np.random.default_rng(0).exponential(size=200)
    found = Estimate.of(values)
    expected = stats.bootstrap((values,), np.mean, method="percentile", rng=0).confidence_interval
    assert (found.low, found.high) == pytest.approx(tuple(expected), rel=0.01)


def curves(*tests):
    train = [1, 0.8, 0.6, 0.4, 0.2]
    runs = (
        pd.DataFrame({"iteration": [0, 1, 10, 100, 1000], "train_risk": train, "test_risk": test})
        for test in tests
    )
    labels = ({"experiment": "a", "draw": at, "noise": 0.2, "n": 9} for at in range(len(tests)))
    return stack(zip(labels, runs, strict=True))


def test_runs_that_never_cross_count():
    table = curves([1, 0.9, 0.7, 0.8, 0.9], [0.5, 0.4, 0.3, 0.2, 0.1], [1, 0.5, 0.7, 0.5, 0.9])
    rows = run_summaries(table)
    assert list(rows.status) == ["from_start", "never", "crossed"]
    assert rows[["counted_iteration", "counted_risk"]][:2].to_numpy().tolist() == [
        [1, 0.9],
        [1000, 0.2],
    ]
    assert (rows[["deepest_dip", "second_dip"]] > 0).sum(axis=1).tolist() == [1, 0, 2]


def test_median_curves_end_with_the_shortest_draw():
    table = curves([1] * 5, [2] * 5, [11] * 5)[:-1]
    medians = median_curves(table)
    assert list(medians.iteration) == [0, 1, 10, 100]
    assert list(medians.loc[0, ["low_test_risk", "test_risk", "high_test_risk"]]) == pytest.approx(
        [1.2, 2, 9.2]
    )


@pytest.mark.parametrize("dim", [2, 3, 30, 1000])
def test_the_masses_sum_to_the_trace(dim):
    assert spectral_masses(dim)[1].sum() == pytest.approx(0.5, abs=1e-4)


@pytest.mark.parametrize(("dim", "n", "noise"), [(4, 1200, 0.5), (20, 900, 0.1)])
def test_the_prediction_is_the_mean_of_measurements(dim, n, noise):
    """The path passes the crossing. Nearer to an exact fit, the prediction is rougher at low d."""
    gammas = gamma_path(1e-5, 1)
    draws = [sphere(n, dim, seed).with_noise(noise, seed) for seed in range(12)]
    measured = np.mean([risks(bo.kernel_ridge(data, gammas)) for data in draws], axis=0)
    np.testing.assert_allclose(risks(bo.ridge_theory(dim, n, gammas, noise)), measured, rtol=0.12)


@pytest.mark.parametrize("dim", [3, 5])
def test_the_predicted_floor_tends_to_its_limit(dim):
    floor = least_larger_risk(bo.ridge_theory(dim, 10**10, gamma_path(1e-20, 1), 1).curves)
    assert floor == pytest.approx(floor_limit(dim), rel=0.01)


def test_momentum_matches_its_recursion():
    eigenvalues, before, now = np.array([1e-4, 0.01, 0.5, 15]), np.zeros(4), np.zeros(4)
    expected = [now]
    for _ in range(300):
        before, now = now, now + 0.2 * (1 - eigenvalues * now) + 0.9 * (now - before)
        expected.append(now)
    gains = momentum_filter(list(range(301)), 0.1, 0.9)(eigenvalues)
    np.testing.assert_allclose(gains.T, expected, rtol=1e-7, atol=1e-9)


@pytest.mark.parametrize("width", [2, 200, 20_000])
def test_each_step_of_the_proof_holds_on_real_runs(width):
    """In two dimensions every activation pattern can be listed, so S is exact."""
    n, time, rng = 3000, 20, np.random.default_rng(width)
    x, y = sphere(n, 2, 0).x_train, rng.choice([-1.0, 1.0], n)
    angles = np.arctan2(x[:, 1], x[:, 0]) + np.array([[np.pi / 2], [-np.pi / 2]]) + 1e-9
    patterns = x @ np.array([np.cos(angles.ravel()), np.sin(angles.ravel())]) > 0
    pull = np.linalg.norm((y[:, None] * x).T @ patterns, axis=0).max() / n
    start = bo.Network.antisymmetric(width, 2)
    run = bo.train(start, bo.Split(x, y, x[:1], y[:1]), 100 * time, learning_rate=0.01)
    risk, moved = run.curves.train_risk.iloc[-1], np.linalg.norm(run.network.hidden - start.hidden)
    agreement = np.mean(y * run.network.predict(x))
    assert moved**2 <= time * (1 - risk)
    assert 0 < (1 - risk) / 2 <= agreement <= pull * moved
    assert risk >= 1 - 4 * pull**2 * time >= network_bound(2, n, time)


def test_ridge_stays_above_its_lower_bound_on_average():
    x = sphere(200, 5, 0).x_train
    shrinkage = 0.01 * np.linalg.inv(bo.ntk(x, x) / 200 + 0.01 * np.eye(200))
    assert ridge_bound(200, 0.01) <= np.sum(shrinkage**2) / 200 < 1
