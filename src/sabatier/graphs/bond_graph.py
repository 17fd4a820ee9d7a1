"""The graph of Otsuka et al.: every atom, four bond kinds, and the orbital field."""

import numpy as np
from scipy.sparse import csr_array

from sabatier.chemistry.bonds import BondKind, BondRule, Bonds
from sabatier.chemistry.elements import orbital_vectors
from sabatier.chemistry.structures import Structures
from sabatier.graphs.packed import Graphs
from sabatier.graphs.rule import GraphRule
from sabatier.ragged import offsets_of

FARTHEST_HOP = 12  # atoms farther from the site all get this value; no network is deeper


def adjacency(centre: np.ndarray, neighbour: np.ndarray, size: int) -> csr_array:
    """The matrix that sums over neighbours, from edges sorted by centre."""
    starts = offsets_of(np.bincount(centre, minlength=size))
    return csr_array((np.ones(len(centre), np.float32), neighbour, starts), (size, size))


def hops_from(start: np.ndarray, links: csr_array, farthest: int = FARTHEST_HOP) -> np.ndarray:
    """Bonds between each atom and the nearest of the atoms masked by `start`."""
    hops = np.full(len(start), farthest, np.int8)
    front = start
    for hop in range(farthest):
        if not front.any():
            break
        hops[front] = hop
        front = (links @ front.astype(np.float32) > 0) & (hops == farthest)
    return hops


def build(structures: Structures, bonds: Bonds, _: BondRule) -> Graphs:
    size = len(structures.numbers)
    links = adjacency(bonds.centre, bonds.neighbour, size)
    contacts = np.bincount(bonds.centre[bonds.kind == BondKind.CHEMISORPTION], minlength=size)
    contacts[structures.adsorbate] = 0
    coordination = np.maximum(np.diff(links.indptr), 1).astype(np.float32)
    nodes = {
        "number": structures.numbers,
        "contacts": contacts.astype(np.float32),
        "hops": hops_from(contacts > 0, links),
        # The bracket of equation 6. Its outer product with the centre's vector is never stored.
        "orbital_field": links @ (orbital_vectors()[structures.numbers] / coordination[:, None]),
    }
    edges = {"centre": bonds.centre, "neighbour": bonds.neighbour, "kind": bonds.kind}
    return Graphs.pack(nodes, edges, {}, structures.offsets)


BOND_GRAPH = GraphRule("bonds", build)
