"""One target's values over all sheets: typed in, or computed by a preset's formula."""

from pathlib import Path

import numpy as np
import pandas as pd

from sabatier.data.tables import find_column, matching_columns, parse_numbers
from sabatier.screening.design.cleaning import wild_values
from sabatier.screening.design.criteria import Criterion
from sabatier.screening.design.presets import Formula


def origin(path: Path, sheet: str) -> str:
    return f"{path}, sheet {sheet}," if sheet else str(path)


def read_target(
    path: Path, sheets: dict[str, pd.DataFrame], criterion: Criterion, formula: Formula | None
) -> tuple[np.ndarray, np.ndarray]:
    """The values, and beside each NaN the reason for it."""
    read = {
        sheet: _read_sheet(frame, origin(path, sheet), criterion, formula)
        for sheet, frame in sheets.items()
    }
    if not any(read.values()):
        sheet, frame = next(iter(sheets.items()))
        find_column(frame, criterion.name, origin(path, sheet))  # fails, and lists the columns
    lacking = (
        f"the sheet has no column {criterion.name} "
        f"(for another spelling, write '{criterion.name}|OTHER' in the criterion)"
    )
    columns, reasons = [], []
    for sheet, frame in sheets.items():
        column, faults = read[sheet] or (np.full(len(frame), np.nan), {})
        columns.append(column)
        reasons += [faults.get(row, lacking) for row in frame.index]
    values = np.concatenate(columns)
    wild = wild_values(values)
    for at in np.flatnonzero(wild).tolist():
        reasons[at] = (
            f"{criterion.name} is {values[at]:g}, while the others run from "
            f"{np.nanmin(values[~wild]):g} to {np.nanmax(values[~wild]):g}; "
            "check its unit and decimal mark"
        )
    return np.where(wild, np.nan, values), np.array(reasons, dtype=object)


def _read_sheet(
    frame: pd.DataFrame, origin: str, criterion: Criterion, formula: Formula | None
) -> tuple[np.ndarray, dict[int, str]] | None:
    name = next((name for name in criterion.spellings if matching_columns(frame, name)), None)
    cells = pd.Series("", frame.index, name=criterion.name)
    if name:
        cells = find_column(frame, name, origin)
    values, faults = parse_numbers(cells)
    if not formula or not all(matching_columns(frame, column) for column in formula.columns):
        return (values, faults) if name else None
    inputs = [parse_numbers(find_column(frame, column, origin)) for column in formula.columns]
    blank = (cells == "").to_numpy()
    for row in frame.index[blank]:
        reasons = [found[row] for _, found in inputs if row in found]
        if sum(reason.endswith("empty") for reason in reasons) < len(inputs):
            faults[row] = f"{', '.join(reasons)}, so {criterion.name} has no value"
    return np.where(blank, formula.function(*(column for column, _ in inputs)), values), faults
