"""Graphs whose edges carry their vectors: by a cutoff, or by the modified Voronoi tessellation."""

import numpy as np
from ase.data import covalent_radii
from pydantic import Field

from sabatier.chemistry.bonds import BondKind, BondRule, Bonds
from sabatier.chemistry.structures import Structures
from sabatier.graphs.lei_shells import ShellRule, shell_pairs
from sabatier.graphs.packed import Graphs
from sabatier.graphs.rule import GraphRule
from sabatier.graphs.voronoi import Surroundings
from sabatier.ragged import offsets_of

TIE = 1e-4  # Å; atoms as near as the last one taken are taken too, so atom order cannot matter


class CutoffRule(BondRule):
    cutoff: float = Field(5.0, ge=2, le=12)  # Å
    neighbours: int | None = Field(None, ge=1)  # keep only so many of the nearest
    radius: float | None = Field(None, ge=2, le=12)  # keep only atoms this near the adsorbate


def by_cutoff(structures: Structures, bonds: Bonds, rule: CutoffRule) -> Graphs:
    around = Surroundings.of(structures, max(rule.cutoff, rule.radius or 0))
    pairs, kept = around.pairs, np.ones(len(structures.numbers), bool)
    if rule.radius:
        kept = _site(structures, bonds)
        near = around.around(np.flatnonzero(structures.adsorbate))
        kept[pairs.neighbour[near[pairs.distance[near] <= rule.radius]]] = True
    chosen = around.around(np.flatnonzero(kept))
    chosen = chosen[pairs.distance[chosen] < rule.cutoff]
    if rule.neighbours:
        centre, distance = pairs.centre[chosen], pairs.distance[chosen]
        starts = offsets_of(np.bincount(centre, minlength=len(kept)))
        last = np.minimum(starts[centre] + rule.neighbours, starts[centre + 1]) - 1
        ranked = centre * 2 * rule.cutoff + distance
        chosen = chosen[ranked <= np.sort(ranked)[last] + TIE]
    chosen = chosen[kept[pairs.neighbour[chosen]]]
    return _pack(around, bonds, kept, chosen, chosen[:0])


def by_voronoi(structures: Structures, bonds: Bonds, rule: ShellRule) -> Graphs:
    """The adsorbate and its three shells, joined where they share a facet."""
    around, marked = Surroundings.of(structures, rule.reach), structures.adsorbate
    pairs, radius = around.pairs, covalent_radii[structures.numbers]
    outward = np.concatenate(shell_pairs(around, bonds, rule))
    near = around.around(np.flatnonzero(marked))
    gap = pairs.distance[near] - radius[pairs.centre[near]] - radius[pairs.neighbour[near]]
    covalent = near[marked[pairs.neighbour[near]] & (gap <= rule.covalent_tolerance)]
    kept = marked.copy()
    kept[pairs.neighbour[outward]] = True
    # No cell leads back to the adsorbate, and those of the outermost atoms were never computed.
    has_cell = np.bincount(pairs.centre[outward], minlength=len(kept)) > 0
    back = outward[marked[pairs.centre[outward]] | ~has_cell[pairs.neighbour[outward]]]
    return _pack(around, bonds, kept, np.append(covalent, outward), back)


def _site(structures: Structures, bonds: Bonds) -> np.ndarray:
    """The adsorbate and the host atoms that it touches."""
    site = structures.adsorbate.copy()
    site[bonds.centre[bonds.kind == BondKind.CHEMISORPTION]] = True
    return site


def _pack(
    around: Surroundings, bonds: Bonds, kept: np.ndarray, forward: np.ndarray, backward: np.ndarray
) -> Graphs:
    structures, pairs, place = around.structures, around.pairs, np.cumsum(kept) - 1
    edges = {
        "centre": place[np.append(pairs.centre[forward], pairs.neighbour[backward])],
        "neighbour": place[np.append(pairs.neighbour[forward], pairs.centre[backward])],
        "vector": np.vstack([pairs.vector[forward], -pairs.vector[backward]]).astype(np.float32),
    }
    order = np.argsort(edges["centre"], kind="stable")
    nodes = {
        "number": structures.numbers[kept],
        "adsorbate": structures.adsorbate[kept],
        "site": _site(structures, bonds)[kept],
    }
    edges = {name: values[order] for name, values in edges.items()}
    return Graphs.pack(nodes, edges, {}, offsets_of(structures.count(kept)))


CUTOFF_GRAPH = GraphRule("cutoff", by_cutoff, CutoffRule)
VORONOI_GRAPH = GraphRule("voronoi", by_voronoi, ShellRule)
