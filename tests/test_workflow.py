"""The quick workflow, built once, and what each kind of change makes it do."""

import json
import os
import shutil
import subprocess
from collections import Counter

import pandas as pd
import pytest
from project import QUICK, SOURCE, Project

from benign_overfitting.files import sha256

PAPER = ["figure2", "figure4", "figure5", "figure6", "figure7", "figure8", "figure_krr"]
EVERY_RUN = {"train": 13, "train_batch": 1}  # of the paper's figures, in the quick config


def redone(figures, **others):
    return Counter(figure_table=figures, draw=figures, publish=figures, **others)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    built = Project(tmp_path_factory.mktemp("a checkout"))
    built.printed = built.snakemake("all")
    return built


def test_all_builds_every_figure_and_then_nothing(project):
    figures = project.root / "figures/quick"
    names = {path.stem for path in figures.glob("*.png")}
    assert names == {p.stem for p in figures.glob("*.pdf")} >= set(PAPER)
    assert names > set(pd.read_csv(figures / "claims.csv")["rule"])
    curves = ["n", "iteration", "train_risk", "test_risk"]
    assert list(pd.read_csv(figures / "figure2.csv")) == curves
    assert list(pd.read_csv(figures / "figure6.csv")) == ["noise", *curves]
    crossings = ["n", "seed", "iteration", "risk", "status"]
    assert list(pd.read_csv(figures / "figure5.csv")) == crossings
    assert project.pending("all") == {}


def test_a_build_shows_a_line_a_job_and_keeps_logs_and_benchmarks(project):
    lines = project.printed.splitlines()
    jobs = [line for line in lines if line.startswith("[")]
    assert jobs[-1] == f"[{len(jobs)}/{len(jobs)}] Built all"
    assert any(j.endswith("Abalone, n = 200, noise 0.2, width 2,000, seed 1") for j in jobs)
    assert len(lines) < len(jobs) + 30
    run = next(project.root.glob("results/runs/wine-*n200*")).stem
    log = (project.root / f"results/logs/train/{run}.log").read_text()
    assert all(word in log for word in ("raw/bundled/wine", "width=2000", "Wrote results/runs/"))
    assert pd.read_table(project.root / f"results/benchmarks/train/{run}.tsv").max_rss[0] > 0


def test_snakemakes_linter_asks_only_for_conda(project):
    printed = project.snakemake("--lint", succeeds=False)
    asked = {line.strip() for line in printed.splitlines() if line.startswith("    * ")}
    assert asked == {"* Specify a conda environment or container for each rule.:"}


def test_a_deleted_or_replaced_figure_is_only_copied_again(project):
    before = project.figures("figure[24].*")
    project.remove("figures/quick/figure2.pdf")
    (project.root / "figures/quick/figure4.png").write_bytes(before["figure2.png"])
    os.utime(project.root / "figures/quick/figure4.png", (2**32, 2**32))
    assert project.pending("figure2", "figures/quick/figure4.csv") == {"publish": 2}
    project.snakemake("figure2", "figures/quick/figure4.csv")
    assert project.figures("figure[24].*") == before


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("sizes: [100, 200]", "sizes: [100, 150, 200]", redone(2, train=2)),
        ("sizes: [25, 50], iter", "sizes: [25], iter", redone(2)),
        ("figure8: { width: 2000", "figure8: { noise: [0.4], width: 2000", redone(1, train=2)),
    ],
    ids=["add an n", "drop an n", "change the noise"],
)
def test_a_config_change_reruns_only_its_dependants(project, old, new, expected):
    with project.edited(QUICK, old, new), project.kept(".snakemake"):
        project.remove(".snakemake")
        assert project.pending("paper") == expected


def test_a_copy_with_new_dates_and_no_memory_trains_nothing(project, tmp_path):
    copy = Project(tmp_path)
    for folder in ("results", "figures"):
        shutil.copytree(project.root / folder, tmp_path / folder)
    assert copy.pending("all") == {}
    for folder in ("results/raw", "data", "src", "workflow"):
        for path in (tmp_path / folder).rglob("*"):
            path.touch()
    assert copy.pending("all") == {}


def test_a_data_file_reruns_only_its_figures(project):
    with project.edited("data/winequality-red.csv", "7.4;", "7.5;"):
        assert project.pending("paper") == redone(1, bundled_table=1, train=2)


def test_comments_and_docstrings_rerun_nothing(project):
    with (
        project.edited(f"{SOURCE}/models/leaps.py", "\nimport", "\n# edited\nimport"),
        project.edited(f"{SOURCE}/data/split.py", '"""The number', '"""This is the number'),
        project.edited("workflow/scripts/train.py", "\nwith", "\n# edited\nwith"),
        project.edited("workflow/rules/train.smk", '"""One run', '# edited\n    """A run'),
    ):
        assert project.pending("all") == {}


@pytest.mark.parametrize(
    ("file", "target", "expected"),
    [
        (f"{SOURCE}/plots/style.py", "paper", {"draw": 7, "publish": 7}),
        (f"{SOURCE}/models/simd/lanes.py", "paper", redone(7, **EVERY_RUN)),
        ("workflow/scripts/train.py", "paper", redone(7, train=EVERY_RUN["train"])),
        (f"{SOURCE}/studies/sgd/draw.py", "all", {"draw": 1, "publish": 1}),
        (f"{SOURCE}/studies/sgd/compute.py", "lecture", redone(1, study=1)),
        (f"{SOURCE}/studies/sgd/claims.py", "all", {"judge": 1, "publish_claims": 1}),
        (f"{SOURCE}/cli/main.py", "all", {}),
    ],
)
def test_a_source_edit_reruns_only_its_dependants(project, file, target, expected):
    start = "\nwith " if file.startswith("workflow") else "\nfrom "
    with project.edited(file, start, f"\nedited = 1{start}"):
        assert project.pending(target) == expected


@pytest.mark.parametrize(
    ("library", "expected"),
    [("numba", redone(1, bundled_table=1, train=2)), ("matplotlib", {"draw": 1, "publish": 1})],
)
def test_an_upgraded_library_reruns_its_dependants(project, library, expected):
    (info := project.root / f"src/{library}-99.dist-info").mkdir()
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {library}\nVersion: 99\n")
    try:
        assert project.pending("figure2") == expected
    finally:
        shutil.rmtree(info)


def test_provenance_leads_back_to_the_data_and_the_commit(project, benign, monkeypatch):
    monkeypatch.chdir(project.root)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for command in ("init", "add Snakefile", "commit -m first"):
        subprocess.run([*git, *command.split()], check=True, capture_output=True)
    project.snakemake("figure2", "--forcerun", "publish")
    status, text = benign("provenance", "figures/quick/figure2.png", "--json")
    jobs = json.loads(text)
    assert status == 0
    rules = ["bundled_table", "train", "train", "figure_table", "draw", "publish"]
    assert [job["rule"] for job in jobs] == rules
    assert list(jobs[0]["inputs"].values()) == [sha256(project.root / "data/abalone.data")]
    assert [job["params"]["experiment"]["n"] for job in jobs[1:3]] == [100, 200]
    assert "numba" in jobs[1]["versions"]
    summary = benign("provenance", "figures/quick/figure2")[1].partition("\n\n")[0].splitlines()
    commit = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    assert (len(summary), summary[1].split()) == (5, ["Commit:", commit])


def test_the_report_is_captioned(project):
    project.snakemake("figure2", "--report", "report.html")
    assert "Diamonds are the two crossings" in (project.root / "report.html").read_text()


def test_a_damaged_run_is_named_and_never_plotted(project):
    run = next(project.root.glob("results/runs/wine-*.csv")).relative_to(project.root)
    with project.kept("figures", "results/tables"), project.edited(run, "\n1,", "\n1,1"):
        assert f"{run} is damaged" in project.snakemake(
            "figure8", "--forcerun", "figure_table", succeeds=False
        )


def test_a_failed_rebuild_leaves_no_old_figure(project):
    with project.kept("figures"):
        printed = project.snakemake("figure2", "--config", "learning_rate=9", succeeds=False)
        assert "largest stable" in printed
        assert not project.figures("figure2.*")
        assert project.pending("figure2") == {"publish": 1}


def test_one_entry_adds_a_figure(project):
    entry = (
        "{data: abalone, width: 200, sizes: [50], noise: [0.2], iterations: 9, max_iterations: 9}"
    )
    new = f"figure9: {entry}\nfigure10: {{repeats: figure9, seeds: 2}}\noutput:"
    with project.kept("figures"), project.edited(QUICK, "output:", new):
        assert project.pending("figure9", "figure10") == redone(2, train=2)
        project.snakemake("figure9")
        assert pd.read_csv(project.root / "figures/quick/figure9.csv").iteration.max() == 9


def test_a_curve_figure_takes_draws(project):
    with project.kept("figures"):
        project.snakemake("figure4", "--config", "figure4={draws: 2}")
        table = pd.read_csv(project.root / "figures/quick/figure4.csv")
    assert list(table) == ["n", "draw", "iteration", "train_risk", "test_risk"]
    single = pd.read_csv(project.root / "figures/quick/figure4.csv")
    assert table.query("draw == 0").drop(columns="draw").reset_index(drop=True).equals(single)


def test_one_entry_adds_a_data_set(project):
    rows = "".join(f"{i % 7},5;{i};{i * i % 11}\n" for i in range(40))
    (project.root / "my data.csv").write_text("a;b;y\n" + rows)
    entry = "own_data: {mine: {data: my data.csv, target: y, width: 200, iterations: 50}}\noutput:"
    with project.kept("figures"), project.edited(QUICK, "output:", entry):
        project.snakemake("figure_mine")
        assert set(pd.read_csv(project.root / "figures/quick/figure_mine.csv").n) == {4, 8, 16, 32}
        with project.edited("my data.csv", "0,5;0;0", "1,5;0;0"):
            assert project.pending("all") == {"sweep": 1, "draw": 1, "publish": 1}


STUDY = {
    "__init__.py": '''"""A title

A caption."""
from benign_overfitting.studies import Study

class Settings(Study):
    order: int = 1
''',
    "compute.py": """import benign_overfitting as bo
from ...analysis.series import series

def table(order, seed):
    return series("a", "b", [3, 4], [bo.ntk_eigenvalue(dim, order) for dim in (3, 4)])
""",
    "draw.py": """from benign_overfitting.plots.lines import draw_lines
from benign_overfitting.plots.style import panels

def draw(table, title):
    figure, (axes,) = panels(1, 1, title)
    draw_lines(axes, table, "a")
    return figure
""",
}


def test_one_folder_adds_a_study_however_it_imports(project):
    (folder := project.root / SOURCE / "studies/mine").mkdir()
    try:
        for name, text in STUDY.items():
            (folder / name).write_text(text)
        with project.kept("figures"):
            project.snakemake("figure_mine")
            table = pd.read_csv(project.root / "figures/quick/figure_mine.csv")
            assert list(table.y) == pytest.approx([1 / 12, 1 / 16])
            for module in ("spectrum", "series"):
                with project.edited(
                    f"{SOURCE}/analysis/{module}.py", "\nimport", "\nx = 1\nimport"
                ):
                    assert project.pending("figure_mine") == redone(1, study=1)
            with project.edited(folder / "compute.py", "from ...", "from .. import sgd\nfrom ..."):
                assert "does not list" in project.snakemake("figure_mine", succeeds=False)
    finally:
        shutil.rmtree(folder)
