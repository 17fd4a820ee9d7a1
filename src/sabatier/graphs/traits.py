"""Facts about each structure that every model needs, whatever its graph: they decide the
energy reference and whether a structure lies inside the trained domain."""

import numpy as np

from sabatier.chemistry.bonds import BondKind, Bonds
from sabatier.chemistry.structures import Structures
from sabatier.graphs.packed import Arrays

VACUUM = 5.0  # Å of empty space that separates a host from its periodic image
HIGHEST_COORDINATION = 62  # coordination numbers are kept as the bits of one integer


def traits(structures: Structures, bonds: Bonds) -> Arrays:
    marked = structures.adsorbate
    contact = bonds.centre[(bonds.kind == BondKind.CHEMISORPTION) & ~marked[bonds.centre]]
    coordination = np.bincount(bonds.centre[bonds.kind == BondKind.METALLIC], minlength=len(marked))
    copies = np.maximum(bonds.copies, 1)
    return {
        **host_traits(structures.keep_atoms(~marked)),
        "adsorbate_counts": (structures.composition(marked) // copies[:, None]).astype(np.int32),
        "copies": bonds.copies,
        "site_coordinations": coordination_bits(
            coordination[contact], structures.owner[contact], len(structures)
        ),
    }


def host_traits(hosts: Structures) -> Arrays:
    counts = hosts.composition(~hosts.adsorbate).astype(np.int32)
    return {"host_counts": counts, "is_particle": is_particle(hosts)}


def coordination_bits(coordination: np.ndarray, owner: np.ndarray, size: int) -> np.ndarray:
    """For each owner, the set of its coordination numbers as bits."""
    bits = np.zeros(size, np.int64)
    np.bitwise_or.at(bits, owner, 1 << np.minimum(coordination, HIGHEST_COORDINATION))
    return bits


def is_particle(hosts: Structures) -> np.ndarray:
    """Whether vacuum surrounds each host on all sides, in a periodic box or not."""
    reciprocal = np.linalg.pinv(hosts.cells * hosts.pbc[:, :, None])
    fractions = np.einsum("ai,aij->ja", hosts.positions, reciprocal[hosts.owner]) % 1 % 1
    ordered = np.sort(fractions + 2 * hosts.owner, axis=1)
    first, last = hosts.offsets[:-1], hosts.offsets[1:] - 1
    gaps = np.diff(ordered, axis=1, append=0)
    gaps[:, last] = ordered[:, first] + 1 - ordered[:, last]
    widest = np.maximum.reduceat(gaps, first, axis=1).T
    return (widest > VACUUM * np.linalg.norm(reciprocal, axis=1)).all(axis=1)
