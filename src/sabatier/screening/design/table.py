"""A chemist's spreadsheet as combinations and target values, with every unused cell named."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sabatier.data.cells import name_key
from sabatier.data.tables import find_column, matching_columns, read_sheets
from sabatier.errors import SabatierError
from sabatier.screening.design.cleaning import join_rows
from sabatier.screening.design.criteria import Criteria
from sabatier.screening.design.presets import find_preset
from sabatier.screening.design.settings import DesignSettings
from sabatier.screening.design.space import Space
from sabatier.screening.design.targets import origin, read_target

SHEET = "sheet"
NOT_CALCULATED = "no results yet"
MAX_ROWS = 5000
MAX_SITES = 6
MAX_LABELS = 200


@dataclass(frozen=True)
class DesignTable:
    """The usable rows. `values` is [row, target], with NaN where a cell holds no number."""

    space: Space
    criteria: Criteria
    combinations: np.ndarray
    values: np.ndarray

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: np.ndarray) -> DesignTable:
        return DesignTable(self.space, self.criteria, self.combinations[rows], self.values[rows])

    @property
    def groups(self) -> np.ndarray:
        return self.space.groups(self.combinations)

    @property
    def complete(self) -> np.ndarray:
        return np.isfinite(self.values).all(axis=1)

    @property
    def hits(self) -> np.ndarray:
        return self.criteria.margins(self.values).min(axis=1) > 0


@dataclass(frozen=True)
class Reading:
    """A table with what became of the file. `problems` has sheet, row, used and problem."""

    table: DesignTable
    planned: np.ndarray  # every combination that the file names, with or without results
    problems: pd.DataFrame
    notes: list[str]

    def problem_lines(self) -> list[str]:
        """One line for each faulty row; rows that merely await their results are left out."""
        return [
            f"{f'sheet {sheet}, ' if sheet else ''}row {row}: {problem} "
            f"({'its other targets are used' if used else 'not used'})"
            for sheet, row, used, problem in self.problems.itertuples(index=False)
            if problem != NOT_CALCULATED
        ]


def read_design_table(settings: DesignSettings) -> Reading:
    criteria = Criteria.parse(settings.targets)
    _check_columns(settings, criteria)
    notes: list[str] = []
    sheets = _sheets_with_sites(settings, notes)
    if (count := sum(map(len, sheets.values()))) > MAX_ROWS:
        raise SabatierError(f"{settings.table} has {count:,} rows; the limit is {MAX_ROWS:,}")
    formulas = find_preset(settings.preset).formulas if settings.preset else {}
    read = [read_target(settings.table, sheets, c, formulas.get(c.name)) for c in criteria.each]
    values, reasons = (np.column_stack(parts) for parts in zip(*read, strict=True))

    cells = pd.concat(
        {name: _identity(frame, name, settings, notes) for name, frame in sheets.items()}
    )
    if len(sheets) > 1 and SHEET not in cells and not settings.pool_sheets:
        cells = _with_sheet_if_it_matters(cells, values, settings, notes)
    space = _space(cells, settings)
    combinations, faults = space.encode(cells)
    named, catalysts = np.array(faults) == "", space.canonical(combinations)
    used = named & np.isfinite(values).any(axis=1)
    firsts, values[used] = join_rows(catalysts[used], values[used])
    kept = np.flatnonzero(used)[np.unique(firsts)]

    problems = []
    for at, (sheet, row) in enumerate(cells.index):
        gaps = reasons[at, np.isnan(values[at])].tolist()
        if named[at] and not used[at] and all(reason.endswith("empty") for reason in gaps):
            gaps = [NOT_CALCULATED]
        if problem := "; ".join(filter(None, [faults[at], *gaps])):
            problems.append((sheet, row, bool(used[at]), problem))
    if waiting := sum(problem[-1] == NOT_CALCULATED for problem in problems):
        notes.append(f"Rows with no results yet count as untried: {waiting}.")
    if copies := len(firsts) - len(kept):
        notes.append(f"Rows that copy or complete an earlier one are joined with it: {copies}.")
    if repeats := pd.DataFrame(catalysts[kept]).duplicated().sum():
        notes.append(
            f"Rows that repeat an earlier catalyst count as repeated calculations: {repeats}. "
            "If another column tells them apart, name it with --category."
        )
    return Reading(
        DesignTable(space, criteria, combinations[kept], values[kept]),
        combinations[named],
        pd.DataFrame(problems, columns=["sheet", "row", "used", "problem"]),
        notes,
    )


def _space(cells: pd.DataFrame, settings: DesignSettings) -> Space:
    named_elements = np.array(Space(settings.sites, {}).encode(cells)[1]) == ""
    categories = [column for column in cells if column not in settings.sites]
    labels = {column: _labels(cells[column][named_elements]) for column in categories}
    return Space(settings.sites, labels, settings.symmetric)


def _with_sheet_if_it_matters(
    cells: pd.DataFrame, values: np.ndarray, settings: DesignSettings, notes: list[str]
) -> pd.DataFrame:
    """Sheets are a category if one catalyst has other values in another; else they are parts."""
    space, sheets = _space(cells, settings), cells.index.get_level_values(0)
    combinations, faults = space.encode(cells)
    rows = (np.array(faults) == "") & np.isfinite(values).any(axis=1)
    catalysts = space.canonical(combinations[rows])
    firsts = np.unique(join_rows(catalysts, values[rows])[0])
    places = pd.DataFrame(catalysts).assign(sheet=sheets[rows]).iloc[firsts].drop_duplicates()
    if places.drop(columns="sheet").duplicated().any():
        notes.append(
            "Some catalysts have other values in another sheet, so the sheet is a category. "
            "If the sheets are only parts of one table, add --pool-sheets."
        )
        return cells.assign(**{SHEET: sheets})
    notes.append(
        "The sheets are read as parts of one table. "
        f"If each is another support or environment, add --category {SHEET}."
    )
    return cells


def _check_columns(settings: DesignSettings, criteria: Criteria) -> None:
    if not 1 <= len(settings.sites) <= MAX_SITES:
        raise SabatierError(f"name 1 to {MAX_SITES} element columns, such as --sites M1,M2")
    keys = [name_key(name) for name in (*settings.sites, *settings.categories, *criteria.names)]
    if repeated := [key for key in keys if keys.count(key) > 1]:
        raise SabatierError(f"the column {repeated[0]!r} is named twice")


def _sheets_with_sites(settings: DesignSettings, notes: list[str]) -> dict[str, pd.DataFrame]:
    sheets = read_sheets(settings.table, settings.sheets)
    kept = {
        name: frame
        for name, frame in sheets.items()
        if settings.sheets or any(matching_columns(frame, site) for site in settings.sites)
    } or sheets
    notes += [
        f"Sheet {name} has no site column, and is not used." for name in sheets if name not in kept
    ]
    if not any(map(len, kept.values())):
        raise SabatierError(f"{settings.table} has no rows under its column names")
    return kept


def _identity(
    frame: pd.DataFrame, sheet: str, settings: DesignSettings, notes: list[str]
) -> pd.DataFrame:
    """The site and category cells of one sheet."""
    columns = {}
    for name in (*settings.sites, *settings.categories):
        if name == SHEET and sheet and not matching_columns(frame, name):
            columns[name] = pd.Series(sheet, frame.index)
            continue
        cells = find_column(frame, name, origin(settings.table, sheet))
        filled = cells[cells != ""]
        # Merged cells come out of a CSV export as a label, once, with blanks below it.
        if 1 < len(filled) <= len(cells) / 2 and filled.is_unique and cells.iloc[0]:
            cells = filled.reindex(cells.index).ffill()
            notes.append(f"Blanks in {name} are read as merged with the cell above.")
        columns[name] = cells
    return pd.DataFrame(columns)


def _labels(cells: pd.Series) -> list[str]:
    """Distinct labels, each in its commonest spelling."""
    spellings: dict[str, str] = {}
    for label in cells.value_counts().index:
        if label and not (label.startswith("#") and label.endswith(("!", "?", "N/A"))):
            spellings.setdefault(name_key(label), label)
    if len(spellings) > MAX_LABELS:
        raise SabatierError(f"{cells.name} has {len(spellings)} labels; the limit is {MAX_LABELS}")
    return [spellings[key] for key in sorted(spellings)]
