"""Small adsorbed structures with invented labels, for tests of mechanics, not of accuracy."""

import numpy as np
import pandas as pd
from ase import Atoms
from ase.build import add_adsorbate, bulk, fcc111, molecule
from ase.cluster import Octahedron

from sabatier.chemistry.structures import Structures, formulas
from sabatier.data.records import Records
from sabatier.training.settings import resolve_settings
from sabatier.training.train import train

METALS = {"Pt": -0.5, "Pd": -0.3, "Au": 0.3}
HEIGHTS = {"ontop": 1.55, "bridge": 1.1, "fcc": 0.9, "hcp": 0.9}


def marked(atoms):
    atoms.arrays["adsorbate"] = atoms.numbers < 10
    atoms.info.clear()
    return atoms


def alloy(atoms, seed):
    atoms.symbols = np.random.default_rng(seed).choice(list(METALS), len(atoms))
    atoms.rattle(0.02, seed=seed)
    return atoms


def slab(seed=0, site="fcc", adsorbate="H", size=(3, 3, 3), height=None):
    atoms = alloy(fcc111("Pt", size, a=3.95, vacuum=9.0), seed)
    if adsorbate == "CO":
        add_adsorbate(atoms, molecule("CO"), height or HEIGHTS[site] + 0.35, site, mol_index=1)
    else:
        add_adsorbate(atoms, adsorbate, height or HEIGHTS[site], site)
    return marked(atoms)


def cluster(seed=0, length=3):
    """An octahedron with H on a vertex."""
    atoms = alloy(Atoms(Octahedron("Pt", length, latticeconstant=3.95)), seed)
    vertex = atoms.positions[atoms.positions[:, 2].argmax()]
    return marked(atoms + Atoms("H", [vertex + np.array([0, 0, 1.55])]))


def crystal(seed=0):
    return marked(alloy(bulk("Pt", a=3.95, cubic=True), seed))


def structures(count):
    sites = list(HEIGHTS)
    return [
        cluster(k) if k % 5 == 4 else slab(k, sites[k % 4], "CO" if k % 3 == 2 else "H")
        for k in range(count)
    ]


def invented_energy(atoms):
    nearest = np.argsort(atoms.get_distances(-1, range(len(atoms)), mic=True))
    host = [METALS[s] for s in atoms.symbols[nearest] if s in METALS]
    return np.mean(host[:3]) - 0.4 * ("C" in atoms.symbols)


def records(count=20, crystals=0, source="sample", functional="EMT"):
    adsorbed = structures(count)
    frames = adsorbed + [crystal(k) for k in range(crystals)]
    packed = Structures.from_atoms(frames)
    adsorbates = formulas(packed.composition(packed.adsorbate))
    table = pd.DataFrame(
        {
            "id": [f"{source}-{k}" for k in range(len(frames))],
            "source": source,
            "functional": functional,
            "host": formulas(packed.composition(~packed.adsorbate)),
            "adsorbate": adsorbates,
            "reference": np.where(adsorbates == "H", "1/2 H2", adsorbates),
            "e_ads": [invented_energy(atoms) for atoms in adsorbed] + [np.nan] * crystals,
            "e_total": [-5 + 0.1 * len(set(atoms.numbers)) for atoms in frames],
        }
    )
    d_band = np.where(packed.owner >= count, -packed.numbers / 30, np.nan)
    return Records.create(table, packed, d_band)


def parts(records, valid=4):
    return np.where(np.arange(len(records)) < valid, "valid", "train")


# The published depths and cutoffs would take minutes. A bootstrapped forest cannot overfit, since
# each tree misses a third of the rows.
SMALL = {
    "lei-forest": {"model": {"bootstrap": False}},
    **{
        name: {"model": {"preset": "light"}, "graph": {"radius": 3.5}}
        for name in ("cgcnn", "schnet", "dimenet++", "alignn", "allegro")
    },
}


def small_settings(name, *layers):
    small = {"model": {"name": name, "width": 16}, "train": {"epochs": 3}}
    return resolve_settings(SMALL.get(name, {}), small, *layers)


def small_bundle(name, *layers):
    data = records()
    return train(data, parts(data), small_settings(name, *layers)).bundle
