"""The graph of GAME-Net and GAME-Net-Ox: the adsorbate, and shells of host atoms around it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from ase.data import atomic_numbers, covalent_radii
from pydantic import Field
from scipy.sparse import csr_array

from sabatier.chemistry.bonds import BondRule, Bonds
from sabatier.chemistry.structures import Structures
from sabatier.graphs.packed import Graphs
from sabatier.graphs.rule import GraphRule
from sabatier.graphs.voronoi import Surroundings
from sabatier.ragged import offsets_of, owners

# Cordero's radii. ASE has the low-spin ones for these three; the authors use the high-spin ones.
RADII = covalent_radii.copy()
RADII[[atomic_numbers[symbol] for symbol in ("Mn", "Fe", "Co")]] = 1.61, 1.52, 1.50
COORDINATION_TOLERANCE = 0.5  # Å
SCALE_STEP = 0.2


class GameRule(BondRule):
    """An edge joins Voronoi neighbours no farther apart than their radii and `edge_tolerance`."""

    edge_tolerance: float = Field(0.3, ge=0, le=COORDINATION_TOLERANCE)
    contact_scale: float = Field(1.25, ge=1, le=3)  # on a host atom's radius, toward the adsorbate
    order: int = Field(3, ge=1, le=10)  # shells of host atoms; the first touches the adsorbate
    coordination: bool = True  # if not, the host feature is 1 on every host atom


@dataclass(frozen=True)
class Edges:
    """Finds the pairs that are edges."""

    around: Surroundings
    rule: GameRule

    @cached_property
    def radius(self) -> np.ndarray:
        return RADII[self.around.structures.numbers]

    def gap(self, chosen: np.ndarray) -> np.ndarray:
        pairs = self.around.pairs
        radii = self.radius[pairs.centre[chosen]] + self.radius[pairs.neighbour[chosen]]
        return pairs.distance[chosen] - radii

    def within_adsorbate(self) -> np.ndarray:
        marked = self.around.structures.adsorbate
        near = self.around.around(np.flatnonzero(marked))
        near = near[marked[self.around.pairs.neighbour[near]]]
        return self.around.with_facet(near[self.gap(near) <= self.rule.edge_tolerance])

    def contacts(self, fragment: np.ndarray) -> np.ndarray:
        """From the adsorbate to the host. A loose fragment's scale grows until it touches."""
        pairs = self.around.pairs
        waiting, _ = self.around.hosts_around(np.flatnonzero(fragment >= 0))
        spare = self.gap(waiting) - self.rule.edge_tolerance
        needed = 1 + spare / self.radius[pairs.neighbour[waiting]]
        found, scale = [waiting[:0]], self.rule.contact_scale
        while len(waiting):
            found.append(self.around.with_facet(waiting[needed <= scale]))
            attached = np.isin(fragment[pairs.centre[waiting]], fragment[pairs.centre[found[-1]]])
            left = ~attached & (needed > scale)
            waiting, needed, scale = waiting[left], needed[left], scale + SCALE_STEP
        return np.concatenate(found)

    def coordinating(self, atoms: np.ndarray) -> np.ndarray:
        """From these host atoms to the host atoms that count toward their coordination."""
        near, _ = self.around.hosts_around(atoms)
        return self.around.with_facet(near[self.gap(near) <= COORDINATION_TOLERANCE])


def build(structures: Structures, bonds: Bonds, rule: GameRule) -> Graphs:
    around = Surroundings.of(structures)
    edges, centre, neighbour = Edges(around, rule), around.pairs.centre, around.pairs.neighbour
    contacts = edges.contacts(bonds.fragment)
    kept, coordination = structures.adsorbate.copy(), np.zeros(len(structures.numbers))
    found = [edges.within_adsorbate(), contacts]
    for _ in range(rule.order):
        shell = np.unique(neighbour[found[-1]])
        shell = shell[~kept[shell]]
        kept[shell] = True
        near = edges.coordinating(shell)
        coordination += np.bincount(centre[near], minlength=len(kept))
        found.append(near[edges.gap(near) <= rule.edge_tolerance])

    pairs = np.concatenate(found)
    first = np.append(centre[pairs], neighbour[contacts])
    second = np.append(neighbour[pairs], centre[contacts])
    links = csr_array((np.ones(len(first), np.int64), (first, second)), (len(kept), len(kept)))
    # The induced subgraph, of the edges that the cells of both their ends agree on.
    links = links.minimum(links.T)[kept][:, kept]
    host_feature = coordination if rule.coordination else ~structures.adsorbate
    nodes = {
        "number": structures.numbers[kept],
        "adsorbate": structures.adsorbate[kept],
        "host_feature": host_feature[kept].astype(np.float32),
    }
    ends = {
        "centre": np.repeat(owners(links.indptr), links.data),
        "neighbour": np.repeat(links.indices.astype(np.int64), links.data),
    }
    _, first_atoms = np.unique(bonds.fragment, return_index=True)
    fragments = structures.count(first_atoms[structures.adsorbate[first_atoms]])
    flags = {"dissociated": fragments > bonds.copies}
    return Graphs.pack(nodes, ends, flags, offsets_of(structures.count(kept)))


GAME_GRAPH = GraphRule("game", build, GameRule)
