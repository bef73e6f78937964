"""Small builds that go wrong, or that run elsewhere, against one clean build."""

import os
import resource
import shutil
import signal
import subprocess
import sys
import zipfile

import pytest
import torch
from project import ROOT, Project

from benign_overfitting.checks.diff import compare


def outputs(project):
    return project.figures("figure2.*")


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    built = Project(tmp_path_factory.mktemp("clean"))
    built.snakemake("figure2", cores=1)
    assert len(outputs(built)) == 3
    return built


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def test_a_download_fails_cleanly_and_then_gives_the_same_figure(project, clean, uci):
    config = ("--config", "source=uci", f"uci={{api_url: '{uci.api_url}', timeout: 2}}")
    uci.fail("csv", "502", times=3)
    assert "HTTP 502" in project.snakemake("figure2", *config, succeeds=False)
    assert not [path for path in project.root.glob("results/raw/**/*") if path.is_file()]
    project.snakemake("figure2", *config)
    assert outputs(project) == outputs(clean)


def test_resuming_after_a_full_disk_and_a_kill(project, clean):
    # A limit on file size fails a write as a full disk does: part-way, with an OSError.
    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, 150_000))

    project.env["PYTHONDONTWRITEBYTECODE"] = "1"
    printed = project.run(project.command("figure2"), succeeds=False, preexec_fn=small_files)
    assert "File too large" in printed
    assert not list(project.root.glob("results/raw/bundled/*.csv"))

    run = project.start("figure2")
    os.killpg(run.pid, signal.SIGKILL)
    assert run.wait() == -signal.SIGKILL

    assert "`make resume`" in project.snakemake("figure2", succeeds=False)
    project.snakemake("--unlock")
    project.snakemake("figure2")
    assert outputs(project) == outputs(clean)


def test_a_cluster_with_the_torch_passes_agrees_with_a_local_run(project, clean):
    (submit := project.root / "submit").write_text('#!/bin/sh\nsh "$1" >/dev/null 2>&1\n')
    submit.chmod(0o755)
    project.snakemake(
        "figures/quick/figure2.csv",
        "--executor",
        "cluster-generic",
        "--jobs",
        "2",
        "--cluster-generic-submit-cmd",
        str(submit),
        "--seconds-between-status-checks",
        "1",
        "--config",
        "backend=torch",
    )
    folders = (root / "figures/quick" for root in (project.root, clean.root))
    assert [found.problems for found in compare(*folders, numbers_only=True)] == [[]]


def test_a_wheel_carries_the_workflow_and_the_data(tmp_path, clean):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    (empty := tmp_path / "empty").mkdir()
    main = "from benign_overfitting.cli.main import main; main()"
    command = [sys.executable, "-c", main, "figures", "figures/quick/figure2.csv", "--quick"]
    env = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    subprocess.run(command, cwd=empty, env=env, check=True, capture_output=True)
    assert (empty / "figures/quick/figure2.csv").read_bytes() == outputs(clean)["figure2.csv"]
    record = (empty / "figures/quick/provenance/figure2.csv.json").read_text()
    assert "site/benign_overfitting/bundled/data/abalone.data" in record
    shutil.rmtree(tmp_path / "site")


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_cuda_without_a_gpu_fails_before_any_job(project):
    assert "needs a CUDA GPU" in project.snakemake("all", "--config", "device=cuda", succeeds=False)
    assert not (project.root / "results/raw").exists()
