"""Adsorbates by name, the atoms through which they bind, and their poses above a site."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from ase import Atoms
from ase.data import atomic_numbers, chemical_symbols, covalent_radii
from scipy.sparse.csgraph import breadth_first_order, connected_components, minimum_spanning_tree

from sabatier.chemistry.bonds import OVERLAP_SHARE, BondRule
from sabatier.chemistry.elements import element_property
from sabatier.chemistry.vectors import cross, unit
from sabatier.errors import SabatierError

MOST_ATOMS = 100
BEND = np.radians(60)  # O and S bind through a lone pair, so what they carry may lean over

ALIASES = {
    "CHO": "HCO", "CH2O": "H2CO", "CH2OH": "H2COH", "OCH3": "CH3O",
    "C2H5OH": "CH3CH2OH", "H2S": "SH2", "water": "H2O", "ammonia": "NH3", "methane": "CH4",
    "methanol": "CH3OH", "ethanol": "CH3CH2OH", "ethylene": "C2H4", "acetone": "CH3COCH3",
    "benzene": "C6H6", "pyridine": "C5H5N", "furan": "C4H4O", "thiophene": "C4H4S",
}  # fmt: skip
# Intermediates beyond ASE's collection: a parent, and the atoms to take from it.
FRAGMENTS = {
    "OOH": ("H2O2", [2]),
    "COOH": ("HCOOH", [4]),
    "HCOO": ("HCOOH", [3]),
    "COH": ("CH3OH", [2, 4, 5]),
    "NNH": ("N2H4", [2, 3, 4]),
    "CH3": ("CH4", [4]),  # pyramidal, as on a surface
    "CH2": ("CH4", [3, 4]),
}


class Pose(NamedTuple):
    atom: int  # the binding atom
    name: str
    positions: np.ndarray  # from the binding atom, with z away from the surface


@dataclass(frozen=True)
class Molecule:
    """One rigid adsorbate. A lone atom is one too."""

    name: str
    numbers: np.ndarray
    positions: np.ndarray

    @cached_property
    def distances(self) -> np.ndarray:
        return np.linalg.norm(self.positions[:, None] - self.positions, axis=-1)

    @cached_property
    def radii(self) -> np.ndarray:
        return covalent_radii[self.numbers]

    @cached_property
    def bonded(self) -> np.ndarray:
        gaps = self.distances - np.add.outer(self.radii, self.radii)
        return BondRule().is_covalent(self.distances, gaps) & ~np.eye(len(gaps), dtype=bool)

    @cached_property
    def free_valence(self) -> np.ndarray:
        """How many more neighbours each atom could have."""
        group = element_property("group")[self.numbers]
        valence = np.where(self.numbers == 1, 1, np.minimum(18 - group, 4))
        return np.maximum(valence - self.bonded.sum(axis=1), 0)

    @cached_property
    def is_reactive(self) -> np.ndarray:
        """The atoms that can bond to a surface: a radical's centre, else π bonds and lone pairs."""
        most = self.free_valence.max()
        if most > 1 or (most and self.numbers.sum() % 2):
            return self.free_valence == most
        return (self.free_valence > 0) | (element_property("group")[self.numbers] > 14)

    def binding_atoms(self, chosen: int | str | None = None) -> list[int]:
        """One of each set of equivalent atoms. `chosen` is an element or an index."""
        symbols = np.array(chemical_symbols)[self.numbers]
        if chosen is not None:
            wanted = str(chosen).strip()
            able = (symbols == wanted) | (np.arange(len(symbols)).astype(str) == wanted)
            if not able.any():
                listed = ", ".join(f"{index} ({symbol})" for index, symbol in enumerate(symbols))
                raise SabatierError(f"{self.name} has no atom {wanted!r}; its atoms are {listed}")
        else:
            able = self.is_reactive if self.is_reactive.any() else self.radii == self.radii.max()
        views = np.sort(self.distances + 100 * self.numbers, axis=1)[able]
        same = np.abs(views[:, None] - views).max(axis=2) < 0.02
        return np.flatnonzero(able)[~np.tril(same, -1).any(axis=1)].tolist()

    def poses(self, chosen: int | str | None = None) -> list[Pose]:
        """Standing on each binding atom and, where more could touch the surface, lying flat."""
        poses = []
        lies = self.is_reactive.sum() > 1 or np.count_nonzero(self.numbers > 1) > 2
        for atom in self.binding_atoms(chosen):
            arms = self.positions - self.positions[atom]
            if len(arms) == 1:
                return [Pose(atom, "", arms)]
            longest, _, thinnest = np.linalg.svd(arms - arms.mean(axis=0))[2]
            thinnest = -thinnest if arms.sum(axis=0) @ thinnest < -1e-6 else thinnest
            outward = unit(arms[self.bonded[atom]]).sum(axis=0)
            stands = np.linalg.norm(outward) > 0.3  # not at the middle of a line or a plane
            if stands:
                up = unit(outward)
                if element_property("group")[self.numbers[atom]] == 16:
                    lean = _across(up, [-arms.sum(axis=0), thinnest, longest])
                    frame = _frame(np.cos(BEND) * up - np.sin(BEND) * lean, [longest, thinnest])
                    poses.append(Pose(atom, "tilted", arms @ frame.T))
                poses.append(Pose(atom, "standing", arms @ _frame(up, [longest, thinnest]).T))
            if lies or not stands:
                poses.append(Pose(atom, "flat", arms @ _frame(thinnest, [longest]).T))
        return poses


def _across(axis: np.ndarray, hints: list[np.ndarray]) -> np.ndarray:
    """At right angles to `axis`, toward the first of `hints` that does not lie along it."""
    rests = (hint - (hint @ axis) * axis for hint in hints)
    return unit(next(rest for rest in rests if np.linalg.norm(rest) > 0.1))


def _frame(up: np.ndarray, hints: list[np.ndarray]) -> np.ndarray:
    forward = _across(up, hints)
    return np.array([forward, cross(up, forward), up])


def as_molecule(adsorbate: str | Atoms) -> Molecule:
    """An element, a name such as OH, *OOH or benzene, or the user's own geometry."""
    if isinstance(adsorbate, str):
        return _named(adsorbate.strip().strip("*"))
    if not isinstance(adsorbate, Atoms):
        raise SabatierError("the adsorbate must be a name such as 'H' or 'CO', or ASE Atoms")
    if not 1 <= len(adsorbate) <= MOST_ATOMS:
        raise SabatierError(
            f"the adsorbate has {len(adsorbate):,} atoms; it may have 1 to {MOST_ATOMS}"
        )
    if not np.isfinite(adsorbate.positions).all():
        raise SabatierError("a coordinate of the adsorbate is not a finite number")
    name = adsorbate.get_chemical_formula()
    molecule = Molecule(name, adsorbate.numbers.copy(), _in_one_image(adsorbate))
    shares = molecule.distances / np.add.outer(molecule.radii, molecule.radii)
    if (shares[molecule.bonded] < OVERLAP_SHARE).any():
        raise SabatierError(f"atoms of the adsorbate {name} overlap. Are its coordinates in Å?")
    if connected_components(molecule.bonded)[0] > 1:
        raise SabatierError(f"the adsorbate {name} is not one bonded molecule")
    return molecule


def _in_one_image(atoms: Atoms) -> np.ndarray:
    """Positions with each bond unbroken, for a molecule that lies across its box's edge."""
    vectors = atoms.get_all_distances(mic=atoms.pbc.any() and atoms.cell.rank == 3, vector=True)
    tree = minimum_spanning_tree(np.linalg.norm(vectors, axis=-1) + 1)
    order, parent = breadth_first_order(tree, 0, directed=False)
    positions = np.zeros((len(atoms), 3))
    for atom in order[1:]:
        positions[atom] = positions[parent[atom]] + vectors[parent[atom], atom]
    return positions


@cache
def _named(name: str) -> Molecule:
    if atomic_numbers.get(name):
        return Molecule(name, np.array([atomic_numbers[name]]), np.zeros((1, 3)))
    known = _collection()
    by_formula = [key for key, atoms in known.items() if atoms.get_chemical_formula() == name]
    key = ALIASES.get(name) or ALIASES.get(name.lower()) or name
    if key not in known and len(by_formula) == 1:
        key = by_formula[0]
    if key not in known:
        alike = by_formula or [k for k in [*known, "H"] if k.lower() == name.lower()]
        hint = f"do you mean {' or '.join(alike)}? Otherwise " if alike else ""
        raise SabatierError(
            f"there is no adsorbate {name[:50]!r}; {hint}give an element, a molecule such as "
            "OH, OOH, CO or CH3OH, or a structure of your own"
        )
    return Molecule(name, known[key].numbers, known[key].positions)


@cache
def _collection() -> dict[str, Atoms]:
    from ase.collections import g2

    known = {name: g2[name] for name in g2.names}
    for name, (parent, removed) in FRAGMENTS.items():
        known[name] = known[parent].copy()
        del known[name][removed]
    return known
