"""What a graph rule is, and how one is run over a set of structures."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from os import cpu_count
from typing import Any

import numpy as np

from sabatier.chemistry.bonds import BondRule, Bonds, find_bonds
from sabatier.chemistry.structures import Structures
from sabatier.errors import SabatierError
from sabatier.graphs.packed import Graphs
from sabatier.graphs.traits import traits

ATOMS_PER_CHUNK = 20_000  # keeps the pair arrays in cache and memory bounded


@dataclass(frozen=True)
class GraphRule:
    """Turns sound, bonded structures into one graph each. `settings` holds the `graph.*` keys."""

    name: str
    build: Callable[[Structures, Bonds, Any], Graphs]
    settings: type[BondRule] = BondRule

    def apply(self, structures: Structures, bonds: Bonds, settings: BondRule) -> Graphs:
        graphs = self.build(structures, bonds, settings)
        return replace(graphs, graphs=traits(structures, bonds) | graphs.graphs)


def chunks(sizes: np.ndarray, limit: int) -> list[np.ndarray]:
    """Consecutive rows in groups of about `limit` total size."""
    group = (np.cumsum(sizes) - sizes) // limit
    return np.split(np.arange(len(sizes)), np.flatnonzero(np.diff(group)) + 1)


def build_graphs(structures: Structures, rule: GraphRule, settings: BondRule) -> Graphs:
    """Graphs of structures that have passed the gate. An unusable one is an error here."""

    def build(rows: np.ndarray) -> Graphs:
        chunk = structures.take(rows)
        bonds = find_bonds(chunk, settings)
        for faulty in np.flatnonzero(bonds.problem != "")[:1]:
            raise SabatierError(f"structure {rows[faulty]} has no graph: {bonds.problem[faulty]}")
        return rule.apply(chunk, bonds, settings)

    # The neighbour search and NumPy release the interpreter lock, so threads use all cores.
    with ThreadPoolExecutor(cpu_count()) as pool:
        return Graphs.concatenate(pool.map(build, chunks(structures.sizes, ATOMS_PER_CHUNK)))
