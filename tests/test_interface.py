"""What a follow-up study needs: predictions, plots, other kernels and modules, and scikit-learn."""

import json
import pickle

import matplotlib
import numpy as np
import pandas as pd
import pytest
import torch
from project import ROOT
from samples import noisy_sphere, risks
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import benign_overfitting as bo
from benign_overfitting.estimators import KernelRegressor, NetworkRegressor

matplotlib.use("agg")
RUNS = {
    "network": lambda data: bo.train(bo.Network.antisymmetric(500, 3), data, 300),
    "infinite": lambda data: bo.train_ntk(data, 100, max_iterations=10**8),
    "ridge": lambda data: bo.kernel_ridge(data, [1e-2, 1e-6, 1e-4], "laplace"),
    "torch": lambda data: bo.train_torch(torch.nn.Linear(3, 1), data, 20),
}


@pytest.mark.parametrize("n", [40, 700])
@pytest.mark.parametrize("kind", RUNS)
def test_every_run_predicts_as_its_last_row_says_and_shows_itself(kind, n):
    data = noisy_sphere(n)
    run = pickle.loads(pickle.dumps(RUNS[kind](data)))
    errors = run.predict(data.x_train) - data.y_train, run.predict(data.x_test) - data.y_test
    np.testing.assert_allclose([np.mean(e**2) for e in errors], risks(run)[-1], rtol=2e-3)
    assert run.plot().lines[0].get_ydata()[-1] == run.curves.test_risk.iloc[-1]
    assert "<table" in run._repr_html_()
    with pytest.raises(bo.InputError, match="2 columns"):
        run.predict(np.ones((1, 2)))


@pytest.mark.parametrize("gammas", [[1 / 12], [1, 1e-6, 1 / 12]])
def test_the_predicted_model_is_the_target_shrunk(gammas):
    run = bo.ridge_theory(3, 10**8, gammas)
    assert run.predict([[0, 0, 1]]) == pytest.approx([0.5], rel=1e-4)


def test_a_prediction_takes_no_memory_for_each_dimension():
    """With far fewer samples than dimensions nothing is learnt, and the target's 1/d remains."""
    curves = bo.ridge_theory(10**12, 100, [1e-3], noise=0).curves
    assert curves.test_risk.item() == pytest.approx(1e-12, rel=1e-3, abs=0)


def test_the_gaussian_kernel_is_scikit_learns():
    data = noisy_sphere(60)
    scale = data.x_train.var(axis=0).sum()
    expected = KernelRidge(alpha=0.06, kernel="rbf", gamma=0.5 / scale).fit(
        data.x_train, data.y_train
    )
    run = bo.kernel_ridge(data, [1e-3], "gaussian")
    np.testing.assert_allclose(run.predict(data.x_test), expected.predict(data.x_test), atol=1e-9)


def test_load_split_is_figure_2s_and_a_column_is_a_target():
    data = bo.load_split("abalone", n=1000)
    first = pd.read_csv(ROOT / "figures/reference/figure2.csv").iloc[0]
    again = bo.Split(data.x_train, data.y_train[:, None], data.x_test, data.y_test[:, None])
    assert risks(bo.train_ntk(again.with_noise(0.2, 0), 0))[0] == pytest.approx(list(first[2:]))


def test_a_saved_network_comes_back(tmp_path):
    network = bo.Network.antisymmetric(10, 3)
    network.save(tmp_path / "net")
    np.testing.assert_array_equal(bo.Network.load(tmp_path / "net").hidden, network.hidden)
    (tmp_path / "net").write_text("text")
    with pytest.raises(bo.InputError, match="not a saved network"):
        bo.Network.load(tmp_path / "net")


@pytest.mark.parametrize("estimator", [KernelRegressor(), NetworkRegressor(200, 200)], ids=repr)
def test_scikit_learns_own_checks(estimator):
    check_estimator(estimator)


def test_biases_learn_a_parabola_and_a_search_finds_that():
    x = np.random.default_rng(0).standard_normal((200, 1))
    pipeline = make_pipeline(StandardScaler(), NetworkRegressor(width=500, iterations=2000))
    grid = {"networkregressor__bias": [False, True]}
    without, biased = (
        GridSearchCV(pipeline, grid, cv=2).fit(x, x[:, 0] ** 2).cv_results_["mean_test_score"]
    )
    assert without < 0.8 < 0.95 < biased


def test_the_notebook_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for cell in json.loads((ROOT / "docs/follow-up.ipynb").read_text())["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
    assert names["floors"]["predicted"] == pytest.approx(names["floors"]["ntk"], rel=0.3)
