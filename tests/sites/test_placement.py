import ase.io
import numpy as np
import pytest
from ase import Atoms
from ase.build import fcc100, fcc111, fcc211
from ase.build import molecule as ase_molecule
from ase.cluster import Octahedron
from ase.data import chemical_symbols, covalent_radii
from hypothesis import given
from hypothesis import strategies as st

from sabatier.chemistry.bonds import BondRule
from sabatier.chemistry.contacts import find_contacts
from sabatier.chemistry.molecules import as_molecule
from sabatier.chemistry.placement import place
from sabatier.chemistry.sites import KINDS, find_sites
from sabatier.chemistry.structures import Structures
from sabatier.errors import SabatierError
from tests.samples import alloy


def placed_on(host, name, atom=None):
    sites, molecule = find_sites(host), as_molecule(name)
    return sites, molecule, place(sites, molecule, molecule.poses(atom))


@given(st.sampled_from(["H", "O", "CO", "OH"]), st.integers(0, 999), st.booleans())
def test_the_binding_atom_bonds_to_the_site_and_to_nothing_else(name, seed, is_slab):
    host = fcc111("Pt", (3, 3, 3), vacuum=8) if is_slab else Atoms(Octahedron("Pt", 4, 1))
    host.symbols = np.random.default_rng(seed).choice(["Pt", "Au", "Cu", "Ni"], len(host))
    host.rattle(0.03, seed=seed)
    sites, molecule, placed = placed_on(host, name)
    contacts = find_contacts(
        Structures.from_atoms([host]), molecule.numbers, placed.positions, BondRule()
    )
    row, atom = np.divmod(contacts.placed, len(molecule.numbers))
    assert set(atom) == set(molecule.binding_atoms())
    assert set(placed.site) == set(range(len(sites)))
    for index, site in enumerate(placed.site):
        assert sorted(contacts.host[row == index]) == sorted(sites.atoms[site, : sites.sizes[site]])


def test_hydrogen_sits_at_the_bond_lengths_of_dft():
    slab = fcc111("Pt", (3, 3, 3), vacuum=8)
    sites, _, placed = placed_on(slab, "H")
    lengths = np.linalg.norm(placed.positions[:, 0] - sites.corners[:, 0], axis=1)
    for kind, length in {"top": 1.56, "bridge": 1.76, "fcc": 1.87}.items():
        assert lengths[sites.kind == KINDS.index(kind)] == pytest.approx(length, abs=0.02)


def test_hydrogen_is_placed_near_where_dft_relaxed_it(shared_data):
    frames = ase.io.read(next(shared_data.glob("otsuka2026/**/sample.xyz")), ":")
    misses = []
    for atoms in (atoms for atoms in frames if 1 in atoms.numbers):
        placed = placed_on(atoms[atoms.numbers > 1], "H")[2].positions[:, 0]
        misses.append(np.linalg.norm(placed - atoms.positions[atoms.numbers == 1], axis=1).min())
    assert len(misses) == 200
    assert np.median(misses) < 0.15
    assert np.quantile(misses, 0.9) < 0.35


@pytest.mark.parametrize("name", ["CO2", "OOH", "H2O", "CH4", "CH3", "NNH", "C2H4", "ethanol"])
def test_molecules_stay_rigid_and_overlap_nothing(name):
    host = alloy(fcc211("Pt", (6, 3, 3), vacuum=8), 1)
    sites, molecule, placed = placed_on(host, name)
    assert set(sites.kind[placed.site]) == set(sites.kind)
    spans = np.linalg.norm(placed.positions[:, :, None] - placed.positions[:, None], axis=-1)
    assert np.abs(spans - molecule.distances).max() < 1e-9
    around = host * (3, 3, 1)
    points = around.positions - host.cell[0] - host.cell[1]
    gaps = np.linalg.norm(placed.positions[:, :, None] - points, axis=-1)
    gaps -= np.add.outer(molecule.radii, covalent_radii[around.numbers])
    assert gaps.min() > -0.3
    assert gaps.min(axis=(1, 2)).max() < 1.3  # and none floats away


def test_orientations_that_symmetry_makes_equal_are_placed_once():
    def per_site(host, name):
        sites, _, placed = placed_on(host, name)
        numbers = np.bincount(placed.site)
        return {KINDS[kind]: set(numbers[sites.kind == kind]) for kind in set(sites.kind)}

    square = fcc100("Pt", (3, 3, 4), vacuum=8)
    assert per_site(square, "CO") == {"top": {1}, "bridge": {1}, "fourfold": {1}}
    # Upright anywhere, and tilted across a bridge, or on a top at 0° and 60° from a neighbour.
    assert per_site(square, "OH") == {"top": {3}, "bridge": {2}, "fourfold": {1}}
    assert per_site(alloy(square, 0), "OH")["top"] == {7}


def test_a_molecule_does_not_touch_its_own_periodic_image():
    assert not len(placed_on(fcc111("Pt", (2, 2, 3), vacuum=8), "benzene")[2].site)
    assert len(placed_on(fcc111("Pt", (4, 4, 3), vacuum=8), "benzene")[2].site)


@pytest.mark.parametrize(
    ("name", "binding"),
    [("CO", "C"), ("*OH", "O"), ("OOH", "O"), ("NO", "N"), ("COOH", "C"), ("water", "O"),
     ("NH3", "N"), ("C6H6", "C"), ("CH4O", "O"), ("acetone", "CO"), ("O2", "O"), ("H2", "H")],
)  # fmt: skip
def test_a_molecule_binds_through_its_reactive_atoms(name, binding):
    molecule = as_molecule(name)
    found = [chemical_symbols[molecule.numbers[atom]] for atom in molecule.binding_atoms()]
    assert "".join(sorted(found)) == binding


def test_the_binding_atom_can_be_chosen():
    _, molecule, placed = placed_on(fcc111("Pt", (2, 2, 3), vacuum=8), "CO", "O")
    assert set(molecule.numbers[placed.positions[:, :, 2].argmin(axis=1)]) == {8}
    with pytest.raises(SabatierError, match=r"its atoms are 0 \(O\), 1 \(C\)"):
        molecule.poses("N")


def test_a_molecule_across_the_edge_of_its_box_is_joined():
    whole = ase_molecule("CH3CH2OH")
    boxed = Atoms(whole, cell=[7, 7, 7], pbc=True)
    boxed.wrap()
    assert as_molecule(boxed).distances == pytest.approx(whole.get_all_distances())


@pytest.mark.parametrize(
    ("adsorbate", "cause"),
    [
        ("co", "do you mean CO"),
        ("C2H6O", "CH3CH2OH"),
        ("HNC", "no adsorbate 'HNC'"),  # not HCN
        ("", "no adsorbate"),
        ("X", "no adsorbate"),
        (Atoms("H2", [(0, 0, 0), (0, 0, 3)]), "not one bonded molecule"),
        (Atoms("CO"), "overlap"),
        (Atoms("C101"), "1 to 100"),
        (None, "must be a name"),
    ],
)
def test_an_unclear_adsorbate_is_refused(adsorbate, cause):
    with pytest.raises(SabatierError, match=cause):
        as_molecule(adsorbate)
