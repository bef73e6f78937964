"""The Krylov solver against NumPy's eigendecomposition, in float64."""

from functools import partial

import numba
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from samples import noisy_sphere, risks, uci_split
from sklearn.metrics.pairwise import rbf_kernel

import benign_overfitting as bo
from benign_overfitting.analysis.spectrum import multiplicity, ntk_eigenvalue
from benign_overfitting.models import bases, gram, infinite
from benign_overfitting.models.davidson import Davidson
from benign_overfitting.models.dense import Spectrum
from benign_overfitting.models.infinite import KernelSolver, gamma_path
from benign_overfitting.models.krylov import Krylov
from benign_overfitting.models.lanczos import Lanczos
from benign_overfitting.models.low_rank import LowRank
from benign_overfitting.models.neighbours import Neighbours
from benign_overfitting.models.simd.kernel_products import TangentProduct, tangent_cross_product
from benign_overfitting.models.torch_products import TorchProduct

GAMMAS = gamma_path(1e-8, 10)
CUDA = pytest.param(
    "cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
)


def exact(data, gains, kernel=bo.ntk):
    values, vectors = np.linalg.eigh(kernel(data.x_train, data.x_train) / data.n)
    values = np.maximum(values, 0)[:, None]
    weights = gains(values) * (vectors.T @ data.y_train)[:, None]
    train = vectors @ (values * weights) - data.y_train[:, None]
    test = kernel(data.x_test, data.x_train) @ (vectors @ weights) / data.n - data.y_test[:, None]
    return np.column_stack([np.mean(train**2, axis=0), np.mean(test**2, axis=0)])


def assert_promise(run, expected):
    np.testing.assert_allclose(risks(run), expected, rtol=1e-3, atol=1e-6)


@pytest.mark.parametrize(("mean", "unit"), [(0, 1e-3), (0, 1e-30), (1, 3e-3)])
def test_a_small_unit_for_the_targets_costs_no_accuracy(mean, unit):
    data = noisy_sphere(1000).with_bias()
    data = bo.Split(
        data.x_train, mean + unit * data.y_train, data.x_test, mean + unit * data.y_test
    )
    expected = exact(data, lambda values: 1 / (values + GAMMAS))
    np.testing.assert_allclose(risks(bo.kernel_ridge(data, GAMMAS)), expected, rtol=1e-3)


def awkward(kind, n=1000):
    rng = np.random.default_rng(0)
    x = rng.standard_normal((n + 100, {"d = 1": 1, "d = 2": 2, "d = 200": 200}.get(kind, 4)))
    y = np.sin(x[:, 0]) + np.abs(x[:, -1])
    match kind:
        case "repeated rows":
            x[700:] = x[rng.integers(700, size=len(x) - 700)]
        case "nearly repeated rows":
            x[::2] = x[1::2] + 1e-5 * x[::2]
        case "zero rows":
            x[::3] = 0
        case "badly scaled columns":
            x *= [30, 1, 0.01, 1e-4]
        case "far test points":
            x[-2:] *= 300
        case "large targets":
            y *= 1e4
    data = bo.Split(x[:n], y[:n], x[n:], y[n:])
    if kind == "one test point":
        data = bo.Split(x[:n], y[:n], x[-1:], y[-1:])
    return data if kind == "no noise" else data.with_noise(0.2, 0)


KINDS = "d = 1, d = 2, d = 200, repeated rows, nearly repeated rows, zero rows, no noise"
KINDS += ", badly scaled columns, far test points, large targets, one test point"


@pytest.fixture(params=["numpy", "stored", "low rank", "neighbours"])
def products(request, monkeypatch):
    """Each way to multiply, at a size where it is not the usual one."""
    if request.param != "numpy":
        monkeypatch.setattr(gram, "_COMPILED_FROM", 0)
    if request.param in ("low rank", "neighbours"):  # fused products, for Davidson's method
        monkeypatch.setattr(gram, "_MAX_STORED_BYTES", 0)
        monkeypatch.setattr(
            bases, "_NEIGHBOURS_BELOW", 0 if request.param == "low rank" else np.inf
        )


@pytest.mark.parametrize("kind", KINDS.split(", "))
def test_both_paths_keep_the_promise(kind, products):
    data = awkward(kind)
    solver = KernelSolver(data)
    rate, schedule = 0.9 / solver.top_eigenvalue, infinite.Schedule.of(10**7, None, None)
    steps = np.array(schedule.measured)

    def descent(values):
        values = np.maximum(values, 1e-13 / rate)
        return (1 - (1 - 2 * rate * values) ** steps) / values

    assert_promise(solver.descent(schedule, rate)[0], exact(data, descent))
    assert isinstance(solver._method, Krylov)
    assert_promise(solver.ridge(GAMMAS)[0], exact(data, lambda values: 1 / (values + GAMMAS)))


@given(n=st.integers(1, 700), dim=st.integers(1, 70), seed=st.integers(0, 99))
def test_every_product_is_the_kernels(n, dim, seed):
    rng = np.random.default_rng(seed)
    x, vectors = rng.standard_normal((n, dim)), rng.standard_normal((2, n))
    x[rng.integers(n, size=3)] = np.outer([0, -2, 1], x[0])
    scale = np.sqrt(n) * np.sum(x * x, axis=1).max()
    for product, error in (
        (TangentProduct(x, np.float64, stored=True), 1e-8),
        (TangentProduct(x, np.float64, stored=False), 1e-8),
        (TangentProduct(x, np.float32, stored=False), 1e-6),
        (TorchProduct(x, "cpu"), 1e-8),
    ):
        np.testing.assert_allclose(product(vectors), vectors @ bo.ntk(x, x), 0, error * scale)
    others = np.vstack([rng.standard_normal((seed, dim)), x[:3]])
    crossed = tangent_cross_product(others, x, vectors.T)
    np.testing.assert_allclose(crossed, bo.ntk(others, x) @ vectors.T, 0, 1e-8 * (scale + dim))


@pytest.mark.parametrize("method", [Lanczos, Davidson])
@given(width=st.integers(1, 5), rank=st.integers(1, 120), seed=st.integers(0, 99))
def test_the_basis_is_orthonormal_and_accounts_for_every_product(method, width, rank, seed):
    rng = np.random.default_rng(seed)
    factor = rng.standard_normal((200, rank)) * np.geomspace(1, 1e-3, rank)
    matrix, starts = factor @ factor.T, rng.standard_normal((width, 200))
    starts = np.vstack([starts, 0 * starts[0], 3 * starts[0]])  # these two add no direction
    rough = [LowRank(lambda x, z: x @ z.T, factor)] if method is Davidson else []
    basis = method(starts, lambda rows: rows @ matrix, 120, *rough)
    ritz = basis.ritz(basis.steps)
    vectors = basis.combine(ritz.vectors)
    images = matrix @ vectors / 200
    outside = images - vectors * ritz.eigenvalues
    np.testing.assert_allclose(basis.rows(1), ritz.vectors[1:] @ vectors.T, atol=1e-12)
    np.testing.assert_allclose(vectors.T @ vectors, np.eye(vectors.shape[1]), atol=1e-12)
    np.testing.assert_allclose(ritz.starts @ vectors.T, starts, atol=1e-12)
    np.testing.assert_allclose(basis.images(ritz, np.arange(200)), images, atol=1e-12)
    np.testing.assert_allclose(vectors.T @ outside, 0, atol=1e-12)
    np.testing.assert_allclose(ritz.overflow.T @ ritz.overflow, outside.T @ outside, atol=1e-14)


@pytest.mark.parametrize("length", [1, 1e-100, 1e100])
@pytest.mark.parametrize("dim", [2, 8, 20])
def test_the_rough_solution_is_close_where_the_ridge_is_large(dim, length):
    data = noisy_sphere(1500, dim)
    x, y = length * data.x_train, data.y_train
    rough = LowRank(bo.ntk, x)
    shift = 1000 * rough.remainder
    solved = rough.solve(y[None], np.array([shift]))[0]
    image = bo.ntk(x, x) @ solved / (1500 * shift) + solved
    assert np.linalg.norm(image / np.linalg.norm(image) - y / np.linalg.norm(y)) < 0.02


@pytest.mark.parametrize("length", [1, 1e-60, 1e60])
@pytest.mark.parametrize("gamma", [1e-8, 1e-6, 1e-4])
def test_neighbours_leave_a_small_condition_number(gamma, length):
    x = noisy_sphere(500).x_train * np.geomspace(0.5, 2, 500)[:, None]
    x[:3] = np.outer([0, 2, -1], x[3])
    inverse = Neighbours(length * x).solve(np.eye(500), np.full(500, gamma * length**2))
    root = np.linalg.cholesky(bo.ntk(x, x) / 500 + gamma * np.eye(500))
    assert np.linalg.cond(root.T @ inverse @ root) < 10 < np.linalg.cond(root) ** 2 / 100


@given(dim=st.integers(1, 5), seed=st.integers(0, 99))
def test_neighbours_are_exact_where_they_are_all_earlier_rows(dim, seed):
    n = 17
    x = np.random.default_rng(seed).standard_normal((n, dim))
    gamma = 0.01 * np.mean(np.sum(x * x, axis=1)) / (4 * n)  # a whole decade, in their units
    solved = Neighbours(x).solve(np.eye(n), np.full(n, gamma))
    product = solved @ (bo.ntk(x, x) / n + gamma * np.eye(n))
    np.testing.assert_allclose(product / product[0, 0], np.eye(n), atol=1e-4)


@pytest.mark.parametrize("n", [1400, 2600])
def test_a_deep_path_with_a_stored_kernel_takes_few_products(n):
    data = noisy_sphere(n)
    solvers = KernelSolver(data), KernelSolver(data, smallest_gamma=GAMMAS[-1])
    by_lanczos, by_neighbours = (solver.ridge(GAMMAS)[0] for solver in solvers)
    assert_promise(by_neighbours, risks(by_lanczos))
    assert solvers[1]._method._basis.steps < solvers[0]._method._basis.steps / 5


def test_the_first_harmonics_leave_out_the_rest_of_the_spectrum():
    # With 271 landmarks and d = 20, orders 0 to 2 fit.
    rest = 0.5 - sum(ntk_eigenvalue(20, h) * multiplicity(20, h) for h in range(3))
    remainder = LowRank(bo.ntk, noisy_sphere(1500, 20).x_train).remainder
    assert remainder == pytest.approx(rest / 1500, rel=1e-6)


def test_davidsons_method_needs_far_fewer_products(monkeypatch):
    def steps():
        solver = KernelSolver(noisy_sphere(1500, 20))
        solver.ridge(GAMMAS)
        return solver._method._basis.steps

    by_lanczos = steps()
    monkeypatch.setattr(gram, "_MAX_STORED_BYTES", 0)
    assert steps() < by_lanczos / 3


def test_targets_of_zero_give_the_zero_function(products):
    data = noisy_sphere(700)
    run = bo.kernel_ridge(bo.Split(data.x_train, np.zeros(700), data.x_test, data.y_test), GAMMAS)
    assert_promise(run, np.tile([0, np.mean(data.y_test**2)], (len(GAMMAS), 1)))


def test_float32_keeps_the_angle_between_close_points():
    x = np.array([[1, 0], [np.cos(1e-4), np.sin(1e-4)]])
    gram_matrix = TangentProduct(x, np.float32, stored=False)(np.eye(2))
    assert gram_matrix[0, 0] - gram_matrix[0, 1] == pytest.approx(1e-4 / (2 * np.pi), rel=0.01)


@pytest.mark.parametrize("stored_bytes", [0, 1e9])
def test_a_kernel_of_ones_own(stored_bytes, monkeypatch):
    monkeypatch.setattr(gram, "_MAX_STORED_BYTES", stored_bytes)
    data, kernel, gammas = uci_split("wine", 700), partial(rbf_kernel, gamma=0.1), GAMMAS[:50]
    expected = exact(data, lambda values: 1 / (values + gammas), kernel)
    assert_promise(bo.kernel_ridge(data, gammas, kernel), expected)


@pytest.mark.parametrize(("n", "stored_bytes"), [(30, 1e9), (700, 1e9), (700, 0)])
@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        (lambda x, z: np.sum(x, axis=1), "must give a matrix"),
        (lambda x, z: np.full((len(x), len(z)), np.nan), "NaN"),
        (lambda x, z: -x @ z.T, "not positive semidefinite"),
        ("cosine", "or a function"),
    ],
)
def test_a_bad_kernel_is_refused(kernel, message, n, stored_bytes, monkeypatch):
    monkeypatch.setattr(gram, "_MAX_STORED_BYTES", stored_bytes)
    with pytest.raises(bo.InputError, match=message):
        bo.kernel_ridge(noisy_sphere(n), [0.1], kernel)


def test_many_draws_at_once(products):
    data = noisy_sphere(1300)
    targets = np.array([data.with_noise(0.3, 1).y_train, 0 * data.y_train, data.x_train[:, 0]])
    runs = KernelSolver(data, targets=targets).ridge(GAMMAS[:60])
    train, test = Spectrum(data, targets=targets).risks(infinite.ridge_filter(GAMMAS[:60]))
    for run, *expected in zip(runs, train, test, strict=True):
        assert_promise(run, np.transpose(expected))


def test_the_thread_count_changes_no_bit(products):
    curves = []
    for threads in (1, 2):
        numba.set_num_threads(threads)
        curves.append(bo.kernel_ridge(noisy_sphere(1500), GAMMAS[:60]).curves)
    assert curves[0].equals(curves[1])


def test_a_run_ends_at_its_confirmed_crossing_as_the_dense_one_does(monkeypatch):
    run = bo.train_ntk(noisy_sphere(800), 100, max_iterations=10**12)
    monkeypatch.setattr(infinite, "_DENSE_UP_TO", 800)
    dense = bo.train_ntk(noisy_sphere(800), 100, max_iterations=10**12)
    assert_promise(run, risks(dense))
    assert run.crossing.status == "crossed"


@pytest.mark.parametrize(("gamma", "cause"), [(1e-18, "rounding errors"), (1e-7, "too few")])
def test_a_path_out_of_reach_gives_no_number(gamma, cause, monkeypatch, products):
    monkeypatch.setattr(infinite, "MAX_DENSE_SAMPLES", 10)
    monkeypatch.setattr(bases, "_MAX_SIZE", 20 if cause == "too few" else 300)
    with pytest.raises(bo.InputError, match=cause):
        bo.kernel_ridge(awkward("d = 2" if cause == "too few" else "d = 1"), [gamma])


@pytest.mark.parametrize("device", ["cpu", CUDA])
def test_the_products_through_torch(device):
    data = uci_split("abalone", 1500)
    run = bo.kernel_ridge(data, GAMMAS, device=device, backend="torch")
    assert_promise(run, exact(data, lambda values: 1 / (values + GAMMAS)))
