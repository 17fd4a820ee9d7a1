import io

import ase.io
import numpy as np
import pytest
from ase.neighborlist import neighbor_list

from sabatier.chemistry.alloys import ARRANGEMENTS, parse_composition
from sabatier.chemistry.builders import PARTICLES, particle, slab
from sabatier.chemistry.sites import find_sites


def build(lattice, elements, *how):
    return lattice.alloy(parse_composition(elements), *how)


def like_neighbours(atoms, symbol):
    """For each atom of this element inside the host, how many of its 12 neighbours are alike."""
    centre, neighbour = neighbor_list("ij", atoms, 3.3)
    alike = np.bincount(centre, atoms.numbers[centre] == atoms.numbers[neighbour])
    return set(alike[(np.bincount(centre) == 12) & (atoms.symbols == symbol)])


@pytest.mark.parametrize(
    ("shape", "sizes"),
    [
        ("octahedron", [6, 44, 85, 891]),
        ("truncated-octahedron", [38, 79, 140, 201, 586, 1289, 4033]),
        ("icosahedron", [13, 55, 147, 561, 3871]),
        ("decahedron", [49, 75, 101, 146, 585]),
        ("cuboctahedron", [13, 55, 309]),
        ("wulff", [201]),
    ],
)
def test_a_size_that_the_shape_has_is_built_exactly(shape, sizes):
    assert [len(particle(shape, size + 1)) for size in sizes] == sizes


@pytest.mark.parametrize("arrangement", ARRANGEMENTS)
@pytest.mark.parametrize("shape", PARTICLES)
def test_every_shape_takes_every_arrangement(shape, arrangement):
    atoms = build(particle(shape, 600), "Pt,Ni", arrangement)
    assert set(atoms.symbols) == {"Pt", "Ni"}
    assert abs(len(atoms) - 600) < 120
    assert {"top", "bridge", "fcc", "hcp"} <= find_sites(atoms).counts().keys()


def test_a_random_alloy_has_its_amounts_its_seed_and_vegards_lattice():
    lattice = particle("truncated-octahedron", 201)
    atoms = build(lattice, "Pt0.5 Ni0.3 Cu0.2", "random", 1)
    assert atoms.get_chemical_formula() == "Cu40Ni60Pt101"
    assert atoms == build(lattice, "Pt5Ni3Cu2", "random", 1) != build(lattice, "Pt5Ni3Cu2")
    for elements, constant in ("Pt", 3.92), ("Ni", 3.52), ("Pt,Ni", 3.73):
        bond = neighbor_list("d", build(lattice, elements), 3.2).mean()
        assert bond * 2**0.5 == pytest.approx(constant, abs=0.01)


def test_a_shell_covers_its_core():
    for lattice in particle("icosahedron", 147), slab("111", (3, 3, 5), "Pt"):
        atoms = build(lattice, "Ni,Pt", "core-shell")
        exposed = np.isin(np.arange(len(atoms)), find_sites(atoms, "both").atoms)
        assert ((atoms.symbols == "Pt") == exposed).all()


@pytest.mark.parametrize("lattice", [particle("wulff", 201), slab("111", (4, 4, 4), "Pt")])
def test_ordered_alloys_are_l12_and_l10(lattice):
    assert like_neighbours(build(lattice, "Pt3Ni", "ordered"), "Ni") == {0}
    assert like_neighbours(build(lattice, "PtNi", "ordered"), "Ni") == {4}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (
            "Pt --facet 211 --size 3,3,4",
            {"top": 9, "bridge": 24, "fcc": 6, "hcp": 6, "fourfold": 3},
        ),
        ("Fe --facet 110 --size 2x2x4", {"top": 4, "bridge": 12, "hollow": 8}),
        ("Ru --facet 0001 --size 2,2,4", {"top": 4, "bridge": 12, "fcc": 4, "hcp": 4}),
        ("Cu --facet 010 --size 1,1,3", {"top": 2, "bridge": 4, "fourfold": 2}),
    ],
)
def test_the_command_builds_slabs(cli, options, expected):
    done = cli("build", "--elements", *options.split())
    assert find_sites(ase.io.read(io.StringIO(done.stdout), format="extxyz")).counts() == expected


@pytest.mark.parametrize("name", ["POSCAR", "p.cif", "p.traj", "p.xyz"])
def test_a_particle_keeps_its_sites_in_each_format(cli, tmp_path, name):
    assert cli("build", "--elements=Pt3Ni", "--atoms=38", "--out", tmp_path / name).returncode == 0
    assert len(find_sites(ase.io.read(tmp_path / name))) == 170


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("pt,ni", "no list of elements"),
        ("Pt,Xx", "Xx in 'Pt,Xx' is not an element"),
        ("Pt,CO", "not a metal"),
        ("Pt,Pt", "more than once"),
        ("Pt0Ni", "more than zero"),
        ("Pt999Ni", "Ni would get none"),
        ("Pt --shape cube", "no shape"),
        ("Pt --atoms 999999999", "200,000"),
        ("Pt --size 9999,9999,9", "200,000"),
        ("Pt --shape slab --atoms 50", "--size"),
        ("Pt --facet 211 --size 2,2,2", "divisible by 3"),
        ("Pt --facet hcp111", "0001"),
        ("Pt --arrangement janus", "no arrangement"),
        ("Pt --out p.unknown", "no structure format"),
    ],
)
def test_a_host_that_cannot_be_built_is_refused(cli, in_scratch, options, cause):
    done = cli("build", "--elements", *options.split())
    assert done.returncode == 1
    assert cause in done.stderr
