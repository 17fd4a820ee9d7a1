import numpy as np
import pytest
from ase import Atoms
from ase.build import surface
from ase.spacegroup import crystal

from sabatier.chemistry.adsorbates import mark_adsorbates
from sabatier.data.survey import survey
from tests.data import archive


def hydroxyl_on_ruo2():
    """OH on a five-fold Ru of RuO2(110), with the atoms shuffled."""
    basis = [(0, 0, 0), (0.305, 0.305, 0)]
    rutile = crystal(["Ru", "O"], basis, spacegroup=136, cellpar=[4.52, 4.52, 3.12, 90, 90, 90])
    slab = surface(rutile, (1, 1, 0), 3, vacuum=8, periodic=True).repeat((1, 2, 1))
    slab = Atoms(slab.symbols, slab.positions, cell=slab.cell, pbc=True)
    anchors = (slab.get_all_distances(mic=True)[:, slab.numbers == 44] < 2.3).sum(axis=1)
    del slab[(slab.numbers == 8) & (anchors < 2)]
    metal = np.flatnonzero(slab.numbers == 44)
    neighbours = (slab.get_all_distances(mic=True)[metal] < 2.3).sum(axis=1)
    site = slab.positions[metal[np.argmax(slab.positions[metal, 2] - 0.1 * neighbours)]]
    slab += Atoms("OH", site + np.array([[0, 0, 1.95], [0, 0.8, 2.5]]))
    slab.new_array("adsorbate", np.arange(len(slab)) >= len(slab) - 2)
    return slab[np.random.default_rng(0).permutation(len(slab))]


def test_lattice_oxygen_stays_in_the_host():
    frame = hydroxyl_on_ruo2()
    expected = frame.arrays.pop("adsorbate")
    structures, problem = mark_adsorbates([frame], "OH")
    assert problem[0] == ""
    assert (structures.adsorbate == expected).all()


@pytest.mark.parametrize("formula", [None, "O"])
def test_oxygen_on_an_oxide_is_never_guessed(formula):
    frame = hydroxyl_on_ruo2()
    del frame.arrays["adsorbate"]
    structures, problem = mark_adsorbates([frame[frame.numbers > 1]], formula)
    assert problem[0].startswith("ambiguous adsorbate")
    assert not structures.adsorbate.any()


def test_a_graph_is_the_same_when_shuffled_shifted_or_repeated():
    frame = archive.adsorbed(2)
    shifted = frame.copy()
    shifted.translate([3.3, 1.1, 14.0])
    shifted.wrap()
    same = [frame, frame[::-1], shifted, frame.repeat((2, 1, 1))]
    table = survey(mark_adsorbates([*same, archive.adsorbed(2, "ontop")])[0])
    assert list(table["graph_hash"] == table["graph_hash"][0]) == [True] * 4 + [False]
    assert list(table["geometry_hash"] == table["geometry_hash"][0]) == [True] * 2 + [False] * 3
