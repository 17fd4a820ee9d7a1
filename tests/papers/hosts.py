"""Structures for the tests of the papers' graphs, and SciPy's tessellation to check them by."""

from itertools import product

import numpy as np
from ase import Atoms
from ase.build import mx2, surface
from ase.spacegroup import crystal
from hypothesis import strategies as st
from scipy.spatial import Voronoi

from sabatier.chemistry.structures import Structures
from sabatier.graphs.rule import build_graphs
from tests import samples


def with_adsorbate(host, symbols, positions):
    atoms = host + Atoms(symbols, positions)
    atoms.arrays["adsorbate"] = np.arange(len(atoms)) >= len(host)
    return atoms


def rutile(symbols="O", offsets=((0, 0, 1.8),), seed=0):
    """RuO2(110), with an adsorbate over a metal atom of the top layer."""
    basis, cell = [(0, 0, 0), (0.305, 0.305, 0)], [4.5, 4.5, 3.1, 90, 90, 90]
    host = surface(crystal(["Ru", "O"], basis, spacegroup=136, cellpar=cell), (1, 1, 0), 3, 8.0) * (
        1,
        2,
        1,
    )
    host = Atoms(host.numbers, host.positions, cell=host.cell, pbc=host.pbc)
    metal = np.flatnonzero(host.symbols == "Ru")
    host = host[host.positions[:, 2] < host.positions[metal, 2].max() + 0.1]
    top = host.positions[host.symbols == "Ru"]
    host.rattle(0.03, seed=seed)
    return with_adsorbate(host, symbols, top[top[:, 2].argmax()] + np.array(offsets))


def sheet(formula="MoS2", size=(3, 3, 1)):
    """H on a chalcogen atom of a monolayer."""
    host = mx2(formula, size=size, vacuum=8.0)
    return with_adsorbate(host, "H", [host.positions[host.positions[:, 2].argmax()] + [0, 0, 1.36]])


@st.composite
def adsorbed(draw):
    seed = draw(st.integers(0, 10_000))
    kind = draw(st.sampled_from(["slab", "slab", "cluster", "oxide"]))
    if kind == "slab":
        site, size = draw(st.sampled_from(list(samples.HEIGHTS))), draw(st.integers(1, 3))
        atoms = samples.slab(seed, site, draw(st.sampled_from(["H", "CO"])), (size, size, 3))
    else:
        atoms = (
            samples.cluster(seed) if kind == "cluster" else rutile("OH", [(0, 0, 2), (0, 0.9, 2.4)])
        )
    atoms.rattle(draw(st.sampled_from([0.01, 0.06])), seed=seed + 1)
    return atoms


def graph_of(rule, atoms, **settings):
    return build_graphs(Structures.from_atoms([atoms]), rule, rule.settings(**settings))


def tiled(atoms, cells=1):
    """Positions of the home cell and then of its images, with the atom that each one is."""
    steps = [range(-cells, cells + 1) if periodic else [0] for periodic in atoms.pbc]
    shifts = np.array(sorted(product(*steps), key=np.linalg.norm)) @ atoms.cell
    return (shifts[:, None] + atoms.positions).reshape(-1, 3), np.tile(
        range(len(atoms)), len(shifts)
    )


def facets(points):
    """For each point, its Voronoi neighbours, each with whether their facet is bounded."""
    found, tessellation = [{} for _ in points], Voronoi(points)
    for (first, second), corners in tessellation.ridge_dict.items():
        found[first][second] = found[second][first] = -1 not in corners
    return found
