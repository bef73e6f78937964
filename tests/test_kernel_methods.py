import mpmath as mp
import numpy as np
import pytest
from samples import gaussian, noisy_sphere, risks, uci_split
from sklearn.kernel_ridge import KernelRidge

import benign_overfitting as bo
from benign_overfitting.analysis import spectrum


def test_the_kernel_is_the_mean_product_of_gradients():
    rng = np.random.default_rng(0)
    x = np.vstack([rng.standard_normal((5, 4)), np.zeros(4)])
    on = (x @ rng.standard_normal((4, 400_000)) > 0).astype(float)
    np.testing.assert_allclose(bo.ntk(x, x), x @ x.T * (on @ on.T) / 400_000, atol=0.02)
    np.testing.assert_allclose(np.diag(bo.ntk(x, x)), np.sum(x * x, axis=1) / 2, rtol=1e-14)


@pytest.mark.parametrize("data", [noisy_sphere(80), uci_split("wine", 300)])
def test_ridge_matches_scikit_learn(data):
    gammas = [1e-3, 1.0, 1e-6]
    kernels = bo.ntk(data.x_train, data.x_train), bo.ntk(data.x_test, data.x_train)
    expected = []
    for gamma in gammas:
        model = KernelRidge(alpha=data.n * gamma, kernel="precomputed").fit(
            kernels[0], data.y_train
        )
        errors = model.predict(kernels[0]) - data.y_train, model.predict(kernels[1]) - data.y_test
        expected.append([np.mean(error**2) for error in errors])
    np.testing.assert_allclose(risks(bo.kernel_ridge(data, gammas)), expected, rtol=1e-6)


@pytest.mark.parametrize("share_of_limit", [0.1, 0.5, 0.95])
def test_infinite_width_matches_its_recursion(share_of_limit):
    data = gaussian(40, 3)
    gram, cross = bo.ntk(data.x_train, data.x_train), bo.ntk(data.x_test, data.x_train)
    rate = share_of_limit * data.n / np.linalg.eigvalsh(gram)[-1]
    alpha, expected = np.zeros(data.n), []
    for _ in range(201):
        residual = data.y_train - gram @ alpha
        expected.append([np.mean(residual**2), np.mean((data.y_test - cross @ alpha) ** 2)])
        alpha += 2 * rate / data.n * residual
    run = bo.train_ntk(data, 200, learning_rate=rate, checkpoints=range(200))
    np.testing.assert_allclose(risks(run), expected, rtol=1e-9)


def test_eigenvalues_match_quadrature_in_every_dimension():
    """Funk–Hecke in 40 digits: the smallest eigenvalues are 1e-17, and doubles would drown them."""
    with mp.workdps(40):
        rule = mp.calculus.quadrature.GaussLegendre(mp.mp).calc_nodes(6, 140)
        angle = np.array([mp.pi * (node + 1) / 2 for node, _ in rule])
        z, sine = (np.array([f(a) for a in angle]) for f in (mp.cos, mp.sin))
        for d in range(2, 51):
            weights = np.array([weight for _, weight in rule]) * sine ** (d - 2)
            weighted = weights * z * (-angle + mp.pi) / (2 * mp.pi) / weights.sum()
            p = [z**0, z]
            for h in range(1, 12):
                p.append(((2 * h + d - 2) * z * p[h] - h * p[h - 1]) / (h + d - 2))
            expected = [float(weighted @ polynomial) for polynomial in p]
            found = [bo.ntk_eigenvalue(d, h) for h in range(13)]
            np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-30)
            in_doubles = [spectrum.eigenvalue_by_quadrature(d, h) for h in range(13)]
            np.testing.assert_allclose(in_doubles, expected, atol=1e-13)


@pytest.mark.parametrize("dim", [2, 3, 8])
def test_eigenvalues_sum_to_the_trace(dim):
    terms = (bo.ntk_eigenvalue(dim, h) * spectrum.multiplicity(dim, h) for h in range(20_000))
    assert sum(terms) == pytest.approx(0.5, abs=1e-4)


@pytest.mark.parametrize(("order", "factor"), [(0, 1), (1, 1), (2, 1), (4, np.pi), (8, np.pi)])
@pytest.mark.parametrize("dim", [3, 4])
def test_the_printed_formulas(dim, order, factor):
    printed = spectrum.printed_eigenvalue(dim, order)
    assert printed * factor == pytest.approx(
        spectrum.eigenvalue_by_quadrature(dim, order), rel=1e-5
    )


@pytest.mark.parametrize(("smallest", "interior"), [(0.1, False), (0.03, False), (1e-8, True)])
def test_a_trough_at_the_end_of_a_ridge_path_is_not_interior(smallest, interior):
    run = bo.kernel_ridge(noisy_sphere(100), np.geomspace(1, smallest, 30))
    assert (run.curves["test_risk"].idxmin() < 29) == interior
    assert run.trough.interior is interior
