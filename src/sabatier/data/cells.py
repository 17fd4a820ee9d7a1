"""What a typed cell means: a number in either decimal style, or a name however it is spelt."""

import math
import re
import unicodedata

import numpy as np
import pandas as pd

from sabatier.errors import SabatierError

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([,.' ])\d{3}(\1\d{3})*(?!\1)[.,]\d+")
_THOUSANDS_OR_DECIMAL = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_MINUS_SIGNS = str.maketrans("−–‒‑", "----")


def name_key(name: str) -> str:
    """Equal for names that differ only in case, spacing or Unicode form."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())


def parse_number(cell: str) -> float:
    """The finite number in a cell, with a decimal point or comma; otherwise NaN."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).translate(_MINUS_SIGNS)
    if not _NUMBER.fullmatch(cell):
        if not (grouped := _GROUPED.fullmatch(cell)):
            return math.nan
        cell = cell.replace(grouped[1], "")
    value = float(cell.replace(",", "."))
    return value if math.isfinite(value) else math.nan


def parse_numbers(column: pd.Series) -> tuple[np.ndarray, dict[int, str]]:
    """A column of `read_table` as floats, with NaN and a reason by row for each bad cell."""
    cells = column.tolist()
    values = np.array([parse_number(cell) for cell in cells], dtype=float)
    has_points = any("." in cells[at] for at in np.flatnonzero(np.isfinite(values)))
    problems = {}
    for at, (row, cell) in enumerate(zip(column.index.tolist(), cells, strict=True)):
        if not cell:
            problems[row] = f"{column.name} is empty"
        elif math.isnan(values[at]):
            problems[row] = f"{column.name} is {cell!r}, not a number"
        elif has_points and _THOUSANDS_OR_DECIMAL.fullmatch(cell):
            values[at] = math.nan
            problems[row] = (
                f"{column.name} is {cell!r} among numbers with a decimal point; "
                f"write {cell.replace(',', '.')} or {cell.replace(',', '')}"
            )
    return values, problems


def require_numbers(column: pd.Series, origin: object) -> np.ndarray:
    """As `parse_numbers`, but any bad cell is a fault that names `origin` and the row."""
    values, problems = parse_numbers(column)
    if problems:
        listed = [f"row {row}: {reason}" for row, reason in problems.items()]
        more = f"; and {len(listed) - 5} more" if len(listed) > 5 else ""
        raise SabatierError(f"{origin}: {'; '.join(listed[:5])}{more}")
    return values
