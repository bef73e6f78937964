"""A sweep's settings.json repeats it, from anywhere and with any change."""

import json
import shutil

import pandas as pd
import pytest

import benign_overfitting as bo

# As release 0.1.0 wrote it, for `benign sweep years.csv --target 2026 --width 200 --sizes 8,32`.
VERSION_1 = {
    "options": {
        "data": "years.csv",
        "target": "2026",
        "features": ["id", "2025"],
        "sizes": [8, 32],
        "test_rows": 8,
        "noise": [0.2],
        "seeds": 1,
        "seed": 0,
        "model": "network",
        "width": 200,
        "iterations": 10000,
        "max_iterations": 100000,
        "learning_rate": 0.1,
        "device": "cpu",
        "decimal": None,
        "sheet": None,
        "drop_incomplete": False,
    },
    "data_sha256": "61b1d505be137d106c5c53113d0b61afc64f2a03505c3b5d4c1afba2c7599c53",
    "notes": ["left out column 'kind': it holds text"],
}


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A table, and the folders of two sweeps of it: ``old`` of version 1, and ``new``."""
    (home := tmp_path / "home").mkdir()
    monkeypatch.chdir(home)
    rows = "".join(f"{i + 1},{'ab'[i % 2]},{i * i % 13 / 4},{i % 3 // 2}\n" for i in range(40))
    (home / "years.csv").write_text("id,kind,2025,2026\n" + rows)
    (home / "runs/old").mkdir(parents=True)
    (home / "runs/old/settings.json").write_text(json.dumps(VERSION_1))
    return home


@pytest.fixture
def new(home):
    return bo.sweep("years.csv", "2026", header=True, width=200, iterations=50, out="runs/new")


def test_version_1_repeats_on_the_features_that_it_names(home, monkeypatch):
    monkeypatch.chdir(home.parent)
    again = bo.sweep(settings="home/runs/old/settings.json", out="again")
    for name, value in VERSION_1["options"].items():
        assert again.settings[name] == value or name == "data"
    # With every row outside the test set in use, the unit is that of release 0.1.0.
    risks = again.curves.query("n == 32 and iteration == 100").iloc[0]
    assert [risks.train_risk, risks.test_risk] == pytest.approx([0.93256722, 3.8026066], rel=1e-4)
    assert bo.sweep(settings="again/settings.json", iterations=9).settings["features"] == [
        "id",
        "2025",
    ]


def test_version_1s_default_sizes_give_way_and_the_users_own_stay(home):
    for sizes, expected in (([4, 8, 16, 32], [2, 5, 10, 20]), ([2, 4, 8, 16], [2, 4, 8, 16])):
        stored = VERSION_1 | {"options": VERSION_1["options"] | {"sizes": sizes}}
        (home / "stored.json").write_text(json.dumps(stored))
        again = bo.sweep(settings="stored.json", test_rows=20, model="krr")
        assert again.settings["sizes"] == expected


def test_version_1_took_a_stored_category_of_numbers_for_numbers(home):
    pd.read_csv("years.csv").astype({"id": "category"}).to_parquet("years.parquet")
    again = bo.sweep("years.parquet", settings="runs/old/settings.json", iterations=9)
    assert (again.settings["features"], again.settings["categorical"]) == (["id", "2025"], [])


def test_the_data_is_found_from_anywhere_and_after_a_move(home, new, monkeypatch):
    monkeypatch.chdir(home.parent)
    (home.parent / "years.csv").write_text("another,table\n1,2\n")
    shutil.copytree(home / "runs/new", "alone")
    pd.testing.assert_frame_equal(bo.sweep(settings="alone/settings.json").curves, new.curves)
    home.rename("moved")
    again = bo.sweep(settings="moved/runs/new/settings.json")
    pd.testing.assert_frame_equal(again.curves, new.curves)


@pytest.mark.parametrize("version", ["old", "new"])
@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ({"iterations": 20}, {"iterations": 20, "max_iterations": 20}),
        ({"iterations": 200_000, "width": "inf"}, {"max_iterations": 200_000}),
        ({"max_iterations": 20}, {"iterations": 20, "max_iterations": 20}),
        ({"model": "krr"}, {"iterations": None, "learning_rate": None}),
        ({"target": "2025", "iterations": 9}, {"target": "2025"}),
        ({"exclude": "2025", "iterations": 9}, {"exclude": ["2025"]}),
    ],
)
def test_an_override_is_obeyed(new, version, overrides, expected):
    again = bo.sweep(settings=f"runs/{version}/settings.json", **overrides)
    assert {name: again.settings[name] for name in expected} == expected
    assert not {again.settings["target"], overrides.get("exclude")} & {*again.settings["features"]}
    if again.settings["max_iterations"] == 20:
        assert again.curves.iteration.max() == 20


@pytest.mark.parametrize(
    "overrides", [{"test_rows": 20}, {"features": "id"}, {"target": "2025"}, {"width": "inf"}]
)
def test_what_the_sweep_chose_it_chooses_again(new, overrides):
    given = {"target": "2026", "header": True, "width": 200, "iterations": 50}
    bo.sweep(settings="runs/new/settings.json", out="copy")
    again = bo.sweep(settings="copy/settings.json", **overrides)
    assert again.settings == bo.sweep("years.csv", **given | overrides).settings


def test_a_later_version_is_refused(home):
    (home / "later.json").write_text(json.dumps(VERSION_1 | {"version": 99}))
    with pytest.raises(bo.InputError, match="newer than this release"):
        bo.sweep(settings="later.json")
