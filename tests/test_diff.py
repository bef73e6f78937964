import shutil

import pandas as pd
import pytest
from matplotlib.axes import Axes
from project import ROOT

from benign_overfitting.checks import pictures, tables
from benign_overfitting.plots import render, style

REFERENCE = ROOT / "figures/reference"
OPTIONS = {"title": "Abalone", "paper_points": True}


def write(folder, table):
    folder.mkdir(exist_ok=True)
    table.to_csv(folder / "figure2.csv", index=False)
    render.render(pd.read_csv(folder / "figure2.csv"), "curves", OPTIONS, [folder / "figure2.png"])


@pytest.fixture(scope="module")
def baseline(tmp_path_factory):
    write(folder := tmp_path_factory.mktemp("baseline"), pd.read_csv(REFERENCE / "figure2.csv"))
    return folder


@pytest.fixture
def built(tmp_path, baseline):
    return shutil.copytree(baseline, tmp_path / "built")


@pytest.fixture
def diff(benign, built, baseline):
    return lambda *more, reference=baseline: benign("diff", built, reference, *more)


def test_noise_within_the_trainers_accuracy_passes(diff, built):
    table = pd.read_csv(built / "figure2.csv")
    write(built, table.assign(test_risk=table.test_risk * 1.009))
    assert diff() == (0, "ok   figure2\n")


def test_a_curve_moved_by_three_percent(diff, built):
    table = pd.read_csv(built / "figure2.csv")
    table.loc[table.n == 2000, "test_risk"] *= 1.03
    write(built, table)
    status, text = diff()
    assert status == 1
    assert "FAIL figure2: curve n = 2000: test_risk moved by +3.0%" in text
    assert (built / "diff.html").read_text().count("<img") == 3


def run_crossing_at(crossing, horizon):
    """Risks that meet at a shallow angle, as Abalone's do."""
    iteration = pd.Series([t for t in (1, 10, 100, 250, 400, 1000, 1600, 2000) if t <= horizon])
    train = 0.4 * (iteration / crossing) ** -0.03
    return pd.DataFrame({"n": 9, "iteration": iteration, "train_risk": train, "test_risk": 0.4})


@pytest.mark.parametrize(
    ("one", "other", "problem"),
    [
        ((325, 1000), (340, 2000), None),  # each ends once it has lasted three times its crossing
        ((325, 1000), (325, 2000), "points for"),  # a lost tail
        ((340, 1000), (340, 2000), "points for"),  # stopped too soon
        ((200, 1000), (340, 2000), "train_risk moved"),
    ],
)
def test_noise_may_move_a_horizon_and_nothing_else_may(one, other, problem):
    for pair in ((one, other), (other, one)):
        lines = list(tables.differences(*(run_crossing_at(*run) for run in pair)))
        assert [problem in line for line in lines] == [True] if problem else not lines


def test_a_missing_curve(diff, built):
    write(built, pd.read_csv(built / "figure2.csv").query("n != 3000"))
    assert diff()[0] == 1
    assert "curve n = 3000 is missing" in diff("--numbers-only")[1]


@pytest.mark.parametrize(
    ("owner", "name", "value"),
    [(Axes, "set_ylabel", lambda *_: None), (style, "_HUES", (1, 0, *style._HUES[2:]))],
    ids=["dropped label", "swapped colours"],
)
def test_a_change_in_the_plotting_code(diff, monkeypatch, owner, name, value):
    monkeypatch.setattr(owner, name, value)
    status, text = diff()
    assert (status, "the picture changed" in text, "renderer" in text) == (1, True, False)


def test_another_freetype_is_reported_as_that(diff, monkeypatch):
    monkeypatch.setattr(style, "INK", "0.5")
    monkeypatch.setitem(style.EXCESS, "linewidth", 1.7)
    monkeypatch.setattr(pictures, "renderer", lambda: render.renderer() | {"FreeType": "9.9"})
    assert "different renderer (FreeType" in diff()[1]
    assert diff("--numbers-only")[0] == 0


def test_a_stale_picture(diff, built):
    table = pd.read_csv(built / "figure2.csv")
    render.render(table.query("n == 1000"), "curves", OPTIONS, [built / "figure2.png"])
    assert "is stale" in diff()[1]


@pytest.mark.parametrize("name", ["figure2.png", "figure2.csv"])
def test_a_missing_or_unreadable_file(diff, benign, built, baseline, name):
    (built / name).write_bytes(b"")
    assert "is not a readable" in diff()[1]
    (built / name).unlink()
    for folders, problem in (((built, baseline), "figure"), ((baseline, built), "baseline")):
        status, text = benign("diff", *folders, "--page", built / "page.html")
        assert (status, f"figure2: the {problem} is missing" in text) == (1, True)


def test_empty_folders_do_not_pass_and_only_built_files_are_accepted(benign, tmp_path, built):
    assert benign("diff", tmp_path, tmp_path)[0] == 2
    assert "cannot be trusted" in benign("accept", built, tmp_path / "new")[1]


@pytest.mark.parametrize("path", sorted(REFERENCE.glob("figure*.csv")), ids=lambda path: path.stem)
def test_every_table_is_guarded(path):
    table = pd.read_csv(path)
    assert list(tables.differences(table.iloc[::-1], table)) == []
    assert list(tables.differences(table.iloc[1:], table))
    column = next(
        c for c in ("test_risk", "risk", "y", "ratio", "simulated", "test_error") if c in table
    )
    moved = table.assign(**{column: table[column] * 1.03})
    assert "moved by +3.0%" in next(tables.differences(moved, table))


def test_the_ledger_is_guarded():
    ledger = pd.read_csv(REFERENCE / "claims.csv")
    for column, value in (("verdict", "fails"), ("measured", "1 of 3 curves")):
        changed = ledger.copy()
        changed.loc[0, column] = value
        assert f"{column} changed" in next(tables.differences(changed, ledger))
