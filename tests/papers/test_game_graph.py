from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sabatier.chemistry.structures import Structures
from sabatier.graphs.game_graph import GAME_GRAPH, RADII, GameRule
from sabatier.graphs.isomorphs import isomorphic_duplicates
from sabatier.graphs.packed import Graphs
from sabatier.graphs.rule import build_graphs
from tests import samples
from tests.papers.hosts import adsorbed, facets, graph_of, rutile, tiled, with_adsorbate


def literal_graph(atoms, order):
    """The paper's rule on one tessellation of the whole structure: atoms, edges, coordinations."""
    (points, atom), marked = tiled(atoms, 2), atoms.arrays["adsorbate"]
    radius, cells = RADII[atoms.numbers], facets(points)
    edges, coordination = [], np.zeros(len(atoms))
    for i in range(len(atoms)):
        for point in cells[i]:
            j, distance = atom[point], np.linalg.norm(points[point] - points[i])
            gap = distance - radius[i] - radius[j]
            coordination[i] += not marked[i] and not marked[j] and gap <= 0.5
            if marked[i] != marked[j]:
                gap -= 0.25 * radius[j if marked[i] else i]
            if gap <= 0.3:
                edges.append((i, j))
    kept = set(np.flatnonzero(marked))
    for _ in range(order):
        kept |= {j for i, j in edges if i in kept}
    kept = sorted(kept)
    inside = Counter((kept.index(i), kept.index(j)) for i, j in edges if i in kept and j in kept)
    return kept, inside, coordination[kept]


def edges_of(graph):
    return Counter(zip(graph.edges["centre"], graph.edges["neighbour"], strict=True))


@given(adsorbed(), st.integers(1, 3))
def test_the_graph_is_that_of_a_whole_tessellation(atoms, order):
    kept, edges, coordination = literal_graph(atoms, order)
    graph = graph_of(GAME_GRAPH, atoms, order=order)
    assert list(graph.nodes["number"]) == list(atoms.numbers[kept])
    assert edges_of(graph) == edges
    assert list(graph.nodes["host_feature"]) == list(coordination)


def test_atoms_within_bonding_distance_are_not_joined_across_a_third():
    host = samples.slab(site="ontop")[:-1]
    below = samples.slab(site="ontop").positions[-1] - [0, 0, 1.55]
    atoms = with_adsorbate(host, "CO", below + np.array([[0, 0, 1.5], [0, 0, 2.6]]))
    graph = graph_of(GAME_GRAPH, atoms, order=1, contact_scale=1.3)
    oxygen = len(graph.owner) - 1
    assert RADII[8] + 1.3 * RADII[46] + 0.3 > 2.7
    assert [pair for pair in edges_of(graph) if pair[0] == oxygen] == [(oxygen, oxygen - 1)]


@pytest.mark.parametrize("coordination", [True, False])
def test_lattice_oxygen_is_kept_apart_from_adsorbed_oxygen(coordination):
    nodes = graph_of(GAME_GRAPH, rutile("O"), coordination=coordination).nodes
    oxygen = nodes["number"] == 8
    assert list(nodes["host_feature"][oxygen & nodes["adsorbate"]]) == [0]
    assert nodes["host_feature"][oxygen & ~nodes["adsorbate"]].min() >= 1


def test_each_order_adds_a_shell():
    atoms = samples.slab(site="ontop", size=(6, 6, 3))
    sizes = [len(graph_of(GAME_GRAPH, atoms, order=order).owner) for order in (1, 2, 3)]
    assert sizes == [1 + 1, 1 + 1 + 9, 1 + 1 + 9 + 27]


def test_a_physisorbed_molecule_is_attached_to_the_atom_beneath():
    graph = graph_of(GAME_GRAPH, samples.slab(1, "ontop", "CO", height=3.9), order=1)
    marked = graph.nodes["adsorbate"]
    assert (~marked).sum() == 1
    assert (marked[graph.edges["centre"]] != marked[graph.edges["neighbour"]]).sum() == 2


@pytest.mark.parametrize(("proton", "broken"), [((0, -0.9, 2.5), False), ((0, -2.2, 1.3), True)])
def test_a_dissociated_adsorbate_is_kept_and_flagged(proton, broken):
    graph = graph_of(GAME_GRAPH, rutile("OH2", [(0, 0, 2.1), (0, 0.9, 2.5), proton]))
    assert graph.nodes["adsorbate"].sum() == 3
    assert list(graph.graphs["dissociated"]) == [broken]


def test_duplicates_need_the_same_graph_system_and_energy():
    atoms = samples.slab(1, "bridge", "CO")
    shuffled = atoms[np.random.default_rng(0).permutation(len(atoms))]
    frames = [atoms, shuffled, shuffled, shuffled, samples.slab(2, "bridge", "CO")]
    graphs = build_graphs(Structures.from_atoms(frames), GAME_GRAPH, GameRule())
    energy, system = np.array([0, 0.009, 0.011, 0, 0]), np.array(list("aaaba"))
    assert list(isomorphic_duplicates(graphs, energy, system)) == [False, True, False, False, False]


def test_a_ring_of_six_is_no_duplicate_of_two_rings_of_three():
    """Neither counts nor neighbourhood hashes can tell these apart."""
    following = np.array([1, 2, 3, 4, 5, 0, 7, 8, 6, 10, 11, 9])
    centre, neighbour = np.r_[range(12), following], np.r_[following, range(12)]
    order = np.argsort(centre)
    edges = {"centre": centre[order], "neighbour": neighbour[order]}
    graphs = Graphs.pack({"number": np.full(12, 6)}, edges, {}, np.array([0, 6, 12]))
    assert not isomorphic_duplicates(graphs, np.zeros(2), np.zeros(2)).any()
