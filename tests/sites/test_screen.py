import numpy as np
import pytest
from ase import Atoms
from ase.build import fcc111, fcc211
from ase.cluster import Icosahedron, Octahedron

from sabatier.errors import SabatierError
from sabatier.screening.model import Model
from sabatier.screening.screen import NO_ROOM, screen
from sabatier.screening.shortlist import best_rows
from sabatier.screening.window import Window
from tests.samples import alloy, marked

HOSTS = {
    "particle": alloy(Atoms(Octahedron("Pt", 7, 2)), 0),
    "icosahedron": alloy(Atoms(Icosahedron("Pt", 2)), 1),
    "step": alloy(fcc211("Pt", (3, 3, 4), vacuum=9), 2),
    "small cell": alloy(fcc111("Pt", (1, 2, 4), vacuum=9), 3),
}


def assert_same_answers(screened, predicted):
    for column in "energy_eV", "sigma_eV":
        assert screened[column].to_numpy() == pytest.approx(predicted[column].to_numpy(), abs=2e-5)
    for column in "functional", "reference", "extrapolation", "problem":
        assert list(screened[column]) == list(predicted[column])


@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.parametrize("network", ["sitenet", "be-ogcnn", "game-net"])
def test_screen_equals_predict_at_the_listed_positions(bundles, network, host):
    model = Model(bundles(network))
    sites = model.screen(HOSTS[host], "H")[:: 9 if host == "particle" else 1]
    placed = [marked(HOSTS[host] + Atoms("H", [xyz])) for xyz in sites[["x", "y", "z"]].to_numpy()]
    assert sites["energy_eV"].std() > 1e-4
    assert_same_answers(sites, model.predict(placed))


@pytest.mark.parametrize("adsorbate", ["CO", "OH", "CO2", "CH4", "methanol"])
@pytest.mark.parametrize("network", ["sitenet", "be-ogcnn"])
def test_screen_equals_predict_for_every_orientation_of_a_molecule(bundles, network, adsorbate):
    for host in HOSTS["icosahedron"], HOSTS["step"]:
        result = screen(bundles(network), host, adsorbate, all_orientations=True)
        rows = np.flatnonzero(result.table["problem"] != NO_ROOM)[::3]
        predicted = Model(bundles(network)).predict(map(result.structure, rows))
        assert_same_answers(result.table.iloc[rows], predicted)


def test_each_site_lists_its_most_stable_orientation(bundles):
    model = Model(bundles("sitenet"))
    every = model.screen(HOSTS["icosahedron"], "O2", all_orientations=True)
    best = model.screen(HOSTS["icosahedron"], "O2")
    assert list(best["site"]) == list(range(62))
    assert set(every["pose"]) == {"tilted", "standing", "flat"}
    lowest = every.groupby("site")["energy_eV"].min().to_numpy()
    assert best["energy_eV"].to_numpy() == pytest.approx(lowest, abs=2e-5)
    assert "free_energy_eV" not in best


def test_the_table_names_each_site_and_leaves_the_host_alone(bundles):
    host = HOSTS["particle"].copy()
    sites = Model(bundles("sitenet")).screen(host)
    assert host == HOSTS["particle"]
    assert (sites["free_energy_eV"] - sites["energy_eV"]).to_numpy() == pytest.approx(0.24)
    for row in sites.itertuples():
        atoms = host[[int(index) for index in row.atoms.split()]]
        assert atoms.get_chemical_formula() == row.elements
        assert np.linalg.norm(atoms.positions - [row.x, row.y, row.z], axis=1).max() < 2.3
    assert sites["extrapolation"].str.contains("size").all()


def test_a_site_too_narrow_for_the_molecule_keeps_its_row(bundles):
    pitted = fcc111("Pt", (4, 4, 5), vacuum=9)
    pit = pitted.get_distances(69, range(80), mic=True, vector=True)
    del pitted[(np.linalg.norm(pit[:, :2], axis=1) < 2) & (pit[:, 2] > -5)]
    sites = Model(bundles("sitenet")).screen(pitted, "benzene")
    assert list(sites["site"]) == list(range(len(sites)))
    assert set(sites["problem"]) == {"", NO_ROOM}
    assert (sites["energy_eV"].isna() == (sites["problem"] == NO_ROOM)).all()


def test_an_untrained_element_gets_sites_but_no_number(bundles):
    sites = Model(bundles("sitenet")).screen(Octahedron("Ni", 3), "CO")
    assert len(sites) == 98
    assert sites["energy_eV"].isna().all()
    assert sites["problem"].str.contains("untrained element in the host: Ni").all()


def test_the_best_structures_are_not_alike_by_symmetry(bundles):
    result = screen(bundles("sitenet"), Octahedron("Pt", 3), "H")
    rows = best_rows(result, 50, None)
    # Vertex and edge tops, bridges along an edge and across a facet, and two hollows.
    assert sorted(result.table["kind"][rows]) == ["bridge", "bridge", "fcc", "hcp", "top", "top"]
    assert np.all(np.diff(result.energy[rows]) > -1e-5)
    wanted = result.energy[rows[3]]
    nearest = best_rows(result, 1, Window(wanted - 0.1, wanted + 0.1))
    assert result.energy[nearest] == pytest.approx(wanted, abs=1e-5)


def test_what_cannot_be_screened_is_refused(bundles):
    model = Model(bundles("sitenet"))
    with pytest.raises(SabatierError, match="already there"):
        model.screen(marked(HOSTS["step"] + Atoms("H")))
    with pytest.raises(SabatierError, match="repeat the cell"):
        model.screen(HOSTS["small cell"], "benzene")
    with pytest.raises(SabatierError, match="one ASE Atoms"):
        model.screen("POSCAR")
    with pytest.raises(SabatierError, match="not trained on RPBE"):
        model.screen(HOSTS["step"], functional="RPBE")
