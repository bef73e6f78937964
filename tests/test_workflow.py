"""The quick workflow, built once, and what each kind of change makes it do."""

import json
import shutil
from collections import Counter

import pandas as pd
import pytest
from project import SOURCE, Project

from benign_overfitting.files import sha256

QUICK = "workflow/config/quick.yaml"
PAPER = ["figure2", "figure4", "figure5", "figure6", "figure7", "figure8", "figure_krr"]


def redone(*figures, **others):
    rules = [f"{figure}_{part}" for figure in figures for part in ("table", "picture")]
    return Counter(rules) + Counter(others)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    built = Project(tmp_path_factory.mktemp("a checkout"))
    built.snakemake("all")
    return built


def test_all_builds_every_figure_and_then_nothing(project):
    figures = project.root / "figures/quick"
    names = {path.stem for path in figures.glob("*.png")}
    assert names == {p.stem for p in figures.glob("*.pdf")} >= set(PAPER)
    assert names == set(pd.read_csv(figures / "claims.csv")["rule"])
    curves = ["n", "iteration", "train_risk", "test_risk"]
    assert list(pd.read_csv(figures / "figure2.csv")) == curves
    assert list(pd.read_csv(figures / "figure6.csv")) == ["noise", *curves]
    assert list(pd.read_csv(figures / "figure5.csv")) == [
        "n",
        "seed",
        "iteration",
        "risk",
        "status",
    ]
    assert project.pending("all") == {}


def test_a_deleted_figure_trains_nothing(project):
    with project.kept("figures"):
        for path in project.root.glob("figures/quick/figure2.*"):
            path.unlink()
        assert project.pending("figures/quick/figure2.png") == redone("figure2")


@pytest.mark.parametrize("forgetful", [False, True], ids=["with .snakemake", "without"])
@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (
            "sizes: [100, 200]",
            "sizes: [100, 150, 200]",
            redone("figure2", "figure7", split=1, add_noise=1, train_network=2),
        ),
        ("sizes: [25, 50], iter", "sizes: [25], iter", redone("figure4", "figure5")),
        (
            "figure8: { width: 2000",
            "figure8: { noise: [0.4], width: 2000",
            redone("figure8", add_noise=2, train_network=2),
        ),
    ],
    ids=["add an n", "drop an n", "change the noise"],
)
def test_a_config_change_reruns_only_its_dependants(project, forgetful, old, new, expected):
    with project.edited(QUICK, old, new), project.kept(".snakemake"):
        if forgetful:
            project.remove(".snakemake")
        assert project.pending("paper") == expected


def test_forgetting_alone_reruns_nothing(project):
    with project.kept(".snakemake"):
        project.remove(".snakemake")
        assert project.pending("all") == {}


def test_moving_the_checkout_reruns_nothing(project, tmp_path):
    moved = Project(tmp_path)
    for folder in (".snakemake", "results", "figures"):
        shutil.copytree(project.root / folder, tmp_path / folder)
    assert moved.pending("all") == {}


def test_a_data_file_reruns_only_its_figures(project):
    with project.edited("data/winequality-red.csv", "7.4;", "7.5;"):
        expected = redone("figure8", bundled_table=1, split=2, add_noise=2, train_network=2)
        assert project.pending("paper") == expected


@pytest.mark.parametrize(
    ("module", "expected"),
    [
        ("plots/style.py", Counter(f"{figure}_picture" for figure in PAPER)),
        ("plots/crossings.py", Counter(["figure5_picture", "figure7_picture"])),
        ("models/kernels.py", redone(*PAPER[:-1], train_network=12)),
        ("models/infinite.py", redone("figure_krr", fit_ridge=3)),
        ("models/torch_passes.py", {}),
    ],
)
def test_a_source_edit_reruns_only_its_dependants(project, module, expected):
    with project.edited(f"{SOURCE}/{module}", "\nimport", "\n# edited\nimport"):
        assert project.pending("paper") == expected


def test_provenance_leads_back_to_the_data(project, benign, monkeypatch):
    monkeypatch.chdir(project.root)
    status, text = benign("provenance", "figures/quick/figure2.png", "--json")
    jobs = json.loads(text)
    rules = list(dict.fromkeys(job["rule"] for job in jobs))
    assert status == 0
    assert rules == ["bundled_table", "split", "add_noise", "train_network", *redone("figure2")]
    assert list(jobs[0]["inputs"].values()) == [sha256(project.root / "data/abalone.data")]
    cells = [job for job in jobs if job["rule"] == "train_network"]
    assert [(job["params"]["width"], job["params"]["seed"]) for job in cells] == [(2000, 0)] * 2
    assert "numba" in cells[0]["versions"]
    assert "rule train_network" in benign("provenance", "figures/quick/figure2")[1]


def test_the_report_is_captioned(project):
    project.snakemake("figure2", "--report", "report.html")
    assert "Diamonds are the two crossings" in (project.root / "report.html").read_text()


def test_a_damaged_cell_is_named_and_never_plotted(project):
    cell = next(project.root.glob("results/wine-*/n100/noise0.2/*.csv")).relative_to(project.root)
    with project.kept("figures", ".snakemake"), project.edited(cell, "\n1,", "\n1,1"):
        project.remove("figures/quick")
        assert f"{cell} is damaged" in project.snakemake("figure8", succeeds=False)
        assert not list(project.root.glob("figures/quick/*.*"))


def test_one_entry_adds_a_data_set(project):
    rows = "".join(f"{i % 7},5;{i};{i * i % 11}\n" for i in range(40))
    (project.root / "my data.csv").write_text("a;b;y\n" + rows)
    entry = "own_data: {mine: {data: my data.csv, target: y, width: 200, iterations: 50}}\noutput:"
    with project.kept("figures"), project.edited(QUICK, "output:", entry):
        project.snakemake("figure_mine")
        assert set(pd.read_csv(project.root / "figures/quick/figure_mine.csv").n) == {4, 8, 16, 32}
        with project.edited("my data.csv", "0,5;0;0", "1,5;0;0"):
            assert project.pending("all") == redone("figure_mine")
