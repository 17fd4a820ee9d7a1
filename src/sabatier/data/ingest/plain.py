"""Structure files, folders and archives that come with flags in place of a card."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sabatier.chemistry.exposure import has_surface
from sabatier.data.archives import is_archive, plain_name
from sabatier.data.cards import Adsorbate, Hosts, Reading, Table
from sabatier.data.cells import name_key, parse_number
from sabatier.data.ingest import vasp
from sabatier.data.ingest.joining import is_gas
from sabatier.data.ingest.keys import join_table, listed_keys
from sabatier.data.ingest.loading import Loaded
from sabatier.data.ingest.reading import label_set, load_set
from sabatier.data.records import Records
from sabatier.data.tables import WORKBOOK_SUFFIXES, matching_columns, read_sheets, read_table
from sabatier.data.tree import Found, Tree
from sabatier.errors import SabatierError

SMALLEST_SET = 10  # rows; smaller files are judged together


def read_plain(
    paths: list[Path], label: str | None, functional: str | None, adsorbate: str | None
) -> Records:
    """The paths as one source for each functional, with a set for each large path."""
    names = [path.as_posix() for path in paths]
    reading = Reading(files=names, functional=functional, adsorbate=Adsorbate(formula=adsorbate))
    first = plain_name(paths[0].resolve()).partition(".")[0] or "data"
    with Tree(Path()) as tree:
        loaded = load_set(reading, tree)
        try:
            loaded, choices = _labels(loaded, label, paths, tree)
            reading = reading.model_copy(update=choices)
            parts = [
                label_set(part, reading.model_copy(update={"source": first + suffix}), tree)
                for suffix, part in _by_functional(loaded, names).items()
            ]
        except SabatierError as fault:
            raise SabatierError(f"{', '.join(names[:3])}: {fault}") from None
    records = Records.concatenate(parts)
    table = records.table
    given = _given_paths(table["origin"], names)
    sets = given.where(given.map(given.value_counts()) >= SMALLEST_SET, "other files")
    alone = sets.groupby(table["source"]).transform("nunique") == 1
    return replace(records, table=table.assign(set=sets.mask(alone, table["source"])))


def card_keys(path: Path, label: str | None) -> dict[str, Any]:
    """What a card beside `path` must say to find the labels that the flags find."""
    reading = Reading(files=[path.name])
    with Tree(path.parent) as tree:
        _, choices = _labels(load_set(reading, tree), label, [Path(path.name)], tree)
    if len(tables := choices.get("tables", [])) > 1:
        raise SabatierError(
            f"the labels lie in several tables, such as {tables[0].file} and {tables[1].file}; "
            "write a card with a set for each"
        )
    return reading.model_copy(update=choices).model_dump(exclude_defaults=True)


def _by_functional(loaded: Loaded, names: list[str]) -> dict[str, Loaded]:
    """Paths that each record their own functional are separate sources. A mixed one is a fault."""
    functional = loaded.values.get("_functional")
    if functional is None or functional.isna().any() or functional.nunique() == 1:
        return {"": loaded}
    if functional.groupby(_given_paths(loaded.values["file"], names)).nunique().max() > 1:
        return {"": loaded}
    return {
        f"-{name}": loaded.where((functional == name).to_numpy()) for name in functional.unique()
    }


def _given_paths(origins: pd.Series, names: list[str]) -> pd.Series:
    if len(names) == 1:
        return pd.Series(names[0], index=origins.index)
    known = set(names)
    files = origins.str.replace(r":\d+$", "", regex=True)
    owners = {
        file: next((p.as_posix() for p in Path(file).parents if p.as_posix() in known), file)
        for file in files.unique()
    }
    return files.map(owners)


def _labels(
    loaded: Loaded, label: str | None, paths: list[Path], tree: Tree
) -> tuple[Loaded, dict]:
    """Where the labels are: under a key, in a table beside the files, or in total energies."""
    values = loaded.values
    has_energy = "energy" in values
    from_vasp = all(vasp.is_output(Path(file)) for file in values["file"].unique())
    if from_vasp and label in (None, "energy"):
        return loaded, {"hosts": Hosts()}
    if label is None:
        if has_energy and not has_surface(loaded.structures).any():
            return loaded, {"total_energy": "energy"}
        if has_energy and is_gas(loaded.structures).any():
            return loaded, {"hosts": Hosts()}
        raise SabatierError(
            f"name the adsorption energy with --label KEY; the keys are {listed_keys(values)}"
        )
    tables: list[Table] = []
    if not matching_columns(values, label):
        values, tables = _with_tables(values, label, paths, tree)
    total = "energy" if has_energy and matching_columns(values, label) != ["energy"] else None
    choices = {"adsorption_energy": label, "total_energy": total, "tables": tables}
    return replace(loaded, values=values), choices


def _with_tables(
    values: pd.DataFrame, label: str, paths: list[Path], tree: Tree
) -> tuple[pd.DataFrame, list[Table]]:
    """Join each structure with the nearest table above it that has the label."""
    found = [
        file
        for path in paths
        if (tree.root / path).is_dir() or is_archive(tree.root / path)
        for suffix in (".csv", ".tsv", *WORKBOOK_SUFFIXES)
        for file in tree.find(f"{path.as_posix()}/**/*{suffix}")
    ]
    tables: dict[Path, Table] = {}
    for file in found:
        for table in _label_tables(file, label, set(values["name"].map(name_key))):
            if other := tables.get(Path(file.name).parent):
                raise SabatierError(
                    f"both {other.sheet or other.file} and {table.sheet or file.name} could hold "
                    f"{label!r}; name one as `tables` in a card"
                )
            tables[Path(file.name).parent] = table
    if found and not tables:
        columns = ", ".join(name for sheet in read_sheets(found[0].path).values() for name in sheet)
        raise SabatierError(f"{found[0].name} has no column {label!r}; it has {columns}")
    pieces = []
    for folder, rows in values.groupby("folder", sort=False):
        above = [tables[p] for p in (Path(str(folder)), *Path(str(folder)).parents) if p in tables]
        pieces.append(rows.assign(_table=above[0].file if above else ""))
    by_file = {table.file: table for table in tables.values()}
    joined = pd.concat(
        join_table(rows, by_file[name], tree) if name else rows
        for name, rows in pd.concat(pieces).groupby("_table")
    )
    return joined.sort_index(), list(tables.values())


def _label_tables(file: Found, label: str, names: set[str]) -> Iterator[Table]:
    """The sheets that have a column `label`, or just two columns and no header."""
    for sheet, cells in read_sheets(file.path, header=False).items():
        filled = cells[(cells != "").all(axis=1)].to_numpy()
        name, value = filled[0] if filled.shape[1] == 2 and len(filled) else ("", "")
        if name_key(name) in names or not np.isnan(parse_number(value)):
            yield Table(file=file.name, sheet=sheet or None, columns=["name", label])
        elif matching_columns(read_table(file.path, sheet or None), label):
            yield Table(file=file.name, sheet=sheet or None)
