import re
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import torch
from samples import gaussian, noisy_sphere, risks, uci_split
from torch._subclasses import FakeTensor, FakeTensorMode

import benign_overfitting as bo
from benign_overfitting.data.prepare import sphere
from benign_overfitting.models import threads
from benign_overfitting.models.passes import choose_backend
from benign_overfitting.models.torch_passes import TorchPasses
from benign_overfitting.models.torch_products import TorchProduct


def autograd(network, data, iterations, learning_rate):
    module = network.to_torch(torch.float64)
    optimizer = torch.optim.SGD(module.parameters(), lr=learning_rate)
    run = bo.train_torch(module, data, iterations, optimizer, checkpoints=range(iterations))
    return risks(run), module[0].weight.detach().numpy()


@pytest.mark.parametrize("backend", ["numba", "torch"])
@pytest.mark.parametrize("data", [noisy_sphere(70), uci_split("abalone", 90), gaussian(50, 33)])
def test_step_matches_float64_autograd(backend, data):
    network = bo.Network.antisymmetric(1002, data.dim, seed=3)
    expected, hidden = autograd(network, data, 100, 0.07)
    run = bo.train(
        network,
        data,
        100,
        learning_rate=0.07,
        method="step",
        checkpoints=range(100),
        backend=backend,
    )
    np.testing.assert_allclose(risks(run), expected, rtol=1e-4)
    # Every weight counts. Rounding can put a neuron on the other side of a kink for one step,
    # which is rare, and costs it no more than that sample's push.
    errors = np.abs(run.network.hidden - hidden).max(axis=1)
    push = 2 * 0.07 * np.abs(data.y_train[:, None] * data.x_train).max() / (data.n * 1002**0.5)
    assert np.sum(errors > 1e-6) <= 10
    assert errors.max() < push


@pytest.mark.parametrize("backend", ["numba", "torch"])
def test_inputs_that_dwarf_the_targets_are_trained_rightly_or_refused(backend):
    network, data = bo.Network.antisymmetric(2000, 3), noisy_sphere(30)

    def large(size):
        return bo.Split(size * data.x_train, data.y_train, size * data.x_test, data.y_test)

    options = {"learning_rate": 0.1 / 5000**2, "checkpoints": range(100), "backend": backend}
    expected = autograd(network, large(5000), 100, options["learning_rate"])[0]
    np.testing.assert_allclose(
        risks(bo.train(network, large(5000), 100, **options)), expected, 5e-3
    )
    with pytest.raises(bo.InputError, match=r"1\.7e\+06 times as large as the targets"):
        bo.train(network, large(1e6), 100, learning_rate=1e-13, backend=backend)


def test_a_torch_device_for_the_cpu_takes_the_compiled_passes():
    assert choose_backend(torch.device("cpu")) == "numba"


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_cuda_keeps_float32_accuracy_when_tf32_is_on(monkeypatch):
    monkeypatch.setattr(torch.backends.cuda.matmul, "fp32_precision", "tf32")
    network, data = bo.Network.antisymmetric(4096, 32), gaussian(256, 32)
    run = bo.train(network, data, 100, method="step", checkpoints=range(100), device="cuda")
    np.testing.assert_allclose(risks(run), autograd(network, data, 100, 0.1)[0], rtol=1e-4)


@pytest.mark.skipif(not torch.backends.cuda.is_built(), reason="needs PyTorch's CUDA build")
def test_no_operation_mixes_a_gpus_tensors_with_the_hosts(monkeypatch):
    """A fake tensor has a device and a shape but no values, so it needs no GPU."""

    def numpy(tensor):
        assert tensor.is_cpu
        return np.zeros(tensor.shape)

    monkeypatch.setattr(FakeTensor, "numpy", numpy)
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda _: (10**9, 10**9))
    hidden, x = np.ones((8, 3)), np.ones((10, 3))
    with FakeTensorMode():
        passes = TorchPasses(hidden, np.ones(8), "cuda")
        samples, out, before = passes.samples(x), passes.spare(), passes.spare()
        assert all(tensor.is_cuda for tensor in (passes.weights, samples, out))
        assert passes.advance(passes.weights, samples, x[:, 0], out, 0.5, before).shape == (10,)
        assert passes.hidden(out).shape == hidden.shape
        assert TorchProduct(x, "cuda")(x.T).shape == x.T.shape


def test_the_network_approaches_its_kernel_as_width_grows():
    data = noisy_sphere(40)
    limit = risks(bo.train_ntk(data, 10_000))
    gaps = [
        np.abs(risks(bo.train(bo.Network.antisymmetric(width, 3), data, 10_000)) / limit - 1).max()
        for width in (200, 20_000, 2_000_000)
    ]
    # The gap shrinks about as 1/√m: tenfold for a hundred times the width.
    assert gaps[0] > 5 * gaps[1] > 25 * gaps[2]


def test_the_trained_network_has_the_recorded_risk_and_the_first_is_untouched():
    network, data = bo.Network.antisymmetric(5000, 7, seed=2), uci_split("abalone", 100)
    run = bo.train(network, data, 777)
    module = run.network.to_torch()
    by_torch = module(torch.tensor(data.x_test, dtype=torch.float32)).detach().numpy()
    np.testing.assert_allclose(run.network.predict(data.x_test), by_torch, atol=1e-4)
    assert np.mean((by_torch - data.y_test) ** 2) == pytest.approx(risks(run)[-1, 1], rel=1e-4)
    assert [p.requires_grad for p in module.parameters()] == [True, False]
    np.testing.assert_allclose(network.predict(data.x_test), 0, atol=1e-5)


def test_checkpoints_and_horizons():
    network, data = bo.Network.antisymmetric(4000, 3), sphere(100, 3, 0).with_noise(0.2, 0)
    assert list(bo.train(network, data, 50, checkpoints=[7, 3, 3]).curves.iteration) == [3, 7, 50]
    assert list(bo.train(network, data, 0).curves.iteration) == [0]
    run = bo.train(network, data, 1000, max_iterations=10**6)
    assert run.crossing.status == "crossed"
    assert 3 <= run.curves.iteration.max() / run.crossing.iteration < 7.5


@pytest.mark.parametrize("fill", [0.0, 1.0])
def test_degenerate_inputs_train(fill):
    x, y = np.full((30, 2), fill), np.linspace(0, 1, 30)
    run = bo.train(bo.Network.antisymmetric(4000, 2), bo.Split(x, y, x, y), 5000)
    assert risks(run)[-1, 0] == pytest.approx(np.mean((y - fill * y.mean()) ** 2), rel=1e-4)


def test_memory_holds_no_n_by_n_or_n_by_m_matrix(monkeypatch):
    monkeypatch.setattr(threads, "thread_count", lambda: 1)  # each has room that grows with n
    network, data = bo.Network.antisymmetric(4000, 7), noisy_sphere(20_000, dim=7)
    bo.train(network, noisy_sphere(300, dim=7), 100)  # loads the loops, that of the chains too
    tracemalloc.start()
    bo.train(network, data, 300)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < data.n * network.width


@pytest.mark.parametrize("width", [2000, None])
def test_a_diverging_rate_is_refused_with_the_largest_stable_one(width):
    data = uci_split("abalone", 150)

    def run(rate):
        if width is None:
            return bo.train_ntk(data, 60, learning_rate=rate)
        return bo.train(bo.Network.antisymmetric(width, 7), data, 60, learning_rate=rate)

    with pytest.raises(bo.InputError, match="largest stable") as refusal:
        run(5.0)
    named = float(re.search(r"rate is ([\d.]+\d)", str(refusal.value))[1])
    top = np.linalg.eigvalsh(bo.ntk(data.x_train, data.x_train))[-1] / data.n
    assert named == pytest.approx(1 / top, rel=0.05)
    curve = risks(run(named))[:, 0]
    assert curve[-1] < curve[0]


X, Y = np.ones((4, 2)), np.ones(4)
DATA, NET = bo.Split(X, Y, X, Y), bo.Network.antisymmetric(4, 2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bo.Split(X * np.nan, Y, X, Y), r"x_train holds NaN"),
        (lambda: bo.Split(X, Y, X * 1e200, Y), r"x_test holds values beyond ±1e\+150"),
        (lambda: bo.Split(X, Y, X, [1, 2, np.inf, 4]), r"y_test\[2\]"),
        (lambda: bo.Split(X, Y[:3], X, Y), "4 rows and y_train has 3"),
        (lambda: bo.Split(X, Y, X[:, :1], Y), "2 columns and x_test has 1"),
        (lambda: bo.Split(X, X, X, Y), "y_train must be a non-empty 1-D"),
        (lambda: bo.Split(X, np.ma.masked_equal([1, 2, -9999, 4], -9999), X, Y), "masked values"),
        (lambda: bo.Split(pd.DataFrame(X), Y, pd.DataFrame(X)[[1, 0]], Y), "in another order"),
        (lambda: bo.Split(X * 1j, Y, X, Y), "real numbers"),
        (lambda: bo.Split(X, np.array([1, 2, 3, "NaT"], "m8[s]"), X, Y), "real numbers"),
        (lambda: bo.Split(X, pd.date_range("2020", periods=4), X, Y), "real numbers"),
        (lambda: bo.Split(X, [10**400] * 4, X, Y), "too large"),
        (lambda: bo.train_ntk(DATA, 1e30), r"at most 9.2e\+18 iterations"),
        (lambda: bo.Split([["a"]], Y, X, Y), "real numbers"),
        (lambda: DATA.with_noise(np.nan, 0), "sigma holds NaN"),
        (lambda: DATA.with_noise(0.2, -1), "seed must be a whole"),
        (lambda: bo.ntk(Y, Y), r"must be 2-D .* not \(4,\)"),
        (lambda: bo.ntk(X, X.T), "rows of one length"),
        (lambda: bo.ridge_theory(3, 10, [1], noise=1e200), r"noise must be .* up to 1e\+150"),
        (lambda: bo.Network.antisymmetric(7, 2), "7 is odd"),
        (lambda: bo.Network.antisymmetric(10**10, 2), "GB of memory"),
        (lambda: bo.Network(X, Y[:2]), "hidden has 4 rows"),
        (lambda: NET.predict(np.ones((3, 5))), "dimension 2"),
        (lambda: bo.train(bo.Network.antisymmetric(4, 3), DATA, 1), "dimension 3"),
        (lambda: NET.predict(X * 1e40), r"x holds values beyond ±1e\+15,"),
        (lambda: bo.train(NET, bo.Split(X, Y, X * 1e40, Y), 1), "x_test holds values beyond"),
        (lambda: bo.train(NET, bo.Split(X, Y * 1e40, X, Y), 1), "y_train holds values beyond"),
        (lambda: bo.train(NET, DATA, 2.5), "iterations must be a whole"),
        (lambda: bo.train(NET, DATA, 5, learning_rate=-1), "learning_rate must be a positive"),
        (lambda: bo.train(NET, DATA, 5, checkpoints=[6]), "past the last iteration"),
        (lambda: bo.train(NET, DATA, 5, checkpoints=3), "must list iterations"),
        (lambda: bo.train(NET, DATA, 5, method="jump"), "method must be"),
        (lambda: bo.train(NET, DATA, 5, device="gpu"), "'gpu' cannot be used"),
        (lambda: bo.kernel_ridge(DATA, [1, 0]), "gamma must be a positive"),
        (lambda: bo.kernel_ridge(noisy_sphere(100_001), [1]), "limit of 100,000"),
        (lambda: bo.train_ntk(noisy_sphere(100_001), 1), "limit of 100,000"),
    ],
)
def test_bad_input_is_refused_by_name(call, message):
    with pytest.raises(bo.InputError, match=message):
        call()


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_cuda_without_a_gpu():
    with pytest.raises(bo.InputError, match="needs a CUDA GPU"):
        bo.train(NET, DATA, 5, device="cuda")


def test_importing_and_asking_for_help_load_nothing_heavy():
    code = (
        "import sys, benign_overfitting.cli.main as m; m.build_parser().format_help();"
        "print(sorted({'numpy', 'pandas', 'numba', 'torch'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
