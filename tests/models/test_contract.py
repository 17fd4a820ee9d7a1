"""What holds for every model in the table."""

from copy import deepcopy
from functools import cache

import numpy as np
import pytest
import torch
from ase import Atoms

import sabatier
from sabatier.chemistry.bonds import find_bonds
from sabatier.chemistry.structures import Structures
from sabatier.data.records import Records
from sabatier.errors import SabatierError
from sabatier.models.table import NETWORKS, network_class
from sabatier.screening.model import Model
from sabatier.screening.scoring import score_placements
from sabatier.training.train import train
from tests import samples

FRAMES = [
    samples.slab(101, "fcc"),
    samples.slab(102, "ontop", "CO"),
    samples.slab(103, "bridge", size=(2, 2, 3)),
    samples.slab(104, "hcp", size=(1, 1, 3)),
    samples.slab(105, "ontop", "CO", height=3.4),
    samples.cluster(106),
]


@pytest.fixture(params=NETWORKS)
def name(request):
    try:
        network_class(request.param)
    except SabatierError as missing_extra:
        pytest.skip(str(missing_extra))
    return request.param


@pytest.fixture
def model(name):
    return Model(cache_of_bundles(name))


cache_of_bundles = cache(samples.small_bundle)


def values(model, frames):
    table = model.predict(frames)
    assert list(table["problem"]) == [""] * len(frames)
    return table[["energy_eV", "sigma_eV"]].to_numpy()


def assert_unchanged_by(change, model, frames=FRAMES):
    changed = [change(atoms.copy()) for atoms in frames]
    np.testing.assert_allclose(values(model, changed), values(model, frames), atol=2e-4, rtol=2e-3)


def test_different_structures_get_different_finite_values(model):
    energy, sigma = values(model, FRAMES).T
    assert np.ptp(energy[[0, 2, 3, 5]]) > 1e-5
    assert (sigma > 0).all()


def test_atom_order_changes_nothing(model):
    assert_unchanged_by(lambda a: a[np.random.default_rng(0).permutation(len(a))], model)


def test_rotation_changes_nothing(model):
    def rotated(atoms):
        atoms.rotate(71, (1, 2, 3), rotate_cell=True)
        return atoms

    assert_unchanged_by(rotated, model)


def test_lattice_shifts_change_nothing(model):
    def shifted(atoms):
        steps = np.random.default_rng(0).integers(-2, 3, (len(atoms), 3)) * atoms.pbc
        atoms.positions += steps @ atoms.cell + [0.3, -1.1, 0.7]
        return atoms

    assert_unchanged_by(shifted, model)


def test_a_repeated_cell_has_the_same_energy_per_adsorbate(model):
    assert_unchanged_by(lambda atoms: atoms * (2, 3, 1), model, FRAMES[:5])


def test_a_displacement_that_keeps_the_bonds_changes_nothing(model):
    if not model.bundle.network.distance_insensitive:
        pytest.skip("this model reads distances")

    def bonds(atoms):
        found = find_bonds(Structures.from_atoms([atoms]), model.bundle.graph_settings)
        return sorted(zip(found.centre, found.neighbour, found.kind, strict=True))

    def rattled(atoms):
        before = bonds(atoms)
        atoms.rattle(0.015, seed=1)
        assert bonds(atoms) == before
        return atoms

    assert_unchanged_by(rattled, model)


def test_batched_equals_single_in_any_order(model):
    together = values(model, FRAMES[::-1] * 3)[: len(FRAMES)][::-1]
    alone = np.vstack([values(model, [atoms]) for atoms in FRAMES])
    np.testing.assert_allclose(together, alone, atol=2e-5, rtol=1e-3)


def test_the_input_is_left_as_it_was(model):
    frames = [atoms.copy() for atoms in FRAMES]
    model.predict(frames)
    assert frames == FRAMES


def test_a_saved_bundle_reloads_to_the_same_values(model, tmp_path):
    model.bundle.save(tmp_path / "bundle")
    reloaded = sabatier.load(tmp_path / "bundle")
    np.testing.assert_array_equal(values(reloaded, FRAMES), values(model, FRAMES))


@pytest.mark.parametrize("frame", [samples.slab(7, size=(4, 4, 3)), samples.cluster(8, length=5)])
@pytest.mark.parametrize("offsets", [{"H": 0.0}, {"C": 0.3, "O": 1.45}, {"C": 2.0, "O": 3.15}])
def test_screening_equals_prediction_of_the_placed_structures(model, frame, offsets):
    host, anchor = frame[:-1], frame.positions[-1]
    upward = np.outer(list(offsets.values()), [0, 0, 1])
    steps = np.array([[0, 0, 0], [0.5, 0.2, 0.3], [1.1, -0.4, 0.4], [0, 0, 7.5]])
    positions = anchor + steps[:, None] + upward
    placed = [samples.marked(host + Atoms(list(offsets), where)) for where in positions]
    expected = model.predict(placed)
    found = score_placements(
        model.bundle, Structures.from_atoms([host]), placed[0].numbers[len(host) :], positions
    )
    assert expected["energy_eV"].notna().sum() >= 2
    for column in ("energy_eV", "sigma_eV"):
        np.testing.assert_allclose(found[column], expected[column], atol=5e-5, rtol=1e-3)
    for column in ("functional", "reference", "extrapolation", "problem"):
        assert list(found[column]) == list(expected[column])


def test_the_same_seed_gives_the_same_model(name, model):
    again = Model(samples.small_bundle(name))
    np.testing.assert_array_equal(values(again, FRAMES), values(model, FRAMES))


def test_it_can_overfit_ten_samples(name):
    ten = samples.records(10)
    twice = Records.concatenate([ten, ten])
    layer = {"model": {"name": name, "width": 32}, "train": {"epochs": 250, "learning_rate": 3e-3}}
    trained = train(twice, samples.parts(twice, valid=10), samples.small_settings(name, layer))
    labels = ten.table["e_ads"]
    assert trained.bundle.manifest.validation["mae"] < 0.2 * (labels - labels.median()).abs().mean()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_a_gpu_gives_the_same_values(model):
    moved = deepcopy(model)
    moved.bundle.predictor.cuda()
    np.testing.assert_allclose(values(moved, FRAMES), values(model, FRAMES), atol=2e-4, rtol=2e-3)
