"""Assigning records to training, validation and test, so that no duplicate straddles them."""

from pathlib import Path
from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from sabatier.data.records import PARTS, Records
from sabatier.data.survey import surveyed
from sabatier.errors import SabatierError
from sabatier.hashing import mix
from sabatier.options import Options
from sabatier.progress import say

UNUSED = "unused"
PART_SPELLINGS = {"training": "train", "val": "valid", "validation": "valid", "testing": "test"}
SAME_STRUCTURE = ("graph_hash", "geometry_hash")
SMALLEST_STRATUM = 10  # units; smaller sets are divided together


class SplitSettings(Options):
    method: Literal["random", "composition", "group", "size", "kfold", "files"] = "random"
    seed: int = Field(0, ge=0, lt=2**31)
    valid: float = Field(0.1, gt=0, lt=1)
    test: float = Field(0.1, ge=0, lt=1)
    folds: int = Field(5, ge=2)  # kfold
    fold: int = Field(0, ge=0)  # kfold: the one that is the test part
    test_from: int | None = Field(None, ge=1)  # size: host atoms; by default the largest hosts
    # files: one table with the columns id and part, or for each part a list of ids
    files: Path | dict[Literal["train", "valid", "test"], Path] | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.valid + (1 / self.folds if self.method == "kfold" else self.test) >= 1:
            raise ValueError("valid and test leave nothing to train on")
        if self.fold >= self.folds:
            raise ValueError(f"fold counts from 0 to {self.folds - 1}")
        if (self.method == "files") != (self.files is not None):
            raise ValueError("the method 'files' and the key 'files' go together")
        return self


def assign_parts(records: Records, settings: SplitSettings) -> np.ndarray:
    """'train', 'valid' or 'test' for each record; 'unused' for one that given files leave out.

    A part that the source fixes always holds. Rows with no adsorption energy are never scored, so
    they train. No label's value is read, and the order of the rows does not matter.
    """
    table = surveyed(records).table
    scored = table["e_ads"].notna().to_numpy()
    fixed = table["part"].to_numpy(object)
    if settings.files is not None:
        listed = _listed_parts(table["id"], settings.files)
        parts = np.where(listed != "", listed, np.where(scored, UNUSED, "train"))
        return np.where(fixed != "", fixed, parts).astype(str)

    unit = split_units(table, settings.method)
    # A free row follows a fixed duplicate of it, into the most protected part.
    rank = pd.Series(pd.Index(PARTS).get_indexer(fixed))
    twin = rank.groupby(unit).transform("max").to_numpy()
    parts = np.where(fixed != "", fixed, np.array([*PARTS, ""], dtype=object)[twin])
    free = (parts == "") & pd.Series(scored).groupby(unit).transform("any").to_numpy()
    if free.any():
        parts[free] = _divide(table[free].assign(unit=unit[free], scored=scored[free]), settings)
    parts[parts == ""] = "train"
    return parts.astype(str)


def check_split(records: Records, parts: np.ndarray) -> None:
    """Stop on a duplicate that lies in two parts, or on a test-only row that is not in the test."""
    table = surveyed(records).table.assign(given=np.asarray(parts))
    used = table[table["given"].isin(PARTS)]
    if len(moved := used[(used["part"] == "test") & (used["given"] != "test")]):
        raise SabatierError(
            f"leakage: {len(moved)} test-only rows, such as {moved['id'].iloc[0]}, "
            "are outside the test part"
        )
    for key in SAME_STRUCTURE:
        leaking = used[used.groupby(key)["given"].transform("nunique") > 1]
        if len(leaking):
            pair = leaking[leaking[key] == leaking[key].iloc[0]].drop_duplicates("given")
            first, second = (f"{row.id} ({row.given})" for row in pair.head(2).itertuples())
            raise SabatierError(
                f"leakage: {leaking[key].nunique()} structures lie in more than one part, such as "
                f"{first} and {second}, whose graphs are equal; put each such pair in one part"
            )


def part_names(records: Records, parts: np.ndarray) -> np.ndarray:
    """`parts`, with test rows that must be scored apart renamed to 'test_SET' or 'test_SOURCE'."""
    table = surveyed(records).table
    names, test = np.array(parts, dtype=object), np.asarray(parts) == "test"
    only_test = (table["part"] == "test").groupby([table["source"], table["set"]]).transform("all")
    scored = test & table["e_ads"].notna().to_numpy()
    usual = scored & ~only_test.to_numpy()
    if table.loc[usual, "source"].nunique() > 1:
        names[usual] = "test_" + table.loc[usual, "source"]
    names[scored & ~usual] = "test_" + table.loc[scored & ~usual, "set"]
    return names.astype(str)


def split_units(table: pd.DataFrame, method: str) -> np.ndarray:
    """A number that rows share if they must stay together."""
    keys = [table[key] for key in SAME_STRUCTURE]
    if method == "composition":
        keys.append(table["composition_hash"].where(table["e_ads"].notna(), table["graph_hash"]))
    if method == "group":
        keys.append(
            (table["source"] + "/" + table["group"]).where(table["group"] != "", table["id"])
        )
    rows = np.arange(len(table))
    firsts = [pd.Series(rows).groupby(key.to_numpy()).transform("min") for key in keys]
    ends = np.tile(rows, len(keys)), np.concatenate(firsts)
    links = coo_array((np.ones(len(ends[0])), ends), (len(rows), len(rows)))
    return connected_components(links, directed=False)[1]


def _divide(rows: pd.DataFrame, settings: SplitSettings) -> np.ndarray:
    """The part of each free row. Each set is divided in the asked shares, a unit at a time."""
    draw = mix(rows["graph_hash"].to_numpy().view(np.uint64) + mix(np.array([settings.seed])))
    units = (
        rows.assign(draw=draw, stratum=rows["source"] + "/" + rows["set"])
        .sort_values(["draw", "stratum"])
        .groupby("unit", sort=False)
        .agg(
            weight=("scored", "sum"),
            stratum=("stratum", "first"),
            size=("host_atoms", "max"),
            draw=("draw", "first"),
        )
    )
    if len(units) < 2:
        what = {"composition": "composition", "group": "group"}.get(settings.method, "structure")
        raise SabatierError(f"the data hold one distinct {what}, which cannot be split")
    small = units.groupby("stratum")["weight"].transform("size") < SMALLEST_STRATUM
    units["stratum"] = units["stratum"].mask(small, "")
    weight = units.groupby("stratum")["weight"]
    place = (weight.cumsum() - units["weight"] / 2) / weight.transform("sum")
    if settings.method == "size":
        test = _largest(units["size"], settings.test_from)
    elif settings.method == "kfold":
        test = (place * settings.folds).astype(int) == settings.fold
    else:
        test = place < settings.test
        if settings.test and not test.any() and len(units) > 2:
            test = pd.Series(units.index == place.idxmin(), units.index)
    # Drawn afresh, so that the folds do not share one validation part.
    rest = units[~test].assign(draw=lambda u: mix(u["draw"].to_numpy() + np.uint64(settings.fold)))
    rest = rest.sort_values("draw")
    whole = rest["weight"] if settings.method == "size" else units["weight"]
    total = whole.groupby(units["stratum"]).transform("sum")[rest.index]
    place = (rest.groupby("stratum")["weight"].cumsum() - rest["weight"] / 2) / total
    part = pd.Series("train", units.index).mask(test, "test")
    if len(rest) > 1:
        part[rest.index[(place < settings.valid) | (rest.index == place.idxmin())]] = "valid"
    return part[rows["unit"]].to_numpy(object)


def _largest(sizes: pd.Series, smallest: int | None) -> pd.Series:
    test = sizes >= (smallest or sizes.max())
    if test.all() or not test.any():
        raise SabatierError(
            f"a split by size needs hosts on both sides of {smallest or sizes.max()} atoms; "
            f"they have {sizes.min()} to {sizes.max()}"
        )
    return test


def _listed_parts(ids: pd.Series, files: Path | dict) -> np.ndarray:
    from sabatier.data.tables import find_column, read_table

    if isinstance(files, dict):
        columns = {part: read_table(file, header=False).iloc[:, 0] for part, file in files.items()}
        listed = pd.concat(
            pd.DataFrame({"id": names[names.str.lower() != "id"], "part": part})
            for part, names in columns.items()
        )
    else:
        cells = read_table(files)
        listed = pd.DataFrame({key: find_column(cells, key, str(files)) for key in ("id", "part")})
    listed = (
        listed[listed["id"] != ""]
        .assign(part=listed["part"].str.lower().replace(PART_SPELLINGS))
        .drop_duplicates()
    )
    if unknown := set(listed["part"]) - {*PARTS, UNUSED}:
        raise SabatierError(f"{files}: a part is train, valid or test, not {min(unknown)!r}")
    if len(twice := listed[listed["id"].duplicated()]):
        raise SabatierError(f"leakage: the split files put {twice['id'].iloc[0]} in two parts")
    if not listed["id"].isin(ids).any():
        raise SabatierError(f"the split files name no record; an id looks like {ids.iloc[0]!r}")
    if len(strangers := listed.loc[~listed["id"].isin(ids), "id"]):
        say(f"{len(strangers):,} ids of the split, such as {strangers.iloc[0]!r}, name no record")
    return listed.set_index("id")["part"].reindex(ids).fillna("").to_numpy(object)
