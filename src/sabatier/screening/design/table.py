"""A chemist's spreadsheet as combinations and target values, with every unused cell named."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sabatier.data.cells import name_key
from sabatier.data.tables import find_column, matching_columns, parse_numbers, read_sheets
from sabatier.errors import SabatierError
from sabatier.screening.design.criteria import Criteria, Criterion
from sabatier.screening.design.presets import Formula, find_preset
from sabatier.screening.design.settings import DesignSettings
from sabatier.screening.design.space import Space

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

    def take(self, rows: np.ndarray) -> "DesignTable":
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
    read = [_read_target(sheets, c, formulas.get(c.name), settings, notes) for c in criteria.each]
    values = np.column_stack([column for column, _ in read])

    cells = pd.concat(
        {name: _identity(frame, name, settings, notes) for name, frame in sheets.items()}
    )
    if len(sheets) > 1 and SHEET not in cells:
        cells[SHEET] = cells.index.get_level_values(0)
    categories = [column for column in cells if column not in settings.sites]
    named_elements = np.array(Space(settings.sites, {}).encode(cells)[1]) == ""
    labels = {column: _labels(cells[column][named_elements]) for column in categories}
    space = Space(settings.sites, labels, settings.symmetric)
    combinations, faults = space.encode(cells)
    named = np.array(faults) == ""
    used = named & np.isfinite(values).any(axis=1)

    problems = []
    for at, (sheet, row) in enumerate(cells.index):
        reasons = [found[sheet, row] for _, found in read if (sheet, row) in found]
        if named[at] and not used[at] and all(reason.endswith("empty") for reason in reasons):
            reasons = [NOT_CALCULATED]
        if problem := "; ".join(filter(None, [faults[at], *reasons])):
            problems.append((sheet, row, bool(used[at]), problem))
    if waiting := sum(problem[-1] == NOT_CALCULATED for problem in problems):
        notes.append(f"Rows with no results yet count as untried: {waiting}.")
    if repeats := pd.DataFrame(space.canonical(combinations[used])).duplicated().sum():
        notes.append(
            f"Rows that repeat an earlier catalyst count as repeated calculations: {repeats}. "
            "If another column tells them apart, name it with --category."
        )
    return Reading(
        DesignTable(space, criteria, combinations[used], values[used]),
        combinations[named],
        pd.DataFrame(problems, columns=["sheet", "row", "used", "problem"]),
        notes,
    )


def _check_columns(settings: DesignSettings, criteria: Criteria) -> None:
    if not 1 <= len(settings.sites) <= MAX_SITES:
        raise SabatierError(f"name 1 to {MAX_SITES} element columns, such as --sites M1,M2")
    keys = [name_key(name) for name in (*settings.sites, *settings.categories, *criteria.names)]
    if repeated := [key for key in keys if keys.count(key) > 1]:
        raise SabatierError(f"the column {repeated[0]!r} is named twice")


def _origin(settings: DesignSettings, sheet: str) -> str:
    return f"{settings.table}, sheet {sheet}," if sheet else str(settings.table)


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
        cells = find_column(frame, name, _origin(settings, sheet))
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


def _read_target(
    sheets: dict[str, pd.DataFrame],
    criterion: Criterion,
    formula: Formula | None,
    settings: DesignSettings,
    notes: list[str],
) -> tuple[np.ndarray, dict[tuple[str, int], str]]:
    """One target over all sheets, and what is wrong with each cell that gives no number."""
    problems: dict[tuple[str, int], str] = {}
    columns, lacking = [], []
    for sheet, frame in sheets.items():
        origin = _origin(settings, sheet)
        name = next((name for name in criterion.spellings if matching_columns(frame, name)), None)
        computable = formula and all(matching_columns(frame, name) for name in formula.columns)
        cells = pd.Series("", frame.index, name=criterion.name)
        if name is not None:
            cells = find_column(frame, name, origin)
        values, faults = parse_numbers(cells)
        if formula and computable:
            inputs = [parse_numbers(find_column(frame, name, origin)) for name in formula.columns]
            blank = (cells == "").to_numpy()
            values = np.where(blank, formula.function(*(column for column, _ in inputs)), values)
            for row in frame.index[blank]:
                reasons = [found[row] for _, found in inputs if row in found]
                if not all(reason.endswith("empty") for reason in reasons) or (
                    len(reasons) < len(inputs)
                ):
                    faults[row] = ", ".join(reasons) + f", so {criterion.name} has no value"
        elif name is None:
            lacking.append(sheet)
            faults = dict.fromkeys(frame.index, f"the sheet has no column {criterion.name}")
        columns.append(values)
        problems |= {(sheet, row): faults[row] for row in frame.index[np.isnan(values)]}
    if len(lacking) == len(sheets):
        find_column(sheets[lacking[0]], criterion.name, _origin(settings, lacking[0]))
    notes += [
        f"Sheet {sheet} has no column {criterion.name}; it has {list(sheets[sheet].columns)}. "
        f"If it is spelt otherwise there, write '{criterion.name}|other name' in the criterion."
        for sheet in lacking
    ]
    return np.concatenate(columns), problems
