import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.svm import LinearSVC

import benign_overfitting as bo
from benign_overfitting.analysis.series import lines
from benign_overfitting.analysis.summaries import least_larger_risk
from benign_overfitting.data.prepare import sphere
from benign_overfitting.experiment import Sphere, Training
from benign_overfitting.studies.bounds import compute as bounds
from benign_overfitting.studies.double_descent import compute as double_descent
from benign_overfitting.studies.implicit_bias import compute as implicit_bias
from benign_overfitting.studies.random_labels import compute as random_labels
from benign_overfitting.studies.robustness import compute as robustness
from benign_overfitting.studies.scaling import compute as scaling
from benign_overfitting.studies.width.draw import departure


def test_the_hard_margin_matches_scikit_learn():
    x = np.random.default_rng(0).standard_normal((30, 4))
    y = np.sign(x[:, 0])
    svm = LinearSVC(C=1e6, loss="hinge", fit_intercept=False, tol=1e-10, max_iter=10**7).fit(x, y)
    np.testing.assert_allclose(implicit_bias.hard_margin(x * y[:, None]), svm.coef_[0], atol=1e-4)


def test_double_descent_lies_on_its_closed_form():
    table = double_descent.table([12], draws=4000, seed=0).query("abs(dim - n) > 4")
    np.testing.assert_allclose(table.simulated, table.closed_form, rtol=0.06)


def test_the_kernel_of_two_trained_layers_matches_autograd():
    torch.manual_seed(0)
    x, width = torch.randn(4, 3, dtype=torch.float64), 200_000
    hidden, output = torch.randn(width, 3).double(), torch.randn(width).double().sign()
    parts = torch.func.jacrev(lambda w, a: torch.relu(x @ w.T) @ a / width**0.5, (0, 1))(
        hidden, output
    )
    gradients = torch.hstack([part.flatten(1) for part in parts])
    expected = robustness._both_layers(x.numpy(), x.numpy())
    np.testing.assert_allclose(gradients @ gradients.T, expected, atol=0.01 * expected.max())


@pytest.fixture(scope="module")
def table():
    return bounds.table([100, 1500], draws=1, test_rows=4000, seed=0)


@pytest.mark.parametrize("model", ["ridge", "flow"])
def test_the_valid_bound_holds_and_the_split_adds_up(table, model):
    fit, split = lines(table, f"{model} fit"), lines(table, f"{model} split")
    assert (fit["measured, n = 1,500"] <= fit["from the true spectrum"] + 1e-12).all()
    assert (split["total"] <= 1.03 * (split["approximation"] + split["estimation"])).all()
    # Where it is the larger part, the population's closed form is what a large sample shows.
    early = split["approximation"] > 0.2
    np.testing.assert_allclose(split["total"][early], split["approximation"][early], rtol=0.1)


@pytest.mark.parametrize("dim", [3, 11, 300])
def test_the_measured_floor_is_that_of_the_whole_path(dim):
    """With few samples the trough can lie far past the crossing."""
    sphere = Sphere(dim=dim, test_rows=500)
    table = scaling.ridge(sphere, [10, 25, 100], 0.2, 0, draws=8, training=Training())
    for row in table[table["model"] == "ridge"].itertuples():
        data = sphere.split(n=int(row.n), seed=row.seed).with_noise(0.2, row.seed)
        whole = bo.kernel_ridge(data, np.geomspace(10, 1e-12, 131)).curves
        assert row.ratio == pytest.approx(least_larger_risk(whole) / 0.04, rel=1e-6)


def test_shares_of_wrong_signs_are_those_of_a_network_trained_that_far():
    data, network = sphere(60, 11, 0, 200, np.sign), bo.Network.antisymmetric(400, 11)
    shares = random_labels._wrong_signs(network, data, 30, Training(method="step"))
    assert list(shares) == [1, 2, 5, 10, 20, 30]
    for time, measured in shares.items():
        f = bo.train(network, data, time, method="step").predict
        sets = (data.x_train, data.y_train), (data.x_test, data.y_test)
        assert measured == [np.mean(np.sign(f(x)) != y) for x, y in sets]


@pytest.mark.parametrize(("scale", "expected"), [(1e-3, 10**4), (1, 1), (1e-9, np.inf)])
def test_a_network_departs_from_its_kernel_between_checkpoints(scale, expected):
    times = np.array([1, 30, 4000, 50_000])
    assert departure(pd.Series(scale * np.sqrt(times), times)) == pytest.approx(expected)


@pytest.mark.parametrize(("before", "expected"), [(1e-4, 1000), (0, 10**4)])
def test_a_departure_from_below_the_axis_follows_the_drawn_line(before, expected):
    assert departure(pd.Series([before, 1], [1, 10**4])) == pytest.approx(expected, rel=0.05)
