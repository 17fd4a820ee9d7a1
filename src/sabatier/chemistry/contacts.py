"""Bonds between one host and many placements of an adsorbate, without copying the host."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from ase.data import covalent_radii
from pandas.util import hash_array
from scipy.spatial import KDTree

from sabatier.chemistry.bonds import (
    ATOM_REACH,
    MOLECULE_REACH,
    OVERLAP_SHARE,
    BondRule,
    nearest_contacts,
)
from sabatier.chemistry.neighbours import IMAGE_CODE
from sabatier.chemistry.structures import Structures
from sabatier.ragged import ranges


@dataclass(frozen=True)
class Contacts:
    """The host–adsorbate bonds that `find_bonds` gives each placed structure."""

    placed: np.ndarray  # index among the atoms of all placements, sorted
    host: np.ndarray
    image: np.ndarray  # as in `Pairs`, up to one shift for each placed atom
    sound: np.ndarray  # [placements] False where the adsorbate overlaps the host or is unbound

    def patterns(self, size: int) -> np.ndarray:
        """A hash for each placement, equal where the same atoms bond to the same host atoms."""
        if size == 1:  # each lies on a site of its own
            return np.arange(len(self.sound))
        ends = hash_array(1 + self.host * size + self.placed % size)  # the hash of 0 is 0
        bonds = hash_array(ends + self.image.view(np.uint64))
        sums = np.zeros(len(self.sound), np.uint64)
        np.add.at(sums, self.placed // size, bonds)
        return sums

    def take(self, rows: np.ndarray, size: int) -> Contacts:
        """The contacts of these placements, of an adsorbate with `size` atoms."""
        starts, stops = (np.searchsorted(self.placed, size * ends) for ends in (rows, rows + 1))
        kept = ranges(starts, stops - starts)
        placed = np.repeat(np.arange(len(rows)), stops - starts) * size + self.placed[kept] % size
        return Contacts(placed, self.host[kept], self.image[kept], self.sound[rows])


def find_contacts(
    host: Structures, numbers: np.ndarray, positions: np.ndarray, rule: BondRule
) -> Contacts:
    """`positions` is [placements, atoms, 3], for an adsorbate of one piece."""
    count, size = positions.shape[:2]
    radius = covalent_radii[numbers]
    bond_reach = radius.max() + covalent_radii[host.numbers].max() + rule.tolerance + 1e-6
    loose_reach = MOLECULE_REACH if size > 1 else ATOM_REACH
    points, images, origin, code = _with_images(
        positions.reshape(-1, 3), host, max(bond_reach, loose_reach)
    )
    host_radius = covalent_radii[host.numbers[origin]]
    tree = KDTree(images, balanced_tree=False, compact_nodes=False)

    def pairs(atoms: np.ndarray, reach: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        near = KDTree(points[atoms], balanced_tree=False, compact_nodes=False)
        found = near.sparse_distance_matrix(tree, reach, output_type="ndarray")
        placed, touched = atoms[found["i"]], found["j"]
        return placed, touched, found["v"] - radius[placed % size] - host_radius[touched]

    placed, touched, gap = pairs(np.arange(count * size), bond_reach)
    overlaps = gap < (OVERLAP_SHARE - 1) * (radius[placed % size] + host_radius[touched])
    sound = np.bincount(placed[overlaps] // size, minlength=count) == 0
    placed, touched = placed[gap <= rule.tolerance], touched[gap <= rule.tolerance]
    loose = np.bincount(placed // size, minlength=count) == 0
    if loose.any():
        more, under, gap = pairs(np.flatnonzero(np.repeat(loose, size)), loose_reach)
        nearest = nearest_contacts(more // size, gap)
        placed, touched = np.append(placed, more[nearest]), np.append(touched, under[nearest])
    sound &= np.bincount(placed // size, minlength=count) > 0
    order = np.argsort(placed, kind="stable")
    return Contacts(placed[order], origin[touched[order]], code[touched[order]], sound)


def _with_images(points: np.ndarray, host: Structures, reach: float) -> tuple[np.ndarray, ...]:
    """The points wrapped into the cell; then position, atom and shift of the images in reach."""
    cell = host.cells[0][host.pbc[0]]
    if not len(cell):
        return points, host.positions, np.arange(len(host.numbers)), np.zeros_like(host.numbers)
    reciprocal = np.linalg.pinv(cell)
    margin = reach * np.linalg.norm(reciprocal, axis=0)
    shifts = np.array(list(product(*(range(-n, n + 1) for n in np.ceil(margin).astype(int)))))
    fractions = host.positions @ reciprocal
    shifted = shifts[:, None] - np.floor(fractions)
    shift, atom = np.nonzero((np.abs(fractions + shifted - 0.5) <= 0.5 + margin).all(axis=2))
    wrapped = points - np.floor(points @ reciprocal) @ cell
    steps = shifted[shift, atom].astype(np.int64)
    return wrapped, host.positions[atom] + steps @ cell, atom, steps @ IMAGE_CODE[host.pbc[0]]
