"""Notebooks, shared installs, proxies, and other people's PyTorch settings."""

import os
import subprocess
import sys
import warnings

import numpy as np
import torch
from project import ROOT
from samples import noisy_sphere, risks

import benign_overfitting as bo

TRAIN = (
    "import benign_overfitting as bo;"
    "bo.train(bo.Network.antisymmetric(10, 3), bo.load_split('sphere', 9), 5);"
)


def python(code, **environment):
    command, env = [sys.executable, "-c", code], os.environ | environment
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr[-2000:]


def test_the_command_from_a_notebook_cell(tmp_path):
    arguments = ["sweep", "sphere", "--width", "inf", "--sizes", "9", "--out", str(tmp_path)]
    python(f"from benign_overfitting.cli.main import main; main({arguments})", MPLBACKEND="inline_")


def test_no_folder_for_numbas_cache():
    """With only the locator for notebooks allowed, Numba finds none, as in a read-only install."""
    python(TRAIN, NUMBA_CACHE_LOCATOR_CLASSES="IPythonCacheLocator")


def test_the_next_user_can_take_the_lock_and_the_start_method_stays_free(tmp_path):
    code = TRAIN + "import multiprocessing; multiprocessing.set_start_method('spawn')"
    python("import os; os.umask(0o22);" + code, NUMBA_CACHE_DIR=str(tmp_path))
    assert {lock.stat().st_mode & 0o666 for lock in tmp_path.rglob("*.lock")} <= {0o666}


def test_an_enclosing_autocast_changes_nothing():
    arguments = bo.Network.antisymmetric(200, 3), noisy_sphere(30), 20
    with torch.autocast("cpu"):
        inside = bo.train(*arguments, backend="torch")
    np.testing.assert_array_equal(risks(inside), risks(bo.train(*arguments, backend="torch")))


def test_an_old_driver_and_a_full_gpu_are_one_line(benign, monkeypatch, tmp_path):
    def full(*arguments, **more):
        raise torch.OutOfMemoryError("CUDA out of memory.\nMany lines follow")

    monkeypatch.setattr(torch, "mm", full)
    monkeypatch.setattr(
        torch.cuda, "is_available", lambda: warnings.warn("driver too old\nmore", stacklevel=1)
    )
    sweep = "sweep", "sphere", "--out", tmp_path / "out"
    status, text = benign(*sweep, "--device", "cuda")
    assert (status, text) == (2, "benign sweep: device 'cuda' cannot be used: driver too old\n")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    status, text = benign(*sweep, "--backend", "torch")
    assert (status, "memory is full" in text.splitlines()[-1]) == (2, True)


def test_make_installs_pytorch_only_for_tests():
    def commands(target):
        return subprocess.check_output(["make", "-nB", target], cwd=ROOT, text=True)

    assert "--requirement" not in commands("all")
    assert "--requirement requirements.lock" in commands("test")
