"""Where a host's vacuum is: a periodic box may hold a particle, a wire or a slab."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from ase import Atoms
from ase.cell import Cell

from sabatier.chemistry.bonds import geometry_problems
from sabatier.chemistry.structures import Structures
from sabatier.errors import SabatierError

THINNEST_VACUUM = 5.0  # Å; the layers of any crystal, graphite included, are closer
DFT_VACUUM, ENOUGH_VACUUM = 12.0, 8.0  # Å between images in a structure written for DFT
MOST_ATOMS = 200_000


@dataclass(frozen=True)
class Host:
    """A clean host in one piece, periodic only along the axes where it touches its images."""

    numbers: np.ndarray
    positions: np.ndarray
    cell: np.ndarray
    periodic: np.ndarray

    @classmethod
    def from_atoms(cls, atoms: Atoms) -> Self:
        """Atoms keep their order, and move only by lattice vectors."""
        if len(atoms) > MOST_ATOMS:
            raise SabatierError(f"the host has {len(atoms):,} atoms; the limit is {MOST_ATOMS:,}")
        packed = Structures.from_atoms([atoms])
        if problem := geometry_problems(packed)[0]:
            raise SabatierError(problem)
        positions, periodic = packed.positions, packed.pbc[0].copy()
        if periodic.any():
            lattice = packed.cells[0][periodic]
            inverse = np.linalg.pinv(lattice)
            fractions = positions @ inverse
            images = np.floor(fractions + 1e-7)
            ordered = np.sort(fractions - images, axis=0)
            gaps = np.diff(ordered, axis=0, append=ordered[:1] + 1)
            widest = gaps.max(axis=0)
            vacuum = widest / np.linalg.norm(inverse, axis=0) >= THINNEST_VACUUM
            middle = ordered[gaps.argmax(axis=0), np.arange(len(lattice))] + widest / 2
            pieces = np.floor(fractions - middle)
            positions = positions - np.where(vacuum, pieces - pieces[0], images) @ lattice
            periodic[periodic] = ~vacuum
        if periodic.all():
            raise SabatierError(
                "this is a bulk cell, which has no surface; give a particle or a slab "
                f"with at least {THINNEST_VACUUM:g} Å of vacuum"
            )
        return cls(packed.numbers, positions, packed.cells[0], periodic)

    @property
    def form(self) -> str:
        return ("particle", "wire", "slab")[int(self.periodic.sum())]

    @cached_property
    def lattice(self) -> np.ndarray:
        """The periodic cell vectors, and unit vectors at right angles to them for the rest."""
        return Cell(self.cell * self.periodic[:, None]).complete().array

    @cached_property
    def up(self) -> np.ndarray:
        """A slab's normal, toward the positive end of the nearest Cartesian axis."""
        normal = self.lattice[~self.periodic][0]
        return normal * np.sign(normal[np.abs(normal).argmax()])

    def packed(self) -> Structures:
        size = len(self.numbers)
        bounds, box = np.array([0, size]), (self.cell[None], self.periodic[None])
        return Structures(self.numbers, self.positions, np.zeros(size, bool), bounds, *box)

    def translations(self, reach: float) -> np.ndarray:
        """The lattice vectors that can bring an atom within `reach` of the cell, zero first."""
        repeats = np.ceil(reach * np.linalg.norm(np.linalg.inv(self.lattice), axis=0))
        steps = [np.r_[0 : n + 1, -n:0] for n in (repeats * self.periodic).astype(int)]
        return np.stack(np.meshgrid(*steps, indexing="ij"), axis=-1).reshape(-1, 3) @ self.lattice

    def dft_box(self, adsorbates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A periodic cell with vacuum around the host and these points, and the move into it.

        The host's own cell stays if it has room, so that earlier calculations remain comparable.
        """
        points = np.vstack([self.positions, adsorbates.reshape(-1, 3)])
        if np.linalg.det(self.cell) > 1e-6:
            inverse = np.linalg.inv(self.cell)
            gaps = (1 - np.ptp(points @ inverse, axis=0)) / np.linalg.norm(inverse, axis=0)
            if (gaps[~self.periodic] >= ENOUGH_VACUUM).all():
                return self.cell, np.zeros(3)
        open_axes = self.lattice[~self.periodic]
        if self.form == "slab":
            open_axes = open_axes * np.sign(np.linalg.det(self.lattice))
        heights = points @ open_axes.T
        cell = self.lattice.copy()
        cell[~self.periodic] = open_axes * (np.ptp(heights, axis=0) + DFT_VACUUM)[:, None]
        return cell, (DFT_VACUUM / 2 - heights.min(axis=0)) @ open_axes
