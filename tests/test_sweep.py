import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import ucimlrepo.fetch

import benign_overfitting as bo
from benign_overfitting.cli.main import build_parser
from benign_overfitting.experiment import Experiment
from benign_overfitting.sweeps import folder
from benign_overfitting.sweeps.folder import RESULTS
from benign_overfitting.sweeps.options import Options

SMALL = ("--sizes", "20,40", "--width", 500, "--iterations", 200, "--draws", 1)


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    x = np.random.default_rng(0).normal(50, 9, (100, 3))
    frame = pd.DataFrame(x, columns=["=1+1", "b", "c"]).assign(**{"$y_^$": x[:, 0] * x[:, 1]})
    frame.to_csv("data.csv", index=False)
    return frame


def test_the_command_the_call_and_the_settings_agree(benign, table, tmp_path):
    status, text = benign("sweep", "data.csv", "--target", "$Y_^$", *SMALL, "--out", "a")
    assert status == 0
    assert all(str(n) in text for n in (20, 40))
    assert benign("sweep", "--settings", "a/settings.json", "--out", "b")[0] == 0
    for name in RESULTS:
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()
    called = bo.sweep(table, "$y_^$", sizes=[40, 20], width=500, iterations=200, draws=1)
    pd.testing.assert_frame_equal(called.curves, pd.read_csv("a/curves.csv"))
    assert list(called.curves) == ["n", "iteration", "train_risk", "test_risk"]

    table.iloc[0, 0] += 1
    table.to_csv("data.csv", index=False)
    assert "no longer holds" in benign("sweep", "--settings", "a/settings.json", "--out", "c")[1]


def test_a_sweep_is_the_sound_protocol(table):
    """Rebuilt by hand: one test set serves every n, and all other rows set the scale."""
    from benign_overfitting.randomness import stream

    rows = stream(0, "rows").permutation(table.to_numpy())
    result = bo.sweep(
        table, "$y_^$", sizes=[30, 60], noise=0, width="inf", iterations=50, draws=1, bias=False
    )
    z = (rows - rows[:80].mean(axis=0)) / rows[:80].std(axis=0)
    assert result.curves.query("iteration == 0").test_risk.nunique() == 1
    for n in (30, 60):
        expected = bo.train_ntk(bo.Split(z[:n, :3], z[:n, 3], z[80:, :3], z[80:, 3]), 50).curves
        np.testing.assert_allclose(result.curves.query("n == @n").iloc[:, 1:], expected, rtol=1e-6)


def test_a_users_names_stay_text(table, tmp_path, figures):
    """A spreadsheet would run =1+1, and matplotlib would set $y_^$ as mathematics, or fail."""
    named = table.assign(**{"@kind": ["=a", "=b"] * 50})
    bo.sweep(named, "$y_^$", width="inf", noise=[0, 1], out="out")
    titles = figures[0].texts
    assert "$y_^$" in titles[0].get_text()
    assert not titles[0].get_parse_math()
    for name in ("curves.csv", "crossings.csv"):
        cells = set(re.split("[,\\n]", (tmp_path / "out" / name).read_text()))
        assert not cells & {*named, "=a", "=b"}
    options = json.loads((tmp_path / "out/settings.json").read_text())["options"]
    assert (options["features"], options["target"]) == (["=1+1", "b", "c", "@kind"], "$y_^$")


def test_it_says_when_test_rows_repeat_training_rows(table):
    assert bo.sweep(table, "b", width="inf").notes == []
    notes = bo.sweep(pd.concat([table[:4]] * 25), "b", width="inf").notes
    assert any(note.startswith("20 of the 20 test rows repeat a training row") for note in notes)


def test_a_second_sweep_cannot_take_a_folder_in_use(benign, table, tmp_path, monkeypatch):
    fit, second = Experiment.run, []
    command = ["sweep", "sphere", *map(str, SMALL), "--out", "out"]

    def meanwhile(*arguments):
        if not second:
            other = [Path(sys.executable).with_name("benign"), *command, "--overwrite"]
            second.append(subprocess.run(other, capture_output=True, text=True, check=False))
        return fit(*arguments)

    monkeypatch.setattr(Experiment, "run", meanwhile)
    assert benign(*command)[0] == 0
    assert (second[0].returncode, "another sweep is writing" in second[0].stderr) == (2, True)
    assert {path.name for path in (tmp_path / "out").iterdir()} == {*RESULTS, "cells"}


def test_a_sweep_that_ends_while_another_reads_its_data_is_kept(table, tmp_path, monkeypatch):
    prepare = folder.prepare

    def slowly(*arguments):
        monkeypatch.setattr(folder, "prepare", prepare)
        bo.sweep("sphere", width="inf", sizes=7, out="out")
        return prepare(*arguments)

    monkeypatch.setattr(folder, "prepare", slowly)
    with pytest.raises(bo.InputError, match="exists"):
        bo.sweep("sphere", width="inf", sizes=9, out="out")
    assert set(pd.read_csv("out/curves.csv").n) == {7}


def test_it_says_what_it_chose_and_the_rate_is_stable(caplog):
    base = np.random.default_rng(0).normal(size=(50, 1))
    frame = pd.DataFrame(base + np.random.default_rng(1).normal(0, 0.1, (50, 90)))
    with caplog.at_level("INFO"):
        result = bo.sweep(frame, 0, width=200, iterations=300)
    assert result.settings["sizes"] == [5, 10, 20, 40]
    assert result.settings["learning_rate"] < 0.02
    assert "Chose sizes: 5, 10, 20, 40" in caplog.text
    assert (result.curves.groupby(["n", "draw"]).train_risk.diff().dropna() < 1e-6).all()


def test_results_are_never_overwritten_unasked(benign, table, tmp_path):
    command = ("sweep", "sphere", *SMALL, "--out", "out")
    assert benign(*command)[0] == 0
    before = (tmp_path / "out/curves.csv").read_bytes()
    status, text = benign(*command, "--noise", 0.5)
    assert (status, (tmp_path / "out/curves.csv").read_bytes()) == (2, before)
    assert "--overwrite" in text
    assert benign(*command, "--noise", "0.5,0.1", "--seeds", 2, "--overwrite")[0] == 0
    assert len(pd.read_csv("out/crossings.csv")) == 8
    own = benign("sweep", "out/curves.csv", "--target", "n", "--out", "out", "--overwrite")
    assert "is the data itself" in own[1]


def test_an_interrupt_keeps_finished_runs(benign, table, tmp_path, monkeypatch):
    fit, trained = Experiment.run, []

    def interrupted_once(experiment):
        trained.append(experiment.n)
        if len(trained) == 2:
            raise KeyboardInterrupt
        return fit(experiment)

    monkeypatch.setattr(Experiment, "run", interrupted_once)
    command = ("sweep", "sphere", *SMALL, "--out", "out")
    status, text = benign(*command)
    assert (status, "Finished runs are kept" in text) == (130, True)
    assert benign(*command)[0] == 0
    assert trained == [40, 20, 20]
    next((tmp_path / "out/cells").glob("*-n40-*")).write_text("iteration\n")
    assert benign(*command, "--overwrite")[0] == 0
    assert trained == [40, 20, 20, 40]


def test_ridge_and_a_uci_id(benign, table, uci, monkeypatch, tmp_path):
    monkeypatch.setattr(ucimlrepo.fetch, "API_BASE_URL", uci.api_url)
    for data in ("uci:186", "wine"):
        assert benign("sweep", data, "--model", "krr", "--sizes", 50)[0] == 0
    downloaded, bundled = (pd.read_csv(f"sweep-{name}/curves.csv") for name in ("uci-186", "wine"))
    pd.testing.assert_frame_equal(downloaded, bundled)
    assert (
        json.loads((tmp_path / "sweep-wine/settings.json").read_text())["options"]["target"]
        == "quality"
    )
    assert "No such dataset" in benign("sweep", "uci:5")[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("data.csv", "The columns are: '=1+1', 'b'"),
        ("nowhere.csv --target b", "no file nowhere.csv"),
        ("data.csv --target b --sizes 81", "at most 80"),
        ("data.csv --target b --sizes ten", "sizes"),
        ("data.csv --target b --width 7", "7 is odd"),
        ("data.csv --target b --features b,c", "list the target"),
        ("data.csv --target b --learning-rate 9", "largest stable"),
        ("data.csv --target b --noise nan", "finite"),
        ("sphere --sizes 200000 --width inf", "limit of 100,000"),
        ("sphere --model krr --iterations 5", "takes no iterations"),
        ("uci:wine", "no UCI id"),
        ("--settings data.csv", "not the settings.json"),
    ],
)
def test_expected_errors_are_one_message_and_write_nothing(
    benign, table, tmp_path, arguments, message
):
    status, text = benign("sweep", *arguments.split())
    assert status == 2
    assert message in text
    assert [path.name for path in tmp_path.iterdir()] == ["data.csv"]


def test_help_explains_every_option():
    commands = build_parser()._subparsers._group_actions[0].choices
    assert all(action.help for command in commands.values() for action in command._actions)
    assert set(Options.model_fields) <= {action.dest for action in commands["sweep"]._actions}
