"""Bonds between one host and many placements of an adsorbate, without copying the host."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from ase.data import covalent_radii
from scipy.spatial import KDTree

from sabatier.chemistry.bonds import (
    ATOM_REACH,
    MOLECULE_REACH,
    OVERLAP_SHARE,
    BondRule,
    nearest_contacts,
)
from sabatier.chemistry.structures import Structures


@dataclass(frozen=True)
class Contacts:
    """The host–adsorbate bonds that `find_bonds` gives each placed structure."""

    placed: np.ndarray  # index among the atoms of all placements, sorted
    host: np.ndarray
    sound: np.ndarray  # [placements] False where the adsorbate overlaps the host or is unbound


def find_contacts(
    host: Structures, numbers: np.ndarray, positions: np.ndarray, rule: BondRule
) -> Contacts:
    """`positions` is [placements, atoms, 3], for an adsorbate of one piece."""
    count, size = positions.shape[:2]
    radius = covalent_radii[numbers]
    host_radius = covalent_radii[host.numbers]
    bond_reach = radius.max() + host_radius.max() + rule.tolerance + 1e-6
    loose_reach = MOLECULE_REACH if size > 1 else ATOM_REACH
    points, images, origin = _with_images(
        positions.reshape(-1, 3), host, max(bond_reach, loose_reach)
    )
    tree = KDTree(images, balanced_tree=False, compact_nodes=False)

    def pairs(atoms: np.ndarray, reach: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        near = KDTree(points[atoms], balanced_tree=False, compact_nodes=False)
        found = near.sparse_distance_matrix(tree, reach, output_type="ndarray")
        placed, touched = atoms[found["i"]], origin[found["j"]]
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
    return Contacts(placed[order], touched[order], sound)


def _with_images(
    points: np.ndarray, host: Structures, reach: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The points wrapped into the cell, the host images within reach of it, and their atoms."""
    cell = host.cells[0][host.pbc[0]]
    if not len(cell):
        return points, host.positions, np.arange(len(host.numbers))
    reciprocal = np.linalg.pinv(cell)
    margin = reach * np.linalg.norm(reciprocal, axis=0)
    shifts = np.array(list(product(*(range(-n, n + 1) for n in np.ceil(margin).astype(int)))))
    fractions = host.positions @ reciprocal
    shifted = shifts[:, None] - np.floor(fractions)
    shift, atom = np.nonzero((np.abs(fractions + shifted - 0.5) <= 0.5 + margin).all(axis=2))
    wrapped = points - np.floor(points @ reciprocal) @ cell
    return wrapped, host.positions[atom] + shifted[shift, atom] @ cell, atom
