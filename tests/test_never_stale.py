"""Whatever was edited, and however, a successful build equals a clean one."""

import os
import random

import pytest
from project import QUICK, SOURCE, Project

TINY = """output: figures/quick
figure2: { width: 200, sizes: [30], iterations: 20, max_iterations: 20 }
own_data: { mine: { data: data/mine.csv, target: y, width: inf, sizes: [9], iterations: 20 } }
"""
# Each edit keeps the file's size, and changes a figure.
EDITS = [
    (QUICK, "sizes: [30]", "sizes: [40]"),
    ("data/mine.csv", "\n5,3\n", "\n5,9\n"),
    (f"{SOURCE}/data/split.py", '"noise"', '"other"'),
    (f"{SOURCE}/plots/style.py", '"0.92"', '"0.52"'),
]
TARGETS = "figure2", "figure_mine"


def tiny(root):
    project = Project(root)
    (root / QUICK).write_text(TINY)
    (root / "data/mine.csv").write_text(
        "x,y\n" + "".join(f"{i % 9},{i * i % 11}\n" for i in range(20))
    )
    return project


@pytest.mark.parametrize("seed", [0])
def test_random_edits_reverts_old_dates_and_lost_memory(seed, tmp_path):
    rng, project, applied, clean = random.Random(seed), tiny(tmp_path / "edited"), set(), {}
    # Every edit is made and undone, in a random order.
    for step, edit in enumerate([None, *rng.sample(EDITS * 2, 2 * len(EDITS))]):
        if edit:
            file, old, new = edit
            project.edit(file, *((new, old) if edit in applied else (old, new)), keep_date=True)
            applied ^= {edit}
            if rng.random() < 0.5:
                os.utime(project.root / file, (rng.choice([1e9, 1.5e9]),) * 2)
        if rng.random() < 0.5:
            project.remove(".snakemake")
        project.snakemake(*TARGETS)
        if (state := frozenset(applied)) not in clean:
            fresh = Project(tmp_path / f"clean{step}", original=project.root)
            for bytecode in fresh.root.rglob("*.pyc"):
                bytecode.unlink()
            fresh.snakemake(*TARGETS)
            assert fresh.figures() not in clean.values()
            clean[state] = fresh.figures()
        assert project.figures() == clean[state], f"after step {step}"
    assert len(project.figures()) == 6


@pytest.mark.parametrize("edit", EDITS[1:3], ids=["data", "source"])
def test_a_file_saved_during_a_build_fails_it_and_spoils_no_result(edit, tmp_path):
    project, fresh = tiny(tmp_path / "edited"), tiny(tmp_path / "clean")
    build = project.start("figure_mine")
    with project.edited(*edit):
        assert "changed during the build" in build.communicate()[0]
    assert build.returncode != 0
    for built in (project, fresh):
        built.snakemake("figure_mine")
    assert project.figures() == fresh.figures()
