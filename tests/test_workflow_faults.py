"""Small builds that go wrong, or that run elsewhere, against one clean build."""

import os
import resource
import shutil
import signal
import subprocess
import sys
import time
import zipfile

import pytest
import torch
import yaml
from project import ROOT, Project

from benign_overfitting import InputError
from benign_overfitting.checks.diff import compare
from benign_overfitting.pipeline import jobs
from benign_overfitting.pipeline.plan import Plan
from benign_overfitting.pipeline.settings import parse_settings

RAW = "results/raw/uci/abalone.csv"


def outputs(project):
    return {p.name: p.read_bytes() for p in project.root.glob("figures/quick/figure2.*")}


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
    assert "HTTP 502" in project.snakemake(RAW, *config, succeeds=False)
    assert not [path for path in project.root.glob("results/raw/**/*") if path.is_file()]
    project.snakemake("figure2", *config)
    assert outputs(project) == outputs(clean)


def test_resuming_after_a_full_disk_and_a_kill(project, clean):
    # A limit on file size fails a write as a full disk does: part-way, with an OSError.
    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (230_000, 230_000))

    project.env["PYTHONDONTWRITEBYTECODE"] = "1"
    printed = project.run(project.command("figure2"), succeeds=False, preexec_fn=small_files)
    assert "File too large" in printed
    assert not list(project.root.glob("results/**/*.npz"))

    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "start_new_session": True}
    run = subprocess.Popen(project.command("figure2"), cwd=project.root, env=project.env, **quiet)
    while run.poll() is None and not list(project.root.glob("results/logs/**/width*")):
        time.sleep(0.02)
    os.killpg(run.pid, signal.SIGKILL)
    assert run.wait() == -signal.SIGKILL

    project.snakemake("--unlock")
    project.snakemake("figure2")
    assert outputs(project) == outputs(clean)


def test_a_cluster_with_the_torch_passes_agrees_with_a_local_run(project, clean):
    (submit := project.root / "submit").write_text('#!/bin/sh\nsh "$1" >/dev/null 2>&1\n')
    submit.chmod(0o755)
    project.snakemake(
        "figure2", "--config", "backend=torch", "figure2={sizes: [100]}", "--until", "add_noise"
    )
    project.snakemake(
        "figures/quick/figure2.csv", "--executor", "cluster-generic", "--jobs", "2",
        "--cluster-generic-submit-cmd", str(submit), "--seconds-between-status-checks", "1",
        "--config", "backend=torch",
    )  # fmt: skip
    folders = (root / "figures/quick" for root in (project.root, clean.root))
    assert [found.problems for found in compare(*folders, numbers_only=True)] == [[]]


def test_a_wheel_carries_the_workflow_and_the_data(tmp_path, clean):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    (empty := tmp_path / "empty").mkdir()
    main = "from benign_overfitting.cli.main import main; main()"
    command = [sys.executable, "-c", main, "figures", "--quick", "figures/quick/figure2.csv"]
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


def settings(**changes):
    config = yaml.safe_load((ROOT / "workflow/config/paper.yaml").read_text())
    for key, value in changes.items():
        config[key] = config.get(key, {}) | value if isinstance(value, dict) else value
    return parse_settings(config)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"widht": 5}, "widht: unknown key"),
        ({"figure2": {"size": [5]}}, "figure2.size: unknown key"),
        ({"figure4": {"width": 751}}, "751 is odd"),
        ({"figure2": {"sizes": [4177]}}, "figure2: n = 4,177 is beyond the data"),
        ({"figure8": {"sizes": [3001]}}, "at most 3,000"),
        ({"figure2": {"sizes": [5, 5]}}, "listed twice"),
        ({"figure2": {"noise": [0.1, 0.2]}}, "one noise level"),
        ({"figure_krr": {"sizes": {"sphere": [50_000]}}}, "GB of memory"),
        ({"learning_rate": float("nan")}, "finite"),
        ({"output": "figures/reference"}, "holds baselines"),
        ({"own_data": {"krr": {"data": "wine"}}}, "figure_krr exists"),
    ],
)
def test_a_bad_config_is_refused_by_name(changes, message):
    with pytest.raises(InputError, match=message):
        settings(**changes)


def test_standardise_train_gives_every_n_one_test_set():
    abalone = {"table": "abalone", "shuffle": False, "test_rows": None, "standardise": "train"}
    plan = Plan(settings(datasets={"abalone": abalone}))
    asked = [jobs.split(plan, "abalone-0", n).params["test_rows"] for n in ("1000", "3000")]
    assert asked == [4177 - 3000] * 2


def test_the_plan_has_the_papers_widths_and_shares_cells():
    figures = Plan(settings(learning_rate="1e-1")).figures
    widths = {"figure2": 100_000, "figure4": 750_000, "figure6": 10_000, "figure8": 100_000}
    assert all(f"width{widths[name]}_" in cell for name in widths for cell in figures[name].cells)
    assert set(figures["figure2"].cells) < set(figures["figure7"].cells)
    assert len(figures["figure5"].cells) == 50


@pytest.mark.parametrize(("device", "gpus"), [("cpu", 0), ("cuda", 1)])
def test_only_jobs_that_use_a_gpu_ask_for_one(device, gpus):
    plan = Plan(settings(device=device))
    asked = {
        part.study: jobs.study(plan, study=part.study, part=path.split("/")[-1][:-4]).gpu
        for path, part in plan.parts.items()
    }
    assert (asked["width"], asked["robustness"]) == (gpus, 0)
