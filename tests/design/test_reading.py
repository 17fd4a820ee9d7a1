import numpy as np
import pandas as pd
import pytest
from ase.data import atomic_numbers

from sabatier.errors import SabatierError
from sabatier.screening.design.criteria import Criteria
from sabatier.screening.design.elements import paper_features, parse_elements
from sabatier.screening.design.presets import PRESETS
from sabatier.screening.design.settings import DesignSettings
from sabatier.screening.design.space import Space
from sabatier.screening.design.table import read_design_table


def read(path, text=None, **settings):
    if text:
        path.write_text(text)
    return read_design_table(DesignSettings(table=path, **settings).with_preset())


@pytest.mark.parametrize(
    ("texts", "met"),
    [
        (["E<0"], [1, 1, 0, 0]),
        (["E <= 0 eV"], [1, 1, 1, 0]),
        (["0>E"], [1, 1, 0, 0]),
        (["E≥−0,1"], [0, 1, 1, 1]),
        (["-0.5<E<0.5"], [0, 1, 1, 0]),
        (["|E|<0.2"], [0, 1, 1, 0]),
        (["E>-1", "e<0"], [0, 1, 0, 0]),
    ],
)
def test_criteria_as_people_type_them(texts, met):
    assert Criteria.parse(texts).met(np.array([[-1], [-0.1], [0], [1]]))[:, 0].tolist() == met


@pytest.mark.parametrize("text", ["E", "E<", "<0", "E<G", "E=0", "1<E<0", "|E|>1", "E<0<1"])
def test_a_criterion_that_makes_no_sense_is_refused(text):
    with pytest.raises(SabatierError):
        Criteria.parse([text])


def test_case_is_forgiven_only_where_it_is_unambiguous():
    numbers, problems = parse_elements(["co", "Ni", "FE", "cobalt", "CO", "NA", "Xx", "He", ""])
    assert numbers.tolist() == [27, 28, 26, 27, 0, 0, 0, 0, 0]
    assert "ambiguous" in problems[4]
    assert parse_elements(["FE", "CO"])[0].tolist() == [26, 27]


def test_the_six_features_are_pymatgens():
    from pymatgen.core import Element

    cobalt = Element("Co")
    expected = [cobalt.atomic_radius_calculated, 7, 7, cobalt.X, cobalt.electron_affinity]
    assert paper_features()[27] == pytest.approx([*expected, cobalt.ionization_energy], rel=1e-5)
    assert paper_features()[atomic_numbers["Se"], 1:3].tolist() == [14, 10]


def test_every_row_not_used_in_full_is_named(tmp_path):
    text = "M,on,E,G\nPt,C,1,2\nQq,C,1,2\nNi,c,#VALUE!,2\nCu,C,,\nAg,,1,2\nAu,C,x,\n"
    found = read(tmp_path / "t.csv", text, sites=["M"], categories=["on"], targets=["E<0", "G<0"])
    np.testing.assert_equal(found.table.values, [[1, 2], [np.nan, 2]])
    assert found.table.space.categories == {"on": ["C"]}
    assert found.problems[["row", "used", "problem"]].to_numpy().tolist() == [
        [3, False, "M is 'Qq', not an element"],
        [4, True, "E is '#VALUE!', not a number"],
        [5, False, "no results yet"],
        [6, False, "on is empty"],
        [7, False, "E is 'x', not a number; G is empty"],
    ]


def workbook(folder, **sheets):
    with pd.ExcelWriter(folder / "t.xlsx") as book:
        for sheet, columns in sheets.items():
            pd.DataFrame(columns).to_excel(book, sheet_name=sheet, index=False)
    return folder / "t.xlsx"


def test_sheets_that_disagree_are_a_category_and_a_missing_column_is_named(tmp_path):
    path = workbook(
        tmp_path, a={"M": ["Pt"], "Binding": -1}, b={"M": ["Pt"], "BE": -2}, notes={"text": ["hi"]}
    )
    found = read(path, sites=["M"], targets=["Binding|BE<0"])
    assert (found.table.space.categories, len(found.table)) == ({"sheet": ["a", "b"]}, 2)
    assert found.notes[0] == "Sheet notes has no site column, and is not used."
    pooled = read(path, sites=["M"], targets=["Binding|BE<0"], pool_sheets=True).table
    assert (pooled.space.categories, len(pooled)) == ({}, 2)
    (line,) = read(path, sites=["M"], targets=["Binding<0"]).problem_lines()
    assert line.startswith("sheet b, row 2: the sheet has no column Binding")


def test_sheets_of_targets_batches_and_copies_make_one_table(tmp_path):
    path = workbook(
        tmp_path,
        formation={"M": ["Pt", "Ni"], "E": [1, 2]},
        adsorption={"M": ["ni", "Pt"], "G": [20, 10]},
        later={"M": ["Cu"], "E": 3, "G": 30},
        best={"M": ["Pt"], "E": 1, "G": 10},
    )
    found = read(path, sites=["M"], targets=["E<0", "G<0"])
    assert found.table.combinations.tolist() == [[78], [28], [29]]
    assert found.table.values.tolist() == [[1, 10], [2, 20], [3, 30]]
    assert found.problems.empty
    assert len(read(path, sites=["M"], categories=["sheet"], targets=["E<0", "G<0"]).table) == 6


@pytest.mark.parametrize(
    ("typed", "used"), [(-1848, False), (999, False), (1e300, False), (9, True)]
)
def test_a_value_that_cannot_be_meant_is_named_and_left_out(tmp_path, example, typed, used):
    example.loc[0, "G_ads"] = typed
    found = read(tmp_path / "t.csv", example.to_csv(), sites=["M", "X"], targets=["G_ads<0"])
    assert (typed in found.table.values) == used
    assert ["decimal mark" in line for line in found.problem_lines()] == [True] * (not used)


def test_the_real_tables_are_read_whole(shared_data):
    pairs = read(
        shared_data / "tables/dac_orr_oer/Full-data-0730.xls",
        sites=["element1", "element2"],
        targets=["Binding energy|BE<-7"],
    )
    assert (len(pairs.table), len(pairs.problems)) == (178, 0)
    assert len(pairs.table.space.categories["sheet"]) == 8
    grid = read(
        shared_data / "tables/dmsc_o2/data.csv",
        sites=["M_L", "M_R"],
        categories=["column A"],
        targets=["G_ad<0"],
    )
    assert grid.problem_lines() == ["row 425: G_ad is '#VALUE!', not a number (not used)"]
    assert len(np.unique(grid.planned, axis=0)) == 55 * 63


@pytest.mark.parametrize(("symmetric", "count"), [(False, 8), (True, 5)])
def test_untried_combinations(symmetric, count):
    untried = Space(["A", "B"], {}, symmetric).untried(
        np.array([[27, 26]]), [np.array([26, 27, 28])] * 2
    )
    assert len(untried) == count
    assert [27, 26] not in untried.tolist()
    assert ([26, 27] in untried.tolist()) != symmetric


def test_the_preset_has_the_papers_space_and_formulas(tmp_path):
    blank = PRESETS["cobalt-phosphide"].blank_table()
    assert (len(blank), blank["Co_site"].nunique(), blank["P_site"].nunique()) == (80, 29, 43)
    assert blank.iloc[:, 2:].isna().all(axis=None)
    blank.iloc[0, 5:] = [-100, -7, -102, -4, -130, -101, -31, -7, 0.3, 0.2, -0.001]
    blank.iloc[1, 2:5] = [1, 2, 3]
    blank.iloc[2, 5] = -100
    blank.to_csv(tmp_path / "t.csv", index=False)
    found = read(tmp_path / "t.csv", preset="cobalt-phosphide")
    assert found.table.values == pytest.approx(np.array([[-1, -1.108, 0.79815], [1, 2, 3]]))
    assert len(found.problem_lines()) == 1
    assert "E_CoP is empty" in found.problem_lines()[0]
