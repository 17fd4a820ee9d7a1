"""Labelled structures: what the readers make, and what the gate, splits and training read."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from sabatier.chemistry.structures import Structures
from sabatier.errors import SabatierError
from sabatier.files import (
    check_format,
    filling,
    read_arrays,
    read_json,
    sha256,
    write_arrays,
    write_json,
)
from sabatier.ragged import gather

FORMAT_VERSION = 1
PARTS = ("train", "valid", "test")

# Every table has these columns, with these defaults. A reader may add others.
COLUMNS: dict[str, str | float] = {
    "id": "",  # unique and stable
    "source": "",  # the card's name
    "functional": "",  # such as PBE, RPBE or EMT
    "reference": "",  # the gas reference of e_ads, in words, such as '1/2 H2'
    "label_kind": "energy",  # or 'free_energy'
    "host": "",  # Hill formula of the atoms that are not adsorbate
    "adsorbate": "",  # Hill formula of one adsorbate; '' for a bulk crystal or a clean host
    "group": "",  # rows that belong together in a grouped split, such as those of one slab
    "part": "",  # 'train', 'valid' or 'test' where the source fixes it
    "e_ads": np.nan,  # eV per adsorbate
    "e_total": np.nan,  # eV per atom
}


@dataclass(frozen=True)
class Records:
    """Row `k` of `table` labels structure `k`. A missing label is NaN."""

    table: pd.DataFrame
    structures: Structures
    d_band: np.ndarray  # [atoms] d-band centre in eV from the Fermi level

    @classmethod
    def create(
        cls, table: pd.DataFrame, structures: Structures, d_band: np.ndarray | None = None
    ) -> Self:
        """Records from a table that may lack some of `COLUMNS`."""
        missing = {name: value for name, value in COLUMNS.items() if name not in table}
        if d_band is None:
            d_band = np.full(len(structures.numbers), np.nan)
        return cls(table.assign(**missing).reset_index(drop=True), structures, d_band)

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        return cls(
            pd.concat([part.table for part in parts], ignore_index=True),
            Structures.concatenate([part.structures for part in parts]),
            np.concatenate([part.d_band for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.table)

    def take(self, rows: np.ndarray) -> Self:
        """The records at these indices."""
        atoms, _ = gather(self.structures.offsets, rows)
        table = self.table.iloc[rows].reset_index(drop=True)
        return type(self)(table, self.structures.take(rows), self.d_band[atoms])

    def save(self, folder: Path) -> None:
        with filling(folder) as scratch:
            self.table.to_parquet(scratch / "table.parquet", index=False)
            arrays = {**self.structures.arrays(), "d_band": self.d_band}
            write_arrays(scratch / "structures.safetensors", arrays)
            manifest = {"format_version": FORMAT_VERSION, "sha256": _content_hash(scratch)}
            write_json(scratch / "records.json", manifest)

    @classmethod
    def load(cls, folder: Path) -> Self:
        manifest = read_json(folder / "records.json")
        check_format(manifest.get("format_version"), FORMAT_VERSION, folder)
        if manifest["sha256"] != _content_hash(folder):
            raise SabatierError(f"{folder} is damaged (its checksum does not match); make it again")
        arrays = read_arrays(folder / "structures.safetensors")
        d_band = arrays.pop("d_band")
        return cls(pd.read_parquet(folder / "table.parquet"), Structures(**arrays), d_band)


def _content_hash(folder: Path) -> str:
    return sha256(folder / "table.parquet", folder / "structures.safetensors")
