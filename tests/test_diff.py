import re
import shutil

import pandas as pd
import pytest
from matplotlib.axes import Axes
from project import ROOT

from benign_overfitting.checks import pictures, tables
from benign_overfitting.checks.overlay import overlay
from benign_overfitting.files import sha256, write_json
from benign_overfitting.plots import render, style
from benign_overfitting.provenance import record_path

REFERENCE = ROOT / "figures/reference"
OPTIONS = {"title": "Abalone", "paper_points": True}


def write(folder, table):
    folder.mkdir(exist_ok=True)
    table.to_csv(folder / "figure2.csv", index=False)
    pictures = [folder / "figure2.png", folder / "figure2.pdf"]
    render.render(pd.read_csv(folder / "figure2.csv"), "curves", OPTIONS, pictures)


def differences(built, name):
    table = pd.read_csv(REFERENCE / f"{name}.csv")
    return "\n".join(tables.differences(built(table), table, tables.key_columns(name, table)))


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
    write(
        built, table.assign(test_risk=table.test_risk * 1.009, train_risk=table.train_risk * 1.009)
    )
    assert diff() == (0, "ok   figure2\n")


def test_a_curve_moved_by_three_percent(diff, built):
    table = pd.read_csv(built / "figure2.csv")
    table.loc[table.n == 2000, "test_risk"] *= 1.03
    write(built, table)
    status, text = diff()
    assert status == 1
    assert "FAIL figure2: curve n = 2000: test_risk moved by +3.0%" in text
    assert (built / "diff.html").read_text().count("<img") == 4


def run_crossing_at(crossing, horizon):
    """Risks that meet at a shallow angle, as Abalone's do."""
    iteration = pd.Series([t for t in (1, 10, 100, 250, 400, 1000, 1600, 2000) if t <= horizon])
    train = 0.4 * (iteration / crossing) ** -0.03
    return pd.DataFrame({"n": 9, "iteration": iteration, "train_risk": train, "test_risk": 0.4})


@pytest.mark.parametrize(
    ("one", "other", "problem"),
    [
        ((332, 1000), (335, 2000), None),  # each ends once it has lasted three times its crossing
        ((325, 1000), (325, 2000), "points for"),  # a lost tail
        ((340, 1000), (340, 2000), "points for"),  # stopped too soon
        ((200, 1000), (340, 2000), "train_risk moved"),
    ],
)
def test_noise_may_move_a_horizon_and_nothing_else_may(one, other, problem):
    for pair in ((one, other), (other, one)):
        runs = [run_crossing_at(*run) for run in pair]
        lines = list(tables.differences(*runs, ["n", "iteration"]))
        assert problem in lines[0] if problem else not lines


def test_a_missing_curve(diff, built):
    write(built, pd.read_csv(built / "figure2.csv").query("n != 3000"))
    assert diff()[0] == 1
    assert "curve n = 3000 is missing" in diff("--numbers-only")[1]


@pytest.mark.parametrize(
    ("owner", "name", "value"),
    [(Axes, "set_ylabel", lambda *_: None), (style, "_HUES", style._HUES[::-1])],
    ids=["dropped label", "swapped colours"],
)
def test_a_change_in_the_plotting_code(diff, monkeypatch, owner, name, value):
    monkeypatch.setattr(owner, name, value)
    status, text = diff()
    assert (status, "the picture changed" in text, "renderer" in text) == (1, True, False)


def test_another_freetype_is_reported_as_that(diff, monkeypatch):
    monkeypatch.setattr(style, "INK", "0.5")
    monkeypatch.setitem(style.TEST, "linewidth", 1.7)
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
    assert not table.duplicated(tables.key_columns(path.stem, table)).any()
    assert differences(lambda table: table, path.stem) == ""
    assert "another order" in differences(lambda table: table.iloc[::-1], path.stem)
    assert differences(lambda table: table.iloc[1:], path.stem)
    measures = ("test_risk", "risk", "y", "ratio", "simulated", "test_error")
    column = next(name for name in measures if name in table)
    moved = differences(lambda table: table.assign(**{column: table[column] * 1.03}), path.stem)
    assert "moved by +3.0%" in moved


@pytest.mark.parametrize(
    "rows",
    [slice(None), slice(None, None, -1), slice(1, None), [0, *range(9)]],
    ids=["same", "reordered", "lost", "repeated"],
)
def test_no_other_change_hides_a_changed_verdict(rows):
    def changed(table):
        return table.assign(verdict=table.verdict.mask(table.index.isin([3, 5]), "odd")).iloc[rows]

    named = re.findall(r"verdict changed .* at claim = (.*)", differences(changed, "claims"))
    assert named == list(pd.read_csv(REFERENCE / "claims.csv").claim[[3, 5]])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["figure_bounds", "figure_spectrum", "figure_robustness"])
def test_an_overlays_legends_fit_under_their_panels(name, figures):
    table = pd.read_csv(REFERENCE / f"{name}.csv")
    overlay(table, table, tables.key_columns(name, table))
    legends = [axes.get_legend().get_window_extent() for axes in figures[0].axes]
    assert all(one.count_overlaps(legends) == 1 for one in legends)
    assert all(axes.get_position().width > 0.2 for axes in figures[0].axes)


def test_opposite_shifts_that_move_the_star():
    def shifted(table):
        return table.assign(train_risk=table.train_risk * 1.009, test_risk=table.test_risk * 0.991)

    found = differences(shifted, "figure2")
    assert "n = 1000: the crossing moved" in found
    assert "_risk moved" not in found


def test_a_changed_status_within_the_risks_tolerance():
    run = pd.DataFrame({"n": 9, "iteration": [1, 10, 100], "train_risk": 1.0})
    old, new = (run.assign(test_risk=[first, 1.001, 2]) for first in (0.999, 1.001))
    (line,) = tables.differences(new, old, ["n", "iteration"])
    assert "status changed from crossed to from_start" in line


@pytest.mark.parametrize("name", ["figure5", "figure7"])
def test_a_collapsed_spread(name):
    def collapsed(table):
        return table.assign(iteration=table.groupby("n").iteration.transform("mean"))

    found = differences(collapsed, name)
    assert found.count("the spread of the iteration") == len({*re.findall(r"n = \d+", found)}) >= 3


def test_rows_shuffled_within_a_curve():
    def shuffled(table):
        return table.sample(frac=1, random_state=0).sort_values("n", kind="stable")

    assert differences(shuffled, "figure2").count("rows in another order") == 3


def test_a_missing_or_swapped_pdf(diff, built, tmp_path):
    write(tmp_path / "other", pd.read_csv(built / "figure2.csv").query("n == 1000"))
    shutil.copy(tmp_path / "other/figure2.pdf", built)
    assert "figure2.pdf is stale" in diff()[1]
    (built / "figure2.pdf").unlink()
    assert "the figure is missing" in diff()[1]


def test_the_ledgers_trends_and_counts_are_guarded():
    ledger = pd.read_csv(REFERENCE / "claims.csv")
    for row in ledger.index[ledger.quantity.str.startswith("slope") & (ledger.value.abs() > 0.011)]:
        turned = ledger.assign(value=ledger.value.mask(ledger.index == row, -ledger.value))
        assert "value moved" in next(tables.differences(turned, ledger, ["claim"]))
    assert "draws moved" in differences(lambda table: table.assign(draws=table.draws + 1), "claims")


def test_a_run_that_is_counted_as_crossing():
    assert "status changed" in differences(lambda t: t.assign(status="crossed"), "figure_draws")


def test_a_changed_verdict():
    assert "verdict changed" in differences(lambda table: table.assign(verdict="fails"), "claims")


def test_own_figures_stay_out_unless_named(benign, diff, built, tmp_path):
    for path in list(built.iterdir()):
        shutil.copy(path, path.with_stem("figure_mine"))
    assert diff() == (0, "ok   figure2\n")
    assert "the baseline is missing" in diff("--only", "figure_mine")[1]
    # Records as release 0.1.0 wrote them.
    job = {"rule": "figure2_table", "params": {}, "inputs": {}, "outputs": {}, "versions": {}}
    for path in list(built.glob("figure*")):
        write_json(record_path(path), {"sha256": sha256(path), "jobs": [job]})
    assert "Commit: not recorded" in benign("provenance", built / "figure2.csv")[1]
    for folder, only, name in (
        ("a", [], "figure2"),
        ("b", ["--only", "figure_mine"], "figure_mine"),
    ):
        assert benign("accept", built, tmp_path / folder, *only)[0] == 0
        assert {path.stem for path in (tmp_path / folder).iterdir()} == {name}


@pytest.mark.parametrize("column", ["trough_iteration", "trough_train_risk"])
def test_one_flat_trough_may_move_far_and_the_median_may_not(column):
    def only_flat(table):
        lowest = table.query("experiment == 'figure2_one_test_set' and n == 2000")[column].idxmin()
        return table.assign(**{column: table[column].mask(table.index == lowest, 0)})

    assert not differences(only_flat, "figure_draws")
    tripled = differences(lambda table: table.assign(**{column: 3 * table[column]}), "figure_draws")
    assert f"{column} moved by +200.0% at draw = the median" in tripled
