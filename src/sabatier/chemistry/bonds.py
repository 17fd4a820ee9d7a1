"""Which atoms are bonded, by what kind of bond, and what makes a structure unusable."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from ase.data import chemical_symbols, covalent_radii
from pydantic import Field
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from sabatier.chemistry.neighbours import neighbour_pairs
from sabatier.chemistry.structures import Structures
from sabatier.options import Options
from sabatier.ragged import gather

MOLECULE_REACH = 5.0  # Å from the host, beyond which a molecule is unbound
ATOM_REACH = 3.0  # the same for a lone atom, which has no physisorbed state worth a label
ATTACHMENT_WINDOW = 0.3  # a physisorbed molecule touches the atoms this close to its nearest one
OVERLAP_SHARE = 0.5  # of the summed covalent radii
SMALLEST_CELL_HEIGHT = 0.5  # Å; a flatter cell would have a vast number of images in reach


class BondKind(IntEnum):
    METALLIC = 0  # host to host
    CHEMISORPTION = 1  # host to adsorbate
    COVALENT = 2
    NONBONDED = 3  # adsorbate atoms that are close but not covalently bonded


class BondRule(Options):
    """Atoms are bonded up to the sum of their covalent radii plus `tolerance`."""

    tolerance: float = Field(0.6, ge=0, le=2)
    covalent_tolerance: float = Field(0.3, ge=0, le=2)
    covalent_length: float | None = Field(None, gt=0)  # a fixed cut, in place of the line above

    def is_covalent(self, distance: np.ndarray, gap: np.ndarray) -> np.ndarray:
        """For adsorbate atoms whose distance exceeds their summed radii by `gap`."""
        if self.covalent_length is None:
            return gap <= min(self.covalent_tolerance, self.tolerance)
        return (distance < self.covalent_length) & (gap <= self.tolerance)


@dataclass(frozen=True)
class Bonds:
    """Both directions of each bond, sorted by `centre`. Each periodic image is its own bond."""

    centre: np.ndarray  # index among all packed atoms
    neighbour: np.ndarray
    kind: np.ndarray
    image: np.ndarray  # as in `Pairs`
    fragment: np.ndarray  # [atoms] the covalently joined piece of an adsorbate; -1 for the host
    copies: np.ndarray  # [structures] how many times the adsorbate is there; 0 with none
    problem: np.ndarray  # [structures] why the structure is unusable, or ''


def find_bonds(structures: Structures, rule: BondRule | None = None) -> Bonds:
    """Bond every structure. A faulty one is named in `problem`, and stops no other."""
    rule = rule or BondRule()
    problem = geometry_problems(structures)
    radius = covalent_radii[structures.numbers]
    cutoff = np.zeros(len(structures))
    np.maximum.at(cutoff, structures.owner, 2 * radius + rule.tolerance + 1e-6)
    usable = np.flatnonzero(problem == "")
    centre, neighbour, distance, image = _pairs_of(structures, usable, cutoff)
    radii = radius[centre] + radius[neighbour]
    for pair in np.flatnonzero(distance < OVERLAP_SHARE * radii)[::-1]:
        first, second = (_atom_name(structures, ends[pair]) for ends in (centre, neighbour))
        problem[structures.owner[centre[pair]]] = (
            f"overlapping atoms: {first} and {second} are {distance[pair]:.2f} Å apart"
        )

    gap = distance - radii
    bonded = gap <= rule.tolerance
    if not bonded.all():
        centre, neighbour, distance, image, gap = (
            column[bonded] for column in (centre, neighbour, distance, image, gap)
        )
    marked = structures.adsorbate.view(np.int8)
    kind = marked[centre] + marked[neighbour]
    within = np.flatnonzero(kind == BondKind.COVALENT)
    kind[within[~rule.is_covalent(distance[within], gap[within])]] = BondKind.NONBONDED
    covalent = within[kind[within] == BondKind.COVALENT]
    fragment = _fragments(structures, centre[covalent], neighbour[covalent])

    touching = fragment[centre[kind == BondKind.CHEMISORPTION]]
    loose = structures.adsorbate & ~np.isin(fragment, touching) & (problem == "")[structures.owner]
    if loose.any():
        atom, host, shift = _attach(structures, fragment, loose, problem)
        contact = np.full(2 * len(atom), BondKind.CHEMISORPTION, np.int8)
        columns = (
            [centre, atom, host],
            [neighbour, host, atom],
            [image, shift, -shift],
            [kind, contact],
        )
        order = np.argsort(np.concatenate(columns[0]), kind="stable")
        centre, neighbour, image, kind = (np.concatenate(column)[order] for column in columns)
    return Bonds(centre, neighbour, kind, image, fragment, _copies(structures, fragment), problem)


def geometry_problems(structures: Structures) -> np.ndarray:
    """Faults that must be ruled out before any neighbour search."""
    problem = np.full(len(structures), "", dtype=object)
    cells = np.nan_to_num(structures.cells, posinf=0, neginf=0) * structures.pbc[:, :, None]
    metric = cells @ cells.transpose(0, 2, 1) + np.eye(3) * ~structures.pbc[:, :, None]
    inverse = np.linalg.inv(metric + 1e-6 * np.eye(3))
    heights = np.abs(np.diagonal(inverse, axis1=1, axis2=2)) ** -0.5
    problem[(heights < SMALLEST_CELL_HEIGHT).any(axis=1)] = "the periodic cell is flat"
    finite = (np.abs(structures.positions) < 1e6).all(axis=1)
    broken = (structures.count(~finite) > 0) | ~np.isfinite(structures.cells).all(axis=(1, 2))
    problem[broken] = "a coordinate is not a finite number"
    problem[structures.count(~structures.adsorbate) == 0] = "there are no host atoms"
    return problem


def nearest_contacts(fragment: np.ndarray, gap: np.ndarray) -> np.ndarray:
    """Which candidate pairs attach a physisorbed fragment: those near its smallest gap."""
    smallest = np.full(fragment.max(initial=-1) + 1, np.inf)
    np.minimum.at(smallest, fragment, gap)
    return gap <= smallest[fragment] + ATTACHMENT_WINDOW


def _pairs_of(
    structures: Structures, rows: np.ndarray, cutoff: np.ndarray
) -> tuple[np.ndarray, ...]:
    if len(rows) == len(structures):
        pairs = neighbour_pairs(structures, cutoff)
        return pairs.centre, pairs.neighbour, pairs.distance, pairs.image
    atoms, _ = gather(structures.offsets, rows)
    pairs = neighbour_pairs(structures.take(rows), cutoff[rows])
    return atoms[pairs.centre], atoms[pairs.neighbour], pairs.distance, pairs.image


def _atom_name(structures: Structures, atom: int) -> str:
    index = atom - structures.offsets[structures.owner[atom]]
    return f"{chemical_symbols[structures.numbers[atom]]} (atom {index})"


def _fragments(structures: Structures, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    fragment = np.where(structures.adsorbate, np.cumsum(structures.adsorbate) - 1, -1)
    if len(first):
        size = int(structures.adsorbate.sum())
        links = coo_array((np.ones(len(first)), (fragment[first], fragment[second])), (size, size))
        fragment[structures.adsorbate] = connected_components(links, directed=False)[1]
    return fragment


def _attach(
    structures: Structures, fragment: np.ndarray, loose: np.ndarray, problem: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Contacts of the fragments that have no bond to the host; names the unbound in `problem`."""
    rows = np.unique(structures.owner[loose])
    cutoff = np.full(len(structures), MOLECULE_REACH)
    atom, host, distance, image = _pairs_of(structures, rows, cutoff)
    size = np.bincount(fragment[structures.adsorbate])
    reach = np.where(size[fragment] > 1, MOLECULE_REACH, ATOM_REACH)
    near = loose[atom] & ~structures.adsorbate[host] & (distance <= reach[atom])
    atom, host, distance, image = atom[near], host[near], distance[near], image[near]
    for unbound in np.flatnonzero(loose & ~np.isin(fragment, fragment[atom]))[::-1]:
        problem[structures.owner[unbound]] = (
            f"unbound adsorbate: {_atom_name(structures, unbound)} is more than "
            f"{reach[unbound]:g} Å from the host"
        )
    gap = distance - covalent_radii[structures.numbers[[atom, host]]].sum(axis=0)
    nearest = nearest_contacts(fragment[atom], gap)
    return atom[nearest], host[nearest], image[nearest]


def _copies(structures: Structures, fragment: np.ndarray) -> np.ndarray:
    """The greatest common divisor of how often each sort of fragment occurs."""
    atoms = np.flatnonzero(structures.adsorbate)
    # Fragments of one formula share this sum; square roots keep other formulas from sharing it.
    weights = np.round(np.sqrt(structures.numbers[atoms] + np.pi) * 1e9)
    sort = np.unique(np.bincount(fragment[atoms], weights), return_inverse=True)[1]
    owner = np.zeros(len(sort), np.int64)
    owner[fragment[atoms]] = structures.owner[atoms]
    keys, counts = np.unique(owner * len(sort) + sort, return_counts=True)
    copies = np.zeros(len(structures), np.int64)
    np.gcd.at(copies, keys // max(len(sort), 1), counts)
    return copies
