"""Particle shapes and slabs from ASE, as lattices that `alloys` fills with elements."""

import re
from collections.abc import Callable
from functools import cache

import ase.build
import numpy as np
from ase import Atoms
from ase.cluster import Decahedron, Icosahedron, Octahedron, wulff_construction
from ase.data import atomic_numbers, reference_states

from sabatier.chemistry.alloys import ATOM_VOLUME, Lattice
from sabatier.chemistry.vacuum import MOST_ATOMS
from sabatier.errors import SabatierError

FEWEST_ATOMS = 6
SLAB_VACUUM = 8.0  # Å on each side
FCC = (4 * ATOM_VOLUME) ** (1 / 3)
CONSTANTS = {"fcc": FCC, "bcc": FCC / 2 ** (1 / 3), "hcp": FCC / 2**0.5}
FACET_ENERGIES = {(1, 1, 1): 1.0, (1, 0, 0): 1.15, (1, 1, 0): 1.22}  # from counting broken bonds


def _truncated_octahedron(step: int) -> Atoms:
    """38, 79, 116, 140, 201 atoms and so on: the regular ones and those nearest to them."""
    turn, rest = divmod(step - 1, 4)
    return Octahedron("X", 3 * turn + 4 + min(rest, 2), turn + 1 + (rest == 2), FCC)


def _marks_decahedron(step: int) -> Atoms:
    """29, 49, 75, 101, 146 atoms and so on."""
    turn, rest = divmod(step + 4, 3)
    return Decahedron("X", turn, turn + rest - 1, (turn + 5) // 6, FCC)


# Each family grows with its step, from 1.
FAMILIES: dict[str, Callable[[int], Atoms]] = {
    "octahedron": lambda step: Octahedron("X", step + 1, 0, FCC),
    "truncated-octahedron": _truncated_octahedron,
    "cuboctahedron": lambda step: Octahedron("X", 2 * step + 1, step, FCC),
    "icosahedron": lambda step: Icosahedron("X", step + 1, FCC),
    "decahedron": _marks_decahedron,
}
PARTICLES = (*FAMILIES, "wulff")


@cache
def particle(shape: str, atoms: int) -> Lattice:
    """The fcc-packed particle of this shape whose size is nearest to `atoms`."""
    if shape not in PARTICLES:
        raise SabatierError(f"there is no shape {shape!r}; choose {', '.join(PARTICLES)} or slab")
    if not FEWEST_ATOMS <= atoms <= MOST_ATOMS:
        raise SabatierError(f"a particle has {FEWEST_ATOMS} to {MOST_ATOMS:,} atoms, not {atoms:,}")
    if shape == "wulff":
        facets, energies = list(FACET_ENERGIES), list(FACET_ENERGIES.values())
        built = wulff_construction("X", facets, energies, max(atoms, 13), "fcc", "closest", FCC)
    else:
        make, step = cache(FAMILIES[shape]), 1
        while len(make(step)) < atoms:
            step = max(step + 1, int(step * np.cbrt(atoms / len(make(step)))))
        while step > 1 and len(make(step - 1)) >= atoms:
            step -= 1
        near = make(max(step - 1, 1)), make(step)
        built = min(near, key=lambda one: (len(one) > MOST_ATOMS, abs(len(one) - atoms)))
    centred = Atoms(built.numbers, built.positions - built.positions.mean(axis=0))
    return Lattice(centred, is_concentric=shape == "icosahedron")


def slab(facet: str, size: tuple[int, int, int], element: str) -> Lattice:
    """A facet such as 111 or bcc110. Without a prefix, the crystal is that of `element`."""
    parts = re.fullmatch(r"(fcc|bcc|hcp)?\(?(\d{3}|0001|10m10)\)?", facet.strip().lower())
    if not parts or not parts[2].strip("0"):
        raise SabatierError(f"{facet!r} is no facet such as 111, fcc211, bcc110 or hcp0001")
    usual = (reference_states[atomic_numbers[element]] or {}).get("symmetry")
    is_cubic = len(parts[2]) == 3
    crystal = parts[1] or ("hcp" if not is_cubic else "bcc" if usual == "bcc" else "fcc")
    if is_cubic == (crystal == "hcp"):
        raise SabatierError("hcp has the facets 0001 and 10m10, and fcc and bcc have three indices")
    named = getattr(ase.build, crystal + parts[2], None)
    if min(size) < 1 or np.prod(size, dtype=float) * (1 if named else 4) > MOST_ATOMS:
        raise SabatierError(f"a slab has a size of 1,1,1 or more, and up to {MOST_ATOMS:,} atoms")
    if named:
        ideal = {"c": CONSTANTS["hcp"] * (8 / 3) ** 0.5} if crystal == "hcp" else {}
        try:
            built = named("X", size, a=CONSTANTS[crystal], **ideal)
        except (NotImplementedError, ValueError) as error:
            raise SabatierError(f"{crystal}{parts[2]} cannot have this size: {error}") from None
    else:
        cube = ase.build.bulk("X", crystal, CONSTANTS[crystal], cubic=True)
        built = ase.build.surface(cube, [int(k) for k in parts[2]], size[2]) * (*size[:2], 1)
    built.center(SLAB_VACUUM, axis=2)
    return Lattice(Atoms(built.numbers, built.positions, cell=built.cell, pbc=True))
