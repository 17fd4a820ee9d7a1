"""Adsorption energies from any ASE calculator, with no training."""

import time
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from pkgutil import resolve_name
from typing import Any

import numpy as np
from ase import Atoms
from ase.build import molecule
from ase.calculators.calculator import BaseCalculator
from ase.collections import g2
from ase.geometry import find_mic
from ase.optimize import LBFGS
from pydantic import Field
from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree

from sabatier.chemistry.structures import MASK_KEY
from sabatier.data.ingest.references import hill, reference_terms
from sabatier.data.records import Records
from sabatier.errors import SabatierError
from sabatier.options import Options

VACUUM = 8.0  # Å on each side; many potentials insist on a periodic box
FORCE = 0.05  # eV/Å at which a gas molecule counts as relaxed
GAS_STEPS = 30
LARGEST_LISTED = 3  # atoms; a larger molecule may have isomers, so its formula does not name it


class ZeroShot(Options):
    calculator: str = Field(pattern=r"^[\w.]+:[\w.]+$")  # such as chgnet.model:CHGNetCalculator
    options: dict[str, Any] = Field(default_factory=dict)  # its keyword arguments
    rows: int | None = Field(None, ge=1)  # a random sample of each set; by default all

    @property
    def module(self) -> str:
        return self.calculator.partition(":")[0].partition(".")[0]

    def is_installed(self) -> bool:
        return find_spec(self.module) is not None

    def create(self) -> BaseCalculator:
        try:
            return resolve_name(self.calculator)(**self.options)
        except (ImportError, AttributeError, TypeError) as error:
            raise SabatierError(f"the calculator {self.calculator}: {error}") from None

    def scores(self, records: Records) -> dict[str, float]:
        """`mae_shifted` is what remains once the median error is taken off."""
        calculator, start = self.create(), time.process_time()
        errors = adsorption_energies(calculator, records) - records.table["e_ads"].to_numpy()
        return {
            "mae": np.abs(errors).mean(),
            "mae_shifted": np.abs(errors - np.median(errors)).mean(),
            "predict_ms": 1000 * (time.process_time() - start) / len(records),
        }


def adsorption_energies(calculator: BaseCalculator, records: Records) -> np.ndarray:
    """E(adsorbed) − E(host) − E(reference) for each adsorbate, under each record's own reference.

    The first two are single points on the given coordinates. Gas molecules are relaxed.
    """

    def energy(atoms: Atoms, relax: bool = False) -> float:
        atoms = atoms.copy()
        if not atoms.pbc.all():
            atoms.center(VACUUM, axis=tuple(np.flatnonzero(~atoms.pbc)))
        atoms.pbc, atoms.calc = True, calculator
        if relax:
            LBFGS(atoms, logfile=None).run(FORCE, GAS_STEPS)
        return float(atoms.get_potential_energy())

    listed: Callable[[str], float] = cache(lambda gas: energy(_listed_gas(gas), relax=True))
    found = []
    for row, record in enumerate(records.table.itertuples()):
        atoms = records.structures.to_atoms(row)
        marked = atoms.arrays[MASK_KEY]
        copies = marked.sum() // len(Atoms(record.adsorbate))
        terms = reference_terms(record.adsorbate, [record.reference], [])
        if terms is None:
            raise SabatierError(f"{record.id}: a calculator needs a stated gas reference")
        if list(terms) == [record.adsorbate] and copies == 1 and marked.sum() > LARGEST_LISTED:
            reference = energy(_lifted(atoms[marked]), relax=True)
        else:
            reference = sum(float(amount) * listed(gas) for gas, amount in terms.items())
        found.append((energy(atoms) - energy(atoms[~marked])) / copies - reference)
    return np.array(found)


def _listed_gas(formula: str) -> Atoms:
    names = [name for name in g2.names if hill(g2[name].get_chemical_formula()) == formula]
    if len(names) != 1:
        raise SabatierError(f"ASE's molecules have no single geometry for the gas {formula}")
    return molecule(names[0])


def _lifted(adsorbate: Atoms) -> Atoms:
    """The molecule in one piece and with no cell, even where it lay across the cell's edge."""
    tree = minimum_spanning_tree(adsorbate.get_all_distances(mic=True))
    order, parents = breadth_first_order(tree, 0, directed=False)
    positions = adsorbate.positions.copy()
    for atom in order[1:]:
        parent = positions[parents[atom]]
        positions[atom] = (
            parent + find_mic(positions[atom] - parent, adsorbate.cell, adsorbate.pbc)[0]
        )
    return Atoms(adsorbate.numbers, positions)
