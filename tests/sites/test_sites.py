import io

import ase.io
import numpy as np
import pytest
from ase import Atoms
from ase.build import bcc100, bcc110, bulk, fcc100, fcc111, fcc211, graphene, hcp0001, surface
from ase.cluster import Decahedron, Icosahedron, Octahedron
from ase.spacegroup import crystal
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from scipy.spatial.transform import Rotation

from sabatier.chemistry.sites import KINDS, find_sites
from sabatier.errors import SabatierError


def counts(top, bridge, fcc=0, hcp=0, fourfold=0, hollow=0):
    named = zip(KINDS, (top, bridge, fcc, hcp, fourfold, hollow), strict=True)
    return {kind: count for kind, count in named if count}


HOSTS = {
    "octahedron": (Octahedron("Pt", 4), counts(38, 108, 48, 24)),
    "truncated": (Octahedron("Pt", 7, 2), counts(122, 336, 96, 96, 24)),
    "cuboctahedron": (Octahedron("Au", 5, 2), counts(42, 96, 8, 24, 24)),
    "icosahedron": (Icosahedron("Ni", 4), counts(92, 270, 60, 120)),
    "decahedron": (Decahedron("Ag", 2, 2, 1), counts(57, 160, 50, 50, 5)),
    "fcc111": (fcc111("Pt", (3, 3, 4), vacuum=8), counts(9, 27, 9, 9)),
    "fcc111 1x1": (fcc111("Pt", (1, 1, 4), vacuum=8), counts(1, 3, 1, 1)),
    "fcc100": (fcc100("Cu", (3, 3, 4), vacuum=8), counts(9, 18, fourfold=9)),
    "fcc211": (fcc211("Pt", (3, 3, 4), vacuum=8), counts(9, 24, 6, 6, 3)),
    "bcc110": (bcc110("Fe", (2, 2, 4), vacuum=8), counts(4, 12, hollow=8)),
    "bcc100": (bcc100("W", (2, 2, 5), vacuum=8), counts(4, 8, fourfold=4)),
    "hcp0001": (hcp0001("Ru", (2, 2, 4), vacuum=8), counts(4, 12, 4, 4)),
}
names, seeds = st.sampled_from(sorted(HOSTS)), st.integers(0, 2**16)


def described(sites, labels=None):
    """Each site's kind and atoms, in an order that does not depend on how it was found."""
    labels = np.arange(len(sites.host.numbers)) if labels is None else labels
    members = [sorted(labels[row[row >= 0]].tolist()) for row in sites.atoms]
    return sorted(zip(sites.kind.tolist(), members, strict=True))


def corners_minus_edges_plus_faces(sites):
    return sum(-count if kind == "bridge" else count for kind, count in sites.counts().items())


@pytest.mark.parametrize("name", HOSTS)
def test_known_hosts_have_their_known_sites(name):
    host, expected = HOSTS[name]
    assert find_sites(host).counts() == expected


def test_hcp_sites_lie_over_the_second_layer_and_fcc_sites_over_the_third():
    slab = fcc111("Pt", (3, 3, 4), vacuum=8)
    sites = find_sites(slab)
    for kind, layer in ("hcp", 2), ("fcc", 3):
        for centre in sites.centres[sites.kind == KINDS.index(kind)]:
            probe = slab[slab.get_tags() == layer] + Atoms("H", [centre])
            spans = probe.get_distances(-1, range(9), mic=True, vector=True)
            assert np.linalg.norm(spans[:, :2], axis=1).min() < 1e-6


@given(names, seeds)
def test_turning_moving_and_reordering_change_no_site(name, seed):
    host, random = HOSTS[name][0], np.random.default_rng(seed)
    order = random.permutation(len(host))
    moved = Atoms(host)[order]
    moved.positions += random.normal(0, 20, 3)
    if host.pbc.any():
        moved.pbc = True
        moved.wrap()  # the slab may now lie across the top of its cell
    turn = Rotation.random(rng=random).as_matrix()
    moved.positions, moved.cell = moved.positions @ turn, moved.cell.array @ turn
    assert described(find_sites(moved, "both"), order) == described(find_sites(host, "both"))


@given(names, seeds, st.floats(-0.05, 0.05), st.floats(0, 0.05))
def test_strain_and_thermal_motion_change_no_site(name, seed, strain, motion):
    host = HOSTS[name][0]
    warm = Atoms(host.numbers, host.positions * (1 + strain), cell=host.cell * (1 + strain))
    warm.pbc = host.pbc
    warm.rattle(motion, seed=seed)
    assert described(find_sites(warm)) == described(find_sites(host))


@settings(phases=[Phase.generate])  # shrinking a failure would take minutes
@given(seeds, st.integers(0, 25), st.floats(0, 0.12))
def test_a_damaged_hot_alloy_has_a_closed_surface_with_room_over_each_site(seed, missing, motion):
    random = np.random.default_rng(seed)
    host = Atoms(Octahedron("Pt", 7, 2))
    host.symbols = random.choice(["Pt", "Ni", "Au", "Cu"], len(host))
    outer = np.flatnonzero(np.linalg.norm(host.positions - host.positions.mean(0), axis=1) > 7)
    del host[random.choice(outer, missing, replace=False)]
    host.rattle(motion, seed=seed)
    sites = find_sites(host)
    assert corners_minus_edges_plus_faces(sites) % 2 == 0
    above = sites.centres + 1.3 * sites.normal
    assert np.linalg.norm(above[:, None] - host.positions, axis=-1).min() > 1.25
    assert pdist(above).min() > 0.01


def test_a_closed_cavity_has_no_sites():
    full = Atoms(Octahedron("Pt", 10, 3))
    hollow = full[np.linalg.norm(full.positions - full.positions.mean(axis=0), axis=1) > 4.5]
    assert find_sites(hollow).counts() == find_sites(full).counts()


def test_a_vacancy_and_an_adatom_add_their_own_sites():
    slab = fcc111("Pt", (4, 4, 4), vacuum=8)
    top = slab.positions[slab.get_tags() == 1]
    with_adatom = slab + Atoms("Pt", [top[[0, 1, 4]].mean(axis=0) + np.array([0, 0, 2.26])])
    sites = find_sites(with_adatom)
    assert sites.counts()["top"] == 17
    assert ((sites.atoms == 64).any(axis=1) & (sites.sizes == 2)).sum() == 3
    sites = find_sites(slab[:-1])
    assert set(slab.get_tags()[sites.atoms[sites.atoms >= 0]]) == {1, 2}
    assert corners_minus_edges_plus_faces(sites) == 0


@pytest.mark.parametrize("strain", [-0.05, 0.05])
def test_steps_keep_their_hollows_under_strain(strain):
    stepped = surface(bulk("Ru"), (1, 0, 5), 16, vacuum=8) * (1, 3, 1)
    strained = stepped.copy()
    strained.set_cell(stepped.cell * (1 + strain), scale_atoms=True)
    sites = find_sites(stepped)
    assert {"fcc", "hcp", "fourfold"} <= sites.counts().keys()
    assert described(find_sites(strained)) == described(sites)


def test_a_slab_is_the_same_through_poscar_and_a_particle_in_a_periodic_box():
    text = io.StringIO()
    ase.io.write(text, HOSTS["fcc211"][0], format="vasp")
    again = ase.io.read(io.StringIO(text.getvalue()), format="vasp")
    assert described(find_sites(again)) == described(find_sites(HOSTS["fcc211"][0]))
    boxed = Atoms(HOSTS["truncated"][0], cell=[24, 24, 24], pbc=True)
    boxed.wrap()
    assert described(find_sites(boxed)) == described(find_sites(HOSTS["truncated"][0]))


def test_each_side_of_a_slab_can_be_chosen():
    slab = fcc111("Pt", (2, 2, 4), vacuum=8)
    for side, layers in ("upper", {1}), ("lower", {4}), ("both", {1, 4}):
        atoms = find_sites(slab, side).atoms
        assert set(slab.get_tags()[atoms[atoms >= 0]]) == layers


def test_an_oxide_exposes_its_unsaturated_metal_and_a_sheet_its_rings():
    rutile = crystal(["Ru", "O"], [(0, 0, 0), (0.306, 0.306, 0)], spacegroup=136,
                     cellpar=[4.49, 4.49, 3.11, 90, 90, 90])  # fmt: skip
    slab = surface(rutile, (1, 1, 0), 3, vacuum=8) * (1, 2, 1)
    bare = slab[slab.positions[:, 2] < slab.positions[:, 2].max() - 0.1]  # less the capping O
    for host, exposed in (slab, "O8"), (bare, "O6Ru2"):
        sites = find_sites(host)
        assert host[sites.atoms[sites.sizes == 1, 0]].get_chemical_formula() == exposed
    assert not {"fcc", "hcp"} & sites.counts().keys()
    assert find_sites(graphene(size=(3, 3, 1), vacuum=8)).counts() == counts(18, 27, hollow=9)


def test_open_surfaces_of_intermetallics_and_frameworks_are_found():
    wide = bcc100("Rh", (2, 2, 6), a=3.25, vacuum=8)  # the second layer has 13 neighbours
    wide.positions[:, 2] *= 0.85
    assert find_sites(wide, "both").counts()["top"] == 16
    tin = surface(bulk("Sn", "diamond", 6.65, cubic=True), (1, 1, 1), 3, vacuum=8)
    assert find_sites(tin).counts()["top"] == 4


@pytest.mark.parametrize(
    ("host", "cause"),
    [
        (bulk("Pt", cubic=True), "bulk cell"),
        (Atoms(), "no host atoms"),
        (Atoms("Pt2", [(0, 0, 0), (2.5, 0, 0)]), "no surface"),
        (Atoms("Pt3", [(0, 0, 0), (0.3, 0, 0), (0, 2.7, 0)]), "overlapping"),
        (Atoms("Pt3", [(0, 0, 0), (np.nan, 0, 0), (0, 2.7, 0)]), "finite"),
        (Atoms("Pt19", Octahedron("Pt", 3).positions / 0.529), "in Å"),
        (Atoms("Pt200001"), "limit"),
    ],
)
def test_a_host_without_sites_is_refused_with_the_cause(host, cause):
    with pytest.raises(SabatierError, match=cause):
        find_sites(host)
