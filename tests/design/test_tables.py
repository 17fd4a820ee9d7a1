import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sabatier.data import tables
from sabatier.data.cells import parse_number
from sabatier.errors import SabatierError

SAVED = {
    "clean": "M,X,E\nPt,N,-1.5\nNi,O,0.25\n",
    "mark and CRLF": "\ufeffM,X,E\r\nPt,N,-1.5\r\nNi,O,0.25",
    "CR CR LF": "M,X,E\r\r\nPt,N,-1.5\r\r\nNi,O,0.25\r\r\n",
    "CR": "M,X,E\rPt,N,-1.5\rNi,O,0.25\r",
    "decimal commas": "sep=;\nM;X;E\nPt;N;-1,5\nNi;O;0,25\n;;\n",
    "quoted decimal commas": 'M, X, E\nPt, N, "−1,5"\nNi, O, "0,25"\n',
    "tabs": "M\tX\tE (eV)\t\nPt\tN\t-1.5\t\nNi\tO\t2.5e-1\t\n",
    "spaces": "# M   X  E\n  Pt  N  -1.5 \n  Ni  O   0.25\n",
    "titles": "My results, second try\nRuns,2\n\nm,x,e\nPt,N,-1.5\n\nNi,O,0.25\n",
    "units": "M,X,E\n,,eV\nPt,N,-1.5\nNi,O,0.25\n",
    "group names": "Sites,,Energy\nM,X,E\nPt,N,-1.5\nNi,O,0.25\n",
    "names merged down": "M,X,Energies,\n,,G,E\nPt,N,3,-1.5\nNi,O,4,0.25\n",
}


def read(tmp_path, text, **options):
    (tmp_path / "table.csv").write_bytes(text.encode())
    return tables.read_table(tmp_path / "table.csv", **options)


@pytest.mark.parametrize("form", SAVED)
def test_every_way_of_saving_gives_the_same_table(tmp_path, form):
    frame = read(tmp_path, SAVED[form])
    assert tables.find_column(frame, "M", "").tolist() == ["Pt", "Ni"]
    assert tables.require_numbers(tables.find_column(frame, "E", ""), "").tolist() == [-1.5, 0.25]


@pytest.mark.parametrize("first", ["#VALUE!", "failed", ""])
def test_a_first_row_without_a_number_is_data(tmp_path, first):
    frame = read(tmp_path, f"M,E\nPt,{first}\nNi,1\nCu,2\n")
    assert list(frame.columns) == ["M", "E"]
    assert list(tables.parse_numbers(frame["E"])[1]) == [2]


def test_a_table_without_a_header_keeps_its_first_row(tmp_path):
    frame = read(tmp_path, "a,1\r\r\nb,2\r\r\n", header=False)
    assert frame.to_dict("index") == {1: {0: "a", 1: "1"}, 2: {0: "b", 1: "2"}}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("M,E\nPt,1,5\nNi,2\n", "row 2 has 3 cells"),
        ("M E G\nPt 1 2\nNi 2\n", "row 3 has 2 cells"),
        ("M;E\nPt;1.5\nNi;1,234\n", "row 3: E is '1,234'"),
        ("M,E\nPt,1\n\nNi,inf\n", "row 4: E is 'inf'"),
        ("M,E,E\nPt,1,2\n", "several columns"),
        ('M,E\n"Pt,1\nNi,2\nCu,3\n', "quote"),
        ("\n\n", "is empty"),
    ],
)
def test_an_ambiguous_table_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(SabatierError, match=cause):
        tables.require_numbers(tables.find_column(read(tmp_path, text), "E", ""), "")


def test_a_workbook_keeps_merged_labels_errors_and_row_numbers(tmp_path):
    book = openpyxl.Workbook()
    rows = [["Results"], [], ["support", "M", "Energies"], [None, None, "E", "G"]]
    for row in [*rows, ["oxide", "Pt", 0.1, 2], [None, "Ni", "#DIV/0!", 3], ["C", "Cu", 1, 4]]:
        book.active.append(row)
    for cells in ("A1:D1", "A3:A4", "B3:B4", "C3:D3", "A5:A6"):
        book.active.merge_cells(cells)
    book.create_sheet("notes").append(["text"])
    book.save(tmp_path / "book.xlsx")
    frame = tables.read_table(tmp_path / "book.xlsx", "sheet")
    assert frame.loc[6].to_dict() == {"support": "oxide", "M": "Ni", "E": "#DIV/0!", "G": "3"}
    with pytest.raises(SabatierError, match="several sheets"):
        tables.read_table(tmp_path / "book.xlsx")
    (tmp_path / "book.xlsx").write_text("not a workbook")
    with pytest.raises(SabatierError, match="not a readable workbook"):
        tables.read_table(tmp_path / "book.xlsx")


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_a_number_survives_either_decimal_mark(value):
    assert parse_number(repr(value)) == parse_number(repr(value).replace(".", ",")) == value


@given(st.lists(st.text('ab=+-@,;" \nΔ<', max_size=6).map(str.strip), min_size=1, max_size=8))
def test_written_text_reads_back_unchanged(tmp_path_factory, texts):
    path = tmp_path_factory.mktemp("csv") / "table.csv"
    tables.write_csv(pd.DataFrame({"text": texts, "value": -0.5}), path)
    assert tables.read_table(path)["text"].tolist() == texts


def test_formulas_are_written_as_text_and_numbers_as_numbers():
    stream = io.StringIO()
    frame = pd.DataFrame(
        {"=id": ["=1+1", "@A1", "-2", None], "E": np.float32([-0.1, np.nan, 1, 2])}
    )
    tables.write_csv(frame, stream)
    assert stream.getvalue() == "'=id,E\n'=1+1,-0.1\n'@A1,\n-2,1\n,2\n"


def test_a_joined_frame_is_written_whole():
    parts = pd.concat([pd.DataFrame({"id": ["a"], "n": [1]})] * 3)
    tables.write_csv(parts, stream := io.StringIO(), header=False)
    assert stream.getvalue() == "a,1\n" * 3
