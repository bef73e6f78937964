"""From a file to its cells: formats, separators, quotes, headers and limits."""

import bz2
import gzip
import io
import lzma
import resource
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from project import ROOT
from samples import CLEAN, VALUES, load

from benign_overfitting import InputError
from benign_overfitting.data import limits
from benign_overfitting.data.uci import TABLES

EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
BODY = CLEAN.partition("\n")[2]
FRAME = pd.DataFrame(VALUES, columns=["size", "age", "Sale price"])
ARFF = (
    "% Houses\n@RELATION houses\n@ATTRIBUTE size REAL\n@attribute\tage integer\n"
    "@attribute 'Sale price' numeric\n\n@DATA\n% sold in 2026\n"
)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        EUROPEAN,
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", ", "),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n,,\n"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN + ",,,,,,,\n",
        "Sale price\nHouses, 2026\n\n" + CLEAN,
        "sep=;\nHouses;;\n" + EUROPEAN,
        CLEAN.replace("Sale price", " SALE  Price "),
        CLEAN.replace("Sale price", "'Sale price'"),
        CLEAN.replace("1200.25", '"1,200.25"').replace("-7", "−7"),
        EUROPEAN.replace("1200,25", "1.200,25"),
        CLEAN.replace("1.5", '"1,5"').replace("2.25", '"2,25"').replace("0.125", '"0,125"'),
        ' size  age "Sale price"\n' + BODY.replace(",", "   "),
        "# size age Sale_price\n" + BODY.replace(",", " "),
    ],
)
def test_files_as_people_save_them(tmp_path, content):
    found = load(tmp_path, content)
    assert (found.values.tolist(), found.features, found.notes) == (VALUES, ["size", "age"], [])


@pytest.mark.parametrize("target", ["3", "-1"])
@pytest.mark.parametrize(
    "content",
    [
        BODY,  # its first row has a 3, which must not make it the header
        BODY.replace(",", " \t"),
        BODY.replace(",", ";").replace(".", ","),
        BODY.replace(",", " ").replace(".", ","),
        "Houses\n\n" + BODY,
        "# size age price\n" + BODY.replace(",", " "),
        "".join(f"{a:8.3f} {b:4d}. {c:15.7e}\n" for a, b, c in VALUES),
        CLEAN,
    ],
)
def test_columns_by_position(tmp_path, content, target):
    assert load(tmp_path, content, target).values.tolist() == VALUES


def test_the_projects_own_abalone_file():
    abalone = TABLES["abalone"]
    found = load(abalone.paths[0], target="9")
    np.testing.assert_array_equal(found.values[:, 3:], abalone.read())
    assert found.values[:, :3].sum(axis=0).tolist() == [1307, 1342, 1528]  # F, I and M
    with pytest.raises(InputError, match="Row 1 was read as data"):
        load(abalone.paths[0], target="M")


def test_spaces_with_one_tab_before_a_quoted_name(tmp_path):
    content = "".join(f'{a}   {b}  {c}\t"house no. {b}"\n' for a, b, c in VALUES)
    assert load(tmp_path, content, "3").values.tolist() == VALUES


def test_a_first_row_that_looks_like_data_is_a_header_only_if_told(tmp_path):
    years = "2024,2025,2026\n" + BODY
    with pytest.raises(InputError, match="pass --header"):
        load(tmp_path, years, "2026")
    assert load(tmp_path, years, "2026", header=True).values.tolist() == VALUES
    assert len(load(tmp_path, years, "3").values) == 4
    assert load(tmp_path, CLEAN, "3", header=True).values.tolist() == VALUES
    assert load(tmp_path, "400,402,y\n" + BODY, "y").values.tolist() == VALUES
    with pytest.raises(InputError, match="row 1 may be a header or data"):
        load(tmp_path, "1,four,3\n" + BODY, "3")


def test_the_names_that_pandas_gives(tmp_path):
    for index in (False, True):
        found = load(tmp_path, pd.DataFrame(VALUES).to_csv(index=index), "2")
        assert (found.values.tolist(), found.features) == (VALUES, ["0", "1"])
    assert len(load(tmp_path, "0,1,2\n" + BODY, "3", header=False).values) == 4
    with pytest.raises(InputError, match="no target column '3'"):
        load(tmp_path, "0,1,2\n" + BODY, "3")


@pytest.mark.parametrize("separator", [" ", "\t", ","])
@pytest.mark.parametrize("labels", [("1", "2", "5"), ("Mill Lane", "The Elms", "Upton")])
def test_rs_tables_have_no_name_for_their_row_names(tmp_path, separator, labels):
    rows = [[f'"{name}"' for name in FRAME]]
    rows += [[f'"{label}"', *map(str, row)] for label, row in zip(labels, VALUES, strict=True)]
    found = load(tmp_path, "\n".join(map(separator.join, rows)))
    assert (found.values.tolist(), found.features) == (VALUES, ["size", "age"])


def test_a_last_column_without_a_name_is_not_taken_for_rs_layout(tmp_path):
    content = 'Houses "sold"\n\nid\tage\tSale price\t\n4\t3\t12\t1\n7\t4\t-7\t5\n9\t9\t30\t2\n'
    found = load(tmp_path, content)
    assert found.values.tolist() == [[4, 3, 12], [7, 4, -7], [9, 9, 30]]
    assert found.notes == ["left out column 4: it has no name"]


def zipped(content, names=("houses/table.data", "__MACOSX/._table.data", "houses/table.names")):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, content)
    return buffer.getvalue()


PACKERS = {".gz": gzip.compress, ".bz2": bz2.compress, ".xz": lzma.compress, ".zip": zipped}


@pytest.mark.parametrize("suffix", PACKERS)
def test_compressed_files(tmp_path, monkeypatch, suffix):
    name, packed = f"table.csv{suffix}", PACKERS[suffix](CLEAN.encode() + b"\n" * 9000)
    assert load(tmp_path, packed, name=name).values.tolist() == VALUES
    with pytest.raises(InputError, match="cannot be read"):
        load(tmp_path, packed[:-30], name=name)
    monkeypatch.setattr(limits, "MAX_BYTES", 5000)
    with pytest.raises(InputError, match="unpacked, is past the limit"):
        load(tmp_path, packed, name=name)


def test_a_zip_of_two_tables(tmp_path):
    with pytest.raises(InputError, match=r"holds 2: a\.csv, b\.csv"):
        load(tmp_path, zipped(CLEAN, ["a.csv", "b.csv"]), name="both.zip")


def test_arff(tmp_path):
    for rows in (BODY, BODY.replace(",", " ")):
        assert load(tmp_path, ARFF + rows, name="a.arff").values.tolist() == VALUES
    assert load(tmp_path, gzip.compress((ARFF + BODY).encode()), name="a.arff.gz").notes == []
    typed = ARFF.replace("age integer", "age {3, 4, 9}\n@attribute remark string")
    rows = "1.5,3,'it\\'s old, very',1200.25\n2.25,4,?,-7\n0.125,9,new,30\n"
    found = load(tmp_path, typed + rows, name="a.arff")
    assert found.categorical == ["age"]
    assert found.values.tolist() == [
        [1.5, 1, 0, 0, 1200.25],
        [2.25, 0, 1, 0, -7],
        [0.125, 0, 0, 1, 30],
    ]
    for rows, message in (
        (BODY.replace(",4,", ",?,"), "the first is row 10, in column 'age'"),
        (BODY.replace("\n", ",1\n"), "row 9 has 4 cells for 3 attributes"),
        ("{0 1.5, 2 7}\n", "sparse"),
    ):
        with pytest.raises(InputError, match=message):
            load(tmp_path, ARFF + rows, name="a.arff")


def with_remarks(*remarks, separator=","):
    rows = zip(CLEAN.splitlines(), ("remark", *remarks), strict=True)
    return "".join(f"{row.replace(',', separator)}{separator}{remark}\n" for row, remark in rows)


@pytest.mark.parametrize("separator", ",\t;")
def test_a_stray_quote_never_takes_rows_away(tmp_path, separator):
    for remarks, message in (
        (("a", '"b', "c"), "row 3 opens a quote that is never closed"),
        (("a", '"', '"'), "row 3 opens a quote that takes in the next rows"),
        (('"about', "b", 'nail 5"'), "row 2 opens a quote that takes in the next rows"),
    ):
        with pytest.raises(InputError, match=message):
            load(tmp_path, with_remarks(*remarks, separator=separator))
    fine = with_remarks(
        '"damp, old,\nsmall, dark, and, worse, far"', '5" nail', '"a ""b"""', separator=separator
    )
    assert load(tmp_path, fine).values.tolist() == VALUES


def test_a_workbook_with_several_sheets(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"About": ["houses"]}).to_excel(book, sheet_name="Notes", index=False)
        FRAME.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
        book.book.create_sheet("Empty")
    for target in ("Sale price", "-1"):
        assert load(tmp_path / "a.xlsx", target=target).values.tolist() == VALUES
    with pd.ExcelWriter(tmp_path / "b.xlsx") as book:
        for year in ("2025", "2026"):
            FRAME.to_excel(book, sheet_name=year, index=False)
    with pytest.raises(InputError, match="--sheet: 2025, 2026"):
        load(tmp_path / "b.xlsx")


def workbook(path, **cells):
    FRAME.to_excel(path, index=False, startrow=1)
    book = openpyxl.load_workbook(path)
    for address, value in cells.items():
        book.active[address] = value
    book.save(path)
    return path


def test_a_text_cell_changes_no_number_in_a_workbook(tmp_path):
    path = workbook(tmp_path / "a.xlsx", A3="1,5", A4=2.255)
    for decimal in (None, ","):
        assert load(path, decimal=decimal).values[:, 0].tolist() == [1.5, 2.255, 0.125]
    for cell, message in (
        ("1,500", "may have a decimal mark"),
        (pd.Timestamp(2026, 5, 1), "not a"),
    ):
        with pytest.raises(InputError, match=f"row 3, column 'size': .* {message}"):
            load(workbook(path, A3=cell))


def test_parquet_keeps_its_index_and_its_types(tmp_path):
    path = tmp_path / "a.parquet"
    counted = FRAME.assign(age=pd.RangeIndex(3, 9, 2))
    for frame in (FRAME, FRAME.set_index("size"), FRAME.set_index(["size", "age"])):
        frame.to_parquet(path)
        assert (load(path).values.tolist(), load(path).notes) == (VALUES, [])
    counted.drop(columns="age").set_axis(pd.RangeIndex(3, 9, 2, name="age")).to_parquet(path)
    assert load(path).values[:, 0].tolist() == [3, 5, 7]
    FRAME.assign(
        photo=b"\xff\xfe", rooms=[[1], [2, 3], []], kind=pd.Categorical([7, 8, 7])
    ).to_parquet(path)
    assert load(path).notes == [
        "left out column 'photo': it holds neither numbers nor text",
        "left out column 'rooms': it holds neither numbers nor text",
        "one-hot encoded column 'kind': 2 levels",
    ]


@given(
    st.lists(st.floats(-1e9, 1e9), min_size=3, max_size=6, unique=True),
    st.sampled_from([(",", "."), (";", ","), ("\t", ","), (";", "."), (" ", "."), (" ", ",")]),
    st.booleans(),
)
def test_any_numbers_survive_any_dialect(tmp_path_factory, numbers, dialect, header):
    frame = pd.DataFrame({"x": np.arange(len(numbers)) + 0.5, "y": numbers})
    text = frame.to_csv(index=False, header=header, sep=dialect[0], decimal=dialect[1])
    found = load(tmp_path_factory.mktemp("dialect"), text, "-1")
    np.testing.assert_array_equal(found.values, frame.to_numpy())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("1.5", "1,5"), "row 2 has 4 cells"),
        ("size,age,Sale price\n7,5,3,1200\n2,25,4,-7\n4,125,9,30\n", "row 2 has 4 cells"),
        ("size age Sale_price note\n1.5 3 1200 4\n2.25 -7 5\n0.1 9 30 6\n", "row 3 has 3 cells"),
        ("1,2,3\n" + CLEAN, "rows of numbers stand above it"),
        ("a,Sale price\n", "no rows"),
        ("", "empty"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN.replace("size", "größe").encode("cp1252"), "not UTF-8"),
    ],
)
def test_a_fault_is_named(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, content)


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_CELLS", "MAX_COLUMNS"])
def test_limits(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(InputError, match="past the limit"):
        load(tmp_path, CLEAN)


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limit on address space")
def test_small_files_of_vast_tables_are_refused_within_two_gigabytes(tmp_path):
    names = ",".join(f"c{at}" for at in range(1000))
    (tmp_path / "ragged.csv").write_text(names + "\n" + "1,2\n" * 10**6)
    (tmp_path / "late.csv").write_text("a,b\n" + "1,2\n" * 10**5 + names)
    (tmp_path / "wide.csv").write_text((names + "," + names + "\n") * 3)
    workbook(tmp_path / "far.xlsx", ZZ900000="x")
    code = (
        "import pathlib, samples\n"
        f"for path in sorted(pathlib.Path({str(tmp_path)!r}).iterdir()):\n"
        "    try: samples.load(path, target='-1')\n"
        "    except samples.bo.InputError as error: print(error)"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", code],
        cwd=ROOT / "tests",
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9,) * 2),
    )
    assert printed.count("past the limit") == 4
    assert "ZZ900000" in printed


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet", ".arff", ".zip", ".gz"])
def test_a_file_that_is_not_what_its_name_says(tmp_path, suffix):
    with pytest.raises(InputError, match="cannot be read"):
        load(tmp_path, CLEAN, name=f"a{suffix}")
