"""Many atomic structures, packed in flat arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np
from ase import Atoms
from ase.data import chemical_symbols
from ase.formula import Formula

from sabatier.ragged import gather, offsets_of, owners

MASK_KEY = "adsorbate"


@dataclass(frozen=True)
class Structures:
    """Structure `k` owns atoms `offsets[k]:offsets[k + 1]`. Lengths are in Å."""

    numbers: np.ndarray  # [atoms]
    positions: np.ndarray  # [atoms, 3]
    adsorbate: np.ndarray  # [atoms] bool
    offsets: np.ndarray  # [structures + 1]
    cells: np.ndarray  # [structures, 3, 3]
    pbc: np.ndarray  # [structures, 3] bool

    @classmethod
    def from_atoms(cls, frames: Sequence[Atoms]) -> Self:
        """Pack ASE structures. One with no `adsorbate` array has no atom marked."""
        cells = np.array([frame.cell.array for frame in frames]).reshape(-1, 3, 3)
        pbc = np.array([frame.pbc for frame in frames], dtype=bool).reshape(-1, 3)
        masks = [frame.arrays.get(MASK_KEY, np.zeros(len(frame), bool)) for frame in frames]
        return cls(
            numbers=np.concatenate([np.empty(0, np.int64), *(f.numbers for f in frames)]),
            positions=np.concatenate([np.empty((0, 3)), *(f.positions for f in frames)]),
            adsorbate=np.concatenate([np.empty(0, bool), *masks]).astype(bool),
            offsets=offsets_of(np.array([len(frame) for frame in frames], dtype=np.int64)),
            cells=cells,
            pbc=pbc & cells.any(axis=2),
        )

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        names = [field.name for field in fields(cls) if field.name != "offsets"]
        joined = {name: np.concatenate([getattr(part, name) for part in parts]) for name in names}
        return cls(offsets=offsets_of(np.concatenate([part.sizes for part in parts])), **joined)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.diff(self.offsets)

    @cached_property
    def owner(self) -> np.ndarray:
        """The structure of each atom."""
        return owners(self.offsets)

    def arrays(self) -> dict[str, np.ndarray]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def count(self, atoms: np.ndarray) -> np.ndarray:
        """How many of the chosen atoms (a mask or indices) each structure has."""
        return np.bincount(self.owner[atoms], minlength=len(self))

    def take(self, rows: np.ndarray) -> Self:
        """The structures at these indices."""
        atoms, offsets = gather(self.offsets, rows)
        return type(self)(
            self.numbers[atoms],
            self.positions[atoms],
            self.adsorbate[atoms],
            offsets,
            self.cells[rows],
            self.pbc[rows],
        )

    def keep_atoms(self, mask: np.ndarray) -> Self:
        """The same structures with only the chosen atoms, such as `~adsorbate` for the hosts."""
        return type(self)(
            self.numbers[mask],
            self.positions[mask],
            self.adsorbate[mask],
            offsets_of(self.count(mask)),
            self.cells,
            self.pbc,
        )

    def to_atoms(self, row: int) -> Atoms:
        atoms = slice(self.offsets[row], self.offsets[row + 1])
        frame = Atoms(
            self.numbers[atoms], self.positions[atoms], cell=self.cells[row], pbc=self.pbc[row]
        )
        frame.new_array(MASK_KEY, self.adsorbate[atoms])
        return frame

    def composition(self, atoms: np.ndarray) -> np.ndarray:
        """Counts of the chosen atoms, as [structures, atomic number]."""
        width = len(chemical_symbols)
        cell = self.owner[atoms] * width + self.numbers[atoms]
        return np.bincount(cell, minlength=len(self) * width).reshape(len(self), width)


def formulas(composition: np.ndarray) -> np.ndarray:
    """The Hill formula of each row of counts by atomic number; '' for an empty row."""
    present = np.flatnonzero(composition.any(axis=0))
    rows = list(map(tuple, composition[:, present].tolist()))
    symbols = [chemical_symbols[number] for number in present]
    names = {
        row: Formula.from_dict({s: n for s, n in zip(symbols, row, strict=True) if n}).format(
            "hill"
        )
        for row in set(rows)
    }
    return np.array([names[row] for row in rows], dtype=object)
