import numpy as np
import pytest
from ase.build import bulk, fcc211
from hypothesis import given
from hypothesis import strategies as st
from pymatgen.analysis.local_env import VoronoiNN
from pymatgen.io.ase import AseAtomsAdaptor

from sabatier.chemistry.structures import Structures
from sabatier.graphs.distance_graph import CUTOFF_GRAPH, VORONOI_GRAPH
from sabatier.graphs.lei_descriptor import LEI_DESCRIPTOR, SHELL_OF_ROW
from sabatier.graphs.lei_shells import host_neighbours
from sabatier.graphs.voronoi import NO_FACET, Surroundings, solid_angles
from tests import samples
from tests.papers.hosts import adsorbed, facets, graph_of, sheet, tiled, with_adsorbate


def neighbour_distances(atoms, mirror):
    """From the last atom to every host atom with which it shares a facet, however small."""
    around = Surroundings.of(Structures.from_atoms([atoms]))
    pairs = host_neighbours(around, np.array([len(atoms) - 1]), 0.0, mirror)
    return np.sort(around.pairs.distance[pairs])


def literal_cell(atoms, mirror):
    """The paper's recipe on a 3 × 3 supercell: each real neighbour's distance, and if bounded."""
    host = tiled(atoms[:-1])[0] - atoms.positions[-1]
    cell = facets(np.vstack([np.zeros(3), host, *([-host] if mirror else [])]))[0]
    return sorted((np.linalg.norm(host[k - 1]), cell[k]) for k in cell if k <= len(host))


def on_a_step():
    host = fcc211("Pt", (6, 3, 4), vacuum=9.0)
    host.rattle(0.02)
    ridge = host.positions[host.positions[:, 2] > host.positions[:, 2].max() - 0.2]
    middle = ridge[np.linalg.norm(ridge - host.positions.mean(axis=0), axis=1).argmin()]
    return with_adsorbate(host, "H", [middle + np.array([0.05, 0.02, 1.55])])


@given(st.integers(0, 10_000), st.sampled_from([0.02, 0.2]))
def test_solid_angles_are_those_of_pymatgen(seed, rattle):
    atoms = bulk("Pt", cubic=True) * (2, 1, 1)
    atoms.rattle(rattle, seed=seed)
    cell = VoronoiNN(cutoff=6).get_voronoi_polyhedra(AseAtomsAdaptor.get_structure(atoms), 0)
    expected = np.sort([facet["solid_angle"] for facet in cell.values()])
    around = Surroundings.of(Structures.from_atoms([atoms]))
    vectors = around.pairs.vector[around.around(np.array([0]))]
    found = np.sort(solid_angles(vectors, np.array([0, len(vectors)])))
    np.testing.assert_allclose(found[-len(expected) :], expected, atol=1e-6)
    assert (found[: -len(expected)] < NO_FACET).all()


@given(st.integers(0, 10_000), st.sampled_from(list(samples.HEIGHTS)))
def test_the_mirrored_cell_is_that_of_the_literal_supercell(seed, site):
    atoms = samples.slab(seed, site)
    expected = [distance for distance, _ in literal_cell(atoms, mirror=True)]
    np.testing.assert_allclose(neighbour_distances(atoms, mirror=True), expected)


@pytest.mark.parametrize("atoms", [samples.slab(1, "fcc"), on_a_step(), samples.cluster(1)])
def test_the_mirror_removes_the_unbounded_neighbours(atoms):
    plain, mirrored = literal_cell(atoms, mirror=False), literal_cell(atoms, mirror=True)
    assert not all(bounded for _, bounded in plain)
    assert all(bounded for _, bounded in mirrored)
    ours = neighbour_distances(atoms, mirror=True)
    np.testing.assert_allclose(ours, [distance for distance, _ in mirrored])


@pytest.mark.parametrize("atoms", [samples.slab(1, "fcc"), on_a_step()])
def test_the_plain_cell_reaches_atoms_that_the_mirrored_one_does_not(atoms):
    plain, mirrored = (neighbour_distances(atoms, mirror) for mirror in (False, True))
    assert plain.max() > mirrored.max() + 0.5


def shells(atoms, **settings):
    """For each shell, {atomic number: (count, mean distance)}."""
    rows = graph_of(LEI_DESCRIPTOR, atoms, **settings).graphs
    found = [{}, {}, {}]
    columns = (rows[f"row_{name}"][0] for name in ("element", "count", "distance"))
    for shell, element, count, distance in zip(SHELL_OF_ROW, *columns, strict=True):
        if count:
            found[shell][element] = (count, round(distance, 2))
    return found


@pytest.mark.parametrize(("site", "count"), [("ontop", 1), ("bridge", 2), ("fcc", 3), ("hcp", 3)])
@pytest.mark.parametrize("size", [1, 4])
def test_the_first_shell_is_the_site_in_a_cell_of_any_size(site, count, size):
    first = shells(samples.slab(3, site, size=(size, size, 3)))[0]
    assert sum(number for number, _ in first.values()) == count


def test_a_molecule_is_described_from_the_atom_that_binds():
    atoms = samples.slab(3, "ontop", "CO")
    assert list(graph_of(LEI_DESCRIPTOR, atoms).graphs["anchor"]) == [6]
    assert list(shells(atoms)[0].values()) == [(1, pytest.approx(1.9, abs=0.06))]


def test_a_two_dimensional_sheet_is_a_host():
    first, second, _ = shells(sheet())
    assert first == {16: (1, 1.36)}
    assert second[42] == (3, pytest.approx(np.hypot(3.18 / 3**0.5, 1.36 + 3.19 / 2), abs=0.01))
    assert shells(sheet(size=(1, 1, 1))) == shells(sheet(size=(5, 5, 1)))


@given(adsorbed())
def test_every_edge_has_a_true_vector_and_each_node_is_reached(atoms):
    points, _ = tiled(atoms, 3)
    real = np.sort(np.linalg.norm(points[:, None] - atoms.positions, axis=2).ravel())
    for graph in graph_of(VORONOI_GRAPH, atoms), graph_of(CUTOFF_GRAPH, atoms, radius=4.5):
        lengths = np.linalg.norm(graph.edges["vector"], axis=1)
        assert (real[np.searchsorted(real, lengths - 1e-5)] < lengths + 1e-5).all()
        assert set(graph.edges["centre"]) == set(range(len(graph.owner)))
        assert graph.nodes["site"].sum() > graph.nodes["adsorbate"].sum() > 0


def test_the_nearest_neighbours_are_kept_with_their_ties():
    crystal = samples.slab(size=(2, 2, 3))
    assert set(np.bincount(graph_of(CUTOFF_GRAPH, crystal, neighbours=5).edges["centre"])) == {5}
    molybdenum = np.bincount(graph_of(CUTOFF_GRAPH, sheet(), neighbours=5).edges["centre"])[0]
    assert molybdenum == 6
