import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benign_overfitting import InputError
from benign_overfitting.data import cells
from benign_overfitting.data.cells import read_table
from benign_overfitting.data.columns import select

CLEAN = "size,age,Sale price\n1.5,3,1200.25\n2.25,4,-7\n0.125,9,30\n"
VALUES = [[1.5, 3, 1200.25], [2.25, 4, -7], [0.125, 9, 30]]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def load(path, content=None, target="Sale price", features=None, decimal=None, drop=False):
    if content is not None:
        path = path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return select(read_table(path, target, None), target, features, decimal, drop)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        EUROPEAN,
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n,,\n"),
        CLEAN.replace("\n", ",,\n"),
        "Sale price\nHouses, 2026\n\n" + CLEAN,
        "sep=;\nHouses;;\n" + EUROPEAN,
        CLEAN.replace("Sale price", " SALE  Price "),
        CLEAN.replace("1200.25", '"1,200.25"').replace("-7", "−7"),
        EUROPEAN.replace("1200,25", "1.200,25"),
        CLEAN.replace("1.5", '"1,5"').replace("2.25", '"2,25"').replace("0.125", '"0,125"'),
    ],
)
def test_files_as_people_save_them(tmp_path, content):
    found = load(tmp_path, content)
    assert (found.values.tolist(), found.features, found.notes) == (VALUES, ["size", "age"], [])


def test_excel_and_parquet(tmp_path):
    frame = pd.DataFrame(VALUES, columns=["size", "age", "Sale price"])
    frame.to_parquet(tmp_path / "a.parquet")
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"About": ["houses"]}).to_excel(book, sheet_name="Notes")
        frame.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
    for name in ("a.parquet", "a.xlsx"):
        assert load(tmp_path / name).values.tolist() == VALUES
    with pd.ExcelWriter(tmp_path / "b.xlsx") as book:
        for year in ("2025", "2026"):
            frame.to_excel(book, sheet_name=year, index=False)
    with pytest.raises(InputError, match="--sheet: 2025, 2026"):
        load(tmp_path / "b.xlsx")


@given(
    st.lists(st.floats(-1e9, 1e9), min_size=2, max_size=6, unique=True),
    st.sampled_from([(",", "."), (";", ","), ("\t", ","), (";", ".")]),
)
def test_any_numbers_survive_any_dialect(tmp_path_factory, numbers, dialect):
    frame = pd.DataFrame({"x": np.arange(len(numbers)) + 0.5, "y": numbers})
    text = frame.to_csv(index=False, sep=dialect[0], decimal=dialect[1])
    found = load(tmp_path_factory.mktemp("dialect"), text, "y")
    np.testing.assert_array_equal(found.values, frame.to_numpy())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Title\n" + CLEAN.replace(",4,", ",four,"), "row 4, column 'age': 'four' is not a number"),
        (CLEAN.replace(",4,", ",,"), "the first is row 3, in column 'age'"),
        (CLEAN.replace(",4,", ",inf,"), "row 3, column 'age'"),
        (CLEAN.replace(",4,", ",1e999,"), "infinite"),
        (CLEAN.replace("1.5", "1,5"), "row 2 has 4 cells"),
        (CLEAN.replace("Sale price", "cost"), "The columns are: 'size', 'age', 'cost'"),
        (CLEAN.replace("age", "sale_price").replace("Sale", "SALE"), "2 columns are named like"),
        (CLEAN.replace("age", "size"), "2 columns are named 'size'"),
        ("a;Sale price\n1,234;1\n2,345;2\n", "decimal mark or a thousands separator"),
        ("a;Sale price\n950;1\n2.345;2\n", "decimal mark or a thousands separator"),
        ("a,Sale price\n12%,1\n15%,2\n", "'12%' is not a number"),
        ("k,a,Sale price\nu,1,2\nv,2,3\nTotal,3,5\n", "row 4 looks like a row of totals"),
        ("a,Sale price\n1,cheap\n2,dear\n", "it holds text"),
        ("a,Sale price\n1,5\n2,5\n", "it is constant"),
        ("a,Sale price\n", "no rows"),
        ("", "empty"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_fault_is_named(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, content)


def test_nothing_is_left_out_without_a_note(tmp_path):
    content = ",kind,one,x,Sale price\n0,12.01.2024,1,5,1\n1,13.01.2024,1,NA,2\n2,c,1,7,3\n"
    found = load(tmp_path, content, drop=True)
    assert found.values.tolist() == [[5, 1], [7, 3]]
    assert found.notes == [
        "left out column 1: it has no name",
        "left out column 'kind': it holds text",
        "left out 1 incomplete rows; the first is row 3, in column 'x'",
        "left out column 'one': it is constant",
    ]
    with pytest.raises(InputError, match="'kind' cannot be used"):
        load(tmp_path, content, features=["kind"])


def test_the_decimal_option_settles_an_ambiguous_file(tmp_path):
    content = "a;Sale price\n1,234;1\n2,345;2\n"
    assert [load(tmp_path, content, decimal=mark).values[0, 0] for mark in ",."] == [1.234, 1234]


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_CELLS", "MAX_COLUMNS"])
def test_limits(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(cells, limit, 2)
    with pytest.raises(InputError, match="past the limit"):
        load(tmp_path, CLEAN)


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet"])
def test_a_file_that_is_not_what_its_name_says(tmp_path, suffix):
    (path := tmp_path / f"a{suffix}").write_text(CLEAN)
    with pytest.raises(InputError, match="cannot be read"):
        load(path)
