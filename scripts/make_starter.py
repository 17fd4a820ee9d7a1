"""Write data/starter.xyz: H on alloy clusters and slabs, and bulk cells, with ASE's EMT.

EMT is a toy potential for H. The set exists so that the pipeline runs with no network.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from ase import Atoms
from ase.build import bulk, fcc100, fcc111
from ase.calculators.emt import EMT
from ase.cluster import Icosahedron, Octahedron
from ase.constraints import FixAtoms
from ase.optimize import BFGS

from sabatier.chemistry.adsorbates import mark_adsorbates
from sabatier.data.survey import survey
from sabatier.files import replacing

SEED = 0
LATTICE = {"Ni": 3.49, "Cu": 3.59, "Pd": 3.88, "Pt": 3.92, "Ag": 4.06, "Au": 4.06}  # Å, in EMT
HOSTS, SITES_PER_HOST, BULK_CELLS = 80, 8, 200
SHAPES = [
    ("cluster", lambda a: Icosahedron("Pt", 2, latticeconstant=a)),
    ("cluster", lambda a: Octahedron("Pt", 3, latticeconstant=a)),
    ("cluster", lambda a: Octahedron("Pt", 4, cutoff=1, latticeconstant=a)),
    ("cluster", lambda a: Octahedron("Pt", 4, latticeconstant=a)),
    ("slab", lambda a: fcc111("Pt", (3, 3, 3), a=a, vacuum=7)),
    ("slab", lambda a: fcc100("Pt", (3, 3, 3), a=a, vacuum=7)),
]


def alloy(build, rng: np.random.Generator) -> Atoms:
    """A random alloy of two or three metals, at the lattice constant of Vegard's law."""
    metals = rng.choice(list(LATTICE), rng.integers(2, 4), replace=False)
    symbols = rng.choice(metals, len(build(4.0)), p=rng.dirichlet(np.full(len(metals), 3)))
    built = build(np.mean([LATTICE[symbol] for symbol in symbols]))
    return Atoms(list(symbols), built.positions, cell=built.cell, pbc=built.pbc)


def relax(atoms: Atoms) -> float:
    """The energy once relaxed, or NaN if the forces do not settle."""
    atoms.calc = EMT()
    settled = BFGS(atoms, logfile=None).run(fmax=0.05, steps=60)
    return atoms.get_potential_energy() if settled else np.nan


def starts(host: Atoms, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Points 1.6 Å from the host, reached by dropping H on it from random directions."""
    centre = host.positions.mean(axis=0)
    for _ in range(SITES_PER_HOST):
        direction = np.array([0, 0, 1.0]) if host.pbc.any() else rng.normal(size=3)
        aside = rng.uniform(-0.25, 0.25, 2) @ host.cell[:2]
        path = (
            centre + aside + np.outer(np.arange(9, 0, -0.05), direction / np.linalg.norm(direction))
        )
        clearance = np.linalg.norm(path[:, None] - host.positions, axis=2).min(axis=1)
        yield path[np.argmax(clearance < 1.6)]


def adsorptions(rng: np.random.Generator) -> Iterator[Atoms]:
    """H relaxed on a relaxed host that is then held still."""
    half_h2 = relax(Atoms("H2", [[0, 0, 0], [0, 0, 0.75]])) / 2
    for index in range(HOSTS):
        shape, build = SHAPES[index % len(SHAPES)]
        host = alloy(build, rng)
        clean = relax(host)
        for point in starts(host, rng):
            atoms = host + Atoms("H", [point])
            atoms.set_constraint(FixAtoms(range(len(host))))
            energy = relax(atoms)
            atoms.info = {"shape": shape, "energy": energy, "e_ads": energy - clean - half_h2}
            if np.isfinite(atoms.info["e_ads"]):
                yield atoms


def crystals(rng: np.random.Generator) -> Iterator[Atoms]:
    for _ in range(BULK_CELLS):
        atoms = alloy(lambda a: bulk("Pt", a=a, cubic=True).repeat((2, 1, 1)), rng)
        atoms.info = {"shape": "bulk", "energy": relax(atoms)}
        yield atoms


def as_text(atoms: Atoms, name: str) -> str:
    """Extended XYZ with four decimals, at half the size of ASE's."""
    keys = {k: v if isinstance(v, str) else f"{v:.5f}" for k, v in atoms.info.items()}
    if atoms.pbc.any():
        keys["Lattice"] = '"' + " ".join(f"{x:.4f}" for x in atoms.cell.ravel()) + '"'
    keys["pbc"] = '"' + " ".join("FT"[int(periodic)] for periodic in atoms.pbc) + '"'
    comment = " ".join(f"{key}={value}" for key, value in keys.items())
    lines = [f"{a.symbol} {a.x:.4f} {a.y:.4f} {a.z:.4f}\n" for a in atoms]
    return f"{len(atoms)}\nid={name} functional=EMT {comment}\n{''.join(lines)}"


def main() -> None:
    rng = np.random.default_rng(SEED)
    frames = [*adsorptions(rng), *crystals(rng)]
    table = survey(mark_adsorbates(frames)[0])
    kept = np.flatnonzero((table["problem"] == "") & ~table["graph_hash"].duplicated())
    with replacing(Path(__file__).parents[1] / "data" / "starter.xyz") as scratch:
        scratch.write_text("".join(as_text(frames[k], f"emt-{n}") for n, k in enumerate(kept)))
    print(f"Wrote {len(kept)} of {len(frames)} structures")


if __name__ == "__main__":
    main()
