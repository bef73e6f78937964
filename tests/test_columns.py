"""From cells to features and a target: numbers, categories, and what is left out."""

import numpy as np
import pandas as pd
import pytest
from samples import CLEAN, load

from benign_overfitting import InputError
from benign_overfitting.data import limits
from benign_overfitting.data.selection import select
from benign_overfitting.data.table import Table

FRAME = pd.DataFrame({"x": [0.5, 7, 3, 4, 1, 2], "y": [3, 1, 4, 1, 5, 9]})


def selected(target="y", exclude=None, categorical=None, features=None, **columns):
    table = Table.of(FRAME.assign(**columns), first_row=0)
    return select(table, target, features, exclude=exclude, categorical=categorical)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Title\n" + CLEAN.replace(",4,", ",four,"), "row 4, column 'age': 'four' is not a number"),
        (CLEAN.replace(",4,", ",,"), "the first is row 3, in column 'age'"),
        (CLEAN.replace(",4,", ",inf,"), "row 3, column 'age'"),
        (CLEAN.replace(",4,", ",1e999,"), "infinite"),
        (CLEAN.replace("Sale price", "cost"), "The columns are: 'size', 'age', 'cost'"),
        (CLEAN.replace("age", "sale_price").replace("Sale", "SALE"), "2 columns are named like"),
        (CLEAN.replace("age", "size"), "2 columns are named 'size'"),
        ("a;Sale price\n1,234;1\n2,345;2\n", "decimal mark or a thousands separator"),
        ("a;Sale price\n950;1\n2.345;2\n", "decimal mark or a thousands separator"),
        ("a,Sale price\n12%,1\n15%,2\n", "'12%' is not a number"),
        ("a,Sale price\n4 kg,1\n1.5 kg,2\n", "'4 kg' is not a number"),
        ("k,a,Sale price\nu,1,2\nv,2,3\nTotal,3,5\n", "row 4 looks like a row of totals"),
        ("a,Sale price\n1,cheap\n2,dear\n", "it holds text"),
        ("a,Sale price\n" + "1,low\n2,fair\n4,high\n" * 2, "text with 3 levels"),
        ("a,Sale price\n1,5\n2,5\n", "it is constant"),
    ],
)
def test_a_fault_is_named(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, content)


def test_nothing_is_left_out_without_a_note(tmp_path):
    content = (
        ",id,kind,one,x,Sale price\n"
        "0,1,12.01.2024,1,5,1\n1,2,13.01.2024,1,NA,2\n2,3,c,1,7,3\n3,4,d,1,4,8\n"
    )
    found = load(tmp_path, content, drop_incomplete=True)
    assert found.values.tolist() == [[5, 1], [7, 3], [4, 8]]
    assert found.notes == [
        "left out column 1: it has no name",
        "left out column 'kind': it holds text with too many levels for a category",
        "left out column 'id': it only counts the rows",
        "left out 1 incomplete rows; the first is row 3, in column 'x'",
        "left out column 'one': it is constant",
    ]
    with pytest.raises(InputError, match="'kind' cannot be used"):
        load(tmp_path, content, features=["kind"])


def test_the_decimal_option_settles_an_ambiguous_file(tmp_path):
    content = "a;Sale price\n1,234;1\n2,345;2\n"
    assert [load(tmp_path, content, decimal=mark).values[0, 0] for mark in ",."] == [1.234, 1234]


@pytest.mark.parametrize(
    "levels", [("average", "good"), ("1. Day", "2. Night"), (None, "sold"), ("Ja", "nein")]
)
def test_a_category_is_one_hot(levels):
    found = selected(kind=[levels[at] for at in (0, 1, 1, 0, 1, 0)])
    assert found.values[:, 1:3].T.tolist() == [[1, 0, 0, 1, 0, 1], [0, 1, 1, 0, 1, 0]]
    assert found.notes == ["one-hot encoded column 'kind': 2 levels"]


def test_a_level_has_many_spellings():
    spellings = ["café noir", "Cafe\u0301  noir", " CAFÉ NOIR.", "tea", "ｔｅａ", "tea"]
    assert selected(drink=spellings).values[:, 1].tolist() == [1, 1, 1, 0, 0, 0]


def test_numbers_are_a_category_only_if_stored_or_named_as_one(monkeypatch):
    doors = [2, 4, 4, 2, 5, 4]
    assert selected(doors=doors).values.shape == (6, 3)
    assert selected(doors=pd.Categorical(doors)).values.shape == (6, 5)
    mixed = selected(doors=[2, 4, 4, 2, "5 or more", 4], categorical=["doors"])
    np.testing.assert_array_equal(mixed.values, selected(doors=pd.Categorical(doors)).values)
    monkeypatch.setattr(limits, "MAX_COLUMNS", 4)
    with pytest.raises(InputError, match="one-hot encoded, the table has 6 rows and 5 columns"):
        selected(doors=doors, categorical=["doors"])


@pytest.mark.parametrize("levels", [("no", "yes"), (0, 1), (False, True), (2, 4)])
def test_a_target_with_two_levels(levels):
    found = selected(y=[levels[at] for at in (1, 0, 0, 1, 1, 0)])
    assert found.values[:, -1].tolist() == [1, -1, -1, 1, 1, -1]
    assert "has two levels" in found.notes[0]


def test_only_a_plain_counter_is_left_out():
    assert selected(row=range(6), rank=range(1, 7), year=range(2020, 2026)).features == [
        "x",
        "year",
    ]
    assert selected(row=range(6), features=["row"]).features == ["row"]
    assert selected(x=range(6)).features == ["x"]


def test_exclude():
    assert selected(bad=["4", "5", "?", "x", "1", "2"], exclude=["BAD"]).features == ["x"]
    for name, message in (("z", "no excluded column 'z'"), ("y", "the target can be neither")):
        with pytest.raises(InputError, match=message):
            selected(exclude=[name])


def test_a_feature_that_copies_the_target_is_named():
    found = selected(inches=(FRAME.y / -2.54).round(2), square=FRAME.y**2)
    assert [note.split(",")[0] for note in found.notes] == ["column 'inches' copies the target"]


def test_a_dataframes_index_is_a_column_unless_it_numbers_the_rows():
    for frame in (FRAME.set_index("x"), FRAME.set_index("x", drop=False), FRAME[::-1][::-1]):
        assert select(Table.of(frame, 0), "y").values.tolist() == FRAME.to_numpy().tolist()
