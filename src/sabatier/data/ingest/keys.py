"""Using the frames' keys: templates, sums, filters, and joins with label tables."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sabatier.data.archives import plain_name
from sabatier.data.cards import Table
from sabatier.data.cells import name_key, parse_number
from sabatier.data.frames import ENDINGS
from sabatier.data.tables import find_column, matching_columns, parse_numbers, read_table
from sabatier.data.tree import PLACEHOLDER, Tree
from sabatier.errors import SabatierError


def column(values: pd.DataFrame, key: str) -> pd.Series:
    found = matching_columns(values, key)
    if len(found) != 1:
        raise SabatierError(f"no structure has the key {key!r}; the keys are {listed_keys(values)}")
    return values[found[0]]


def listed_keys(values: pd.DataFrame) -> str:
    place = ("file", "folder", "name", "frame")
    return ", ".join(k for k in values if not k.startswith("_") and k not in place) or "none"


def as_text(series: pd.Series) -> pd.Series:
    """Values as a person would type them: 3 rather than 3.0, and '' for a missing one."""
    text = series.astype(str).fillna("")
    return text.str.removesuffix(".0") if series.dtype.kind == "f" else text


def fill(template: str, values: pd.DataFrame) -> pd.Series:
    """`template` with each {key} replaced by the rows' values."""
    filled = pd.Series("", index=values.index, dtype=str)
    for at, piece in enumerate(PLACEHOLDER.split(template)):
        filled += as_text(column(values, piece)) if at % 2 else piece
    return filled


def numbers_of(values: pd.DataFrame, key: str) -> np.ndarray:
    series = column(values, key)
    if series.dtype.kind in "fiu":
        return series.to_numpy(float)
    return parse_numbers(as_text(series))[0]


def evaluate(expression: str, values: pd.DataFrame) -> np.ndarray:
    """A key, or a sum such as 'energy - slab - 0.5 * gas + 0.24'. Signs stand between spaces."""
    if matching_columns(values, expression):
        return numbers_of(values, expression)
    total = np.zeros(len(values))
    terms = re.split(r"\s+([-+])\s+", re.sub(r"^-\s*", "0 - ", expression.strip()))
    for sign, term in zip(["+", *terms[1::2]], terms[::2], strict=True):
        product = np.full(len(values), -1.0 if sign == "-" else 1.0)
        for factor in re.split(r"\s+\*\s+", term):
            constant = parse_number(factor)
            product *= numbers_of(values, factor) if np.isnan(constant) else constant
        total += product
    return total


def selected(where: dict[str, Any], values: pd.DataFrame) -> np.ndarray:
    """Rows whose keys have the given value or one of a list; '*' is any value, and null none."""
    chosen = np.ones(len(values), bool)
    for key, wanted in where.items():
        if wanted is None and not matching_columns(values, key):
            continue
        text = as_text(column(values, key)).str.casefold()
        if wanted in (None, "*"):
            chosen &= (text == "") == (wanted is None)
            continue
        options = wanted if isinstance(wanted, list) else [wanted]
        spellings = [str(option).casefold().removesuffix(".0") for option in options]
        # YAML reads the formula NO as 'false'.
        chosen &= text.isin(spellings + ["no"] * ("false" in spellings)).to_numpy()
    return chosen


def join_table(values: pd.DataFrame, table: Table, tree: Tree) -> pd.DataFrame:
    """`values` with the table's columns, which are empty for a structure that it does not list."""
    wanted = fill(table.match, values).map(_row_key)
    pieces = []
    for name, rows in wanted.groupby(fill(table.file, values), sort=False):
        found = tree.find(str(name))
        if len(found) != 1:
            raise SabatierError(f"{len(found)} files match the table {tree.root / str(name)}")
        cells = _read(found[0].path, table)
        candidates = (
            [find_column(cells, table.key, name)] if table.key else [cells[c] for c in cells]
        )
        keys = max((c.map(_row_key) for c in candidates), key=lambda c: rows.isin(c).sum())
        if not rows.isin(keys).any():
            raise SabatierError(
                f"no row of {name} names a structure, such as {rows.iloc[0]!r}; "
                "say in the card's `match` how its rows name them"
            )
        cells = cells[keys.isin(rows)].assign(_key=keys).drop_duplicates()
        if (repeated := cells[cells["_key"].duplicated(keep=False)]).size:
            key = repeated["_key"].iloc[0]
            lines = " and ".join(map(str, repeated.index[repeated["_key"] == key]))
            raise SabatierError(f"{name}: rows {lines} give different values for {key!r}")
        pieces.append(cells.set_index("_key").reindex(rows).set_axis(rows.index))
    joined = pd.concat(pieces).reindex(values.index)
    joined = joined.drop(columns=["file", "folder", "name", "frame"], errors="ignore")
    return pd.concat([values.drop(columns=joined.columns, errors="ignore"), joined], axis=1)


def _read(path: Path, table: Table) -> pd.DataFrame:
    cells = read_table(path, table.sheet, header=table.columns is None)
    if table.columns is None:
        return cells
    if cells.shape[1] < len(table.columns):
        raise SabatierError(
            f"{path.name} has {cells.shape[1]} columns, and the card names {len(table.columns)}"
        )
    return cells.iloc[:, : len(table.columns)].set_axis(table.columns, axis=1)


def _row_key(text: str) -> str:
    """'Pt_top.CIF' and 'pt_top' name the same structure, as do '7.0' and '7'."""
    path = Path(plain_name(Path(text))) if "." in text else None
    if path and (path.suffix.lower() in ENDINGS or (path.suffix == ".0" and path.stem.isdecimal())):
        text = path.stem
    return name_key(text)
