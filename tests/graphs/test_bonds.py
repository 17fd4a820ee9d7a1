"""Bonds and packed graphs against ASE's neighbour list, on random structures."""

from collections import Counter

import numpy as np
import pytest
from ase import Atoms
from ase.data import atomic_numbers, covalent_radii
from ase.neighborlist import neighbor_list
from hypothesis import given
from hypothesis import strategies as st

from sabatier.chemistry.bonds import BondKind, BondRule, find_bonds
from sabatier.chemistry.elements import binned_properties, element_property, orbital_vectors
from sabatier.chemistry.structures import Structures
from sabatier.graphs.bond_graph import BOND_GRAPH
from sabatier.graphs.packed import Graphs
from sabatier.graphs.rule import build_graphs
from sabatier.graphs.site_graph import SITE_GRAPH
from tests import samples

seeds = st.integers(0, 10_000)
slabs = st.builds(
    samples.slab,
    seeds,
    st.sampled_from(list(samples.HEIGHTS)),
    st.sampled_from(["H", "CO"]),
    st.tuples(st.integers(1, 3), st.integers(1, 3), st.integers(2, 3)),
)
frames = st.one_of(slabs, st.builds(samples.cluster, seeds), st.builds(samples.crystal, seeds))


def bonds_of(*atoms):
    return find_bonds(Structures.from_atoms(atoms))


@given(frames)
def test_bonds_are_those_of_ase_with_each_image_apart(atoms):
    found = bonds_of(atoms)
    expected = neighbor_list("ij", atoms, covalent_radii[atoms.numbers] + 0.3)
    assert Counter(zip(found.centre, found.neighbour, strict=True)) == Counter(
        zip(*expected, strict=True)
    )


@pytest.mark.parametrize("rule", [BOND_GRAPH, SITE_GRAPH], ids=lambda rule: rule.name)
@given(st.lists(frames, min_size=1, max_size=4), st.data())
def test_a_gathered_batch_equals_the_graphs_built_alone(rule, atoms, data):
    rows = data.draw(st.lists(st.integers(0, len(atoms) - 1), min_size=1, max_size=5))
    taken = build_graphs(Structures.from_atoms(atoms), rule, BondRule()).take(np.array(rows))
    alone = Graphs.concatenate(
        [build_graphs(Structures.from_atoms([atoms[row]]), rule, BondRule()) for row in rows]
    )
    for level in ("nodes", "edges", "graphs"):
        # `host_atom` counts through the whole set, so it alone may differ.
        for name in getattr(alone, level).keys() - {"host_atom"}:
            np.testing.assert_allclose(
                getattr(taken, level)[name], getattr(alone, level)[name], atol=1e-5
            )


@given(slabs, st.integers(1, 3), st.integers(1, 2))
def test_a_repeated_cell_counts_its_copies(atoms, first, second):
    assert bonds_of(atoms * (first, second, 1)).copies[0] == first * second


def test_a_physisorbed_molecule_attaches_to_its_nearest_host_atom():
    found = bonds_of(samples.slab(0, "ontop", "CO", height=3.4))
    assert found.problem[0] == ""
    assert (found.kind == BondKind.CHEMISORPTION).sum() == 2


@pytest.mark.parametrize(
    ("atoms", "cause"),
    [
        (samples.slab(0, "ontop", height=6.0), "unbound adsorbate"),
        (samples.slab(0, "ontop", height=0.2), "overlapping atoms"),
        (samples.marked(Atoms("PtH", [[0, 0, 0], [0, 0, np.nan]])), "not a finite number"),
        (samples.marked(Atoms("H2", [[0, 0, 0], [0, 0, 0.7]])), "no host atoms"),
        (samples.marked(Atoms("Pt", cell=[3, 3, 0.01], pbc=True)), "cell is flat"),
    ],
)
def test_a_faulty_structure_is_named_and_stops_no_other(atoms, cause):
    before, problem, after = bonds_of(samples.slab(), atoms, samples.cluster()).problem
    assert cause in problem
    assert before == after == ""


def test_element_tables_tell_neighbours_apart_and_keep_outer_electrons():
    gallium, germanium, platinum = (atomic_numbers[symbol] for symbol in ("Ga", "Ge", "Pt"))
    assert (orbital_vectors()[gallium] != orbital_vectors()[germanium]).any()
    assert (element_property("s")[platinum], element_property("d")[platinum]) == (1, 9)
    assert binned_properties().shape[1] == 92
    assert binned_properties()[platinum].sum() == 9


def test_the_element_table_is_what_pymatgen_gives():
    from scripts.make_element_table import element_table

    for name, values in element_table().items():
        stored = element_property(name)[1 : len(values) + 1]
        np.testing.assert_allclose(stored, values, rtol=1e-5)
