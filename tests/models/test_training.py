"""What training promises: no leak, the same result after a kill, honest error bars."""

from dataclasses import replace

import numpy as np
import pytest
from ase import Atoms
from ase.build import molecule

from sabatier.data.records import Records
from sabatier.errors import SabatierError
from sabatier.screening.model import Model
from sabatier.training import loop
from sabatier.training.calibration import conformal_factor
from sabatier.training.evaluate import summarise
from sabatier.training.metrics import INTERVAL_SIGMAS, metrics
from sabatier.training.settings import fine_tuning_settings, resolve_settings
from sabatier.training.train import train
from tests import samples

NAMES = ["sitenet", "be-ogcnn"]
ALL_TASKS = {"train": {"weights": {"d_band": 1, "total_energy": 1}}}
FRAMES = samples.structures(30)[20:]


def relabelled(records, **columns):
    return replace(records, table=records.table.assign(**columns))


def assert_same_weights(first, second):
    np.testing.assert_equal(first.bundle.predictor.arrays(), second.bundle.predictor.arrays())


@pytest.mark.parametrize("name", NAMES)
def test_test_labels_reach_nothing(name):
    records = samples.records(20, crystals=4)
    parts = samples.parts(records)
    parts[[5, 6, 7, 23]] = "test"
    shift = 9.0 * (parts == "test")
    table = records.table
    spoilt = relabelled(records, e_ads=table["e_ads"] + shift, e_total=table["e_total"] + shift)
    spoilt = replace(spoilt, d_band=records.d_band + shift[records.structures.owner])
    settings = samples.small_settings(name, ALL_TASKS)
    clean, other = train(records, parts, settings), train(spoilt, parts, settings)
    assert_same_weights(clean, other)
    assert clean.bundle.manifest == other.bundle.manifest


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("task", ["d_band", "total_energy"])
def test_each_auxiliary_task_shapes_the_adsorption_energy(name, task):
    records = samples.records(20, crystals=6)
    energies = []
    for weight in (1e-9, 1.0):
        weights = {"d_band": 0, "total_energy": 0} | {task: weight}
        settings = samples.small_settings(name, {"train": {"weights": weights}})
        bundle = train(records, samples.parts(records), settings).bundle
        energies.append(Model(bundle).predict(FRAMES)["energy_eV"])
    assert np.abs(energies[0] - energies[1]).max() > 1e-5


@pytest.mark.parametrize("name", NAMES)
def test_a_stopped_run_resumes_to_the_same_weights(name, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    records = samples.records(20, crystals=4)
    arguments = (
        records,
        samples.parts(records),
        samples.small_settings(name, ALL_TASKS, {"train": {"epochs": 6}}),
    )
    checkpoint, epochs = tmp_path / "checkpoint", []

    def stop(row):
        if row["epoch"] == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(*arguments, checkpoint=checkpoint, on_epoch=stop)
    resumed = train(*arguments, checkpoint=checkpoint, on_epoch=lambda r: epochs.append(r["epoch"]))
    assert epochs == [4, 5, 6]
    assert_same_weights(resumed, train(*arguments))
    assert not checkpoint.exists()


@pytest.mark.parametrize("name", NAMES)
def test_each_functional_keeps_its_own_offset(name):
    first = samples.records(source="a", functional="PBE")
    second = samples.records(source="b", functional="RPBE")
    both = Records.concatenate([first, relabelled(second, e_ads=second.table["e_ads"] + 0.4)])
    parts = np.tile(samples.parts(first), 2)
    model = Model(train(both, parts, samples.small_settings(name)).bundle)
    default, other = model.predict(FRAMES), model.predict(FRAMES, functional="rpbe")
    assert (set(default["functional"]), set(other["functional"])) == ({"PBE"}, {"RPBE"})
    np.testing.assert_allclose(other["energy_eV"] - default["energy_eV"], 0.4, atol=0.05)
    with pytest.raises(SabatierError, match="it knows PBE, RPBE"):
        model.predict(FRAMES, functional="HSE06")


def test_each_source_gets_intervals_as_wide_as_its_own_errors():
    exact = samples.records(120, source="a", functional="PBE")
    noisy = samples.records(120, source="b", functional="RPBE")
    noise = np.random.default_rng(0).normal(0, 2, len(noisy))
    both = Records.concatenate([exact, relabelled(noisy, e_ads=noisy.table["e_ads"] + noise)])
    parts = np.tile(samples.parts(exact, valid=50), 2)
    trained = train(both, parts, samples.small_settings("be-ogcnn"))
    for _, rows in trained.validation.groupby("source"):
        assert 0.85 <= summarise(rows)["coverage_90"] <= 0.95
    narrow, wide = (Model(trained.bundle).predict(FRAMES, functional=f) for f in ("PBE", "RPBE"))
    assert (wide["sigma_eV"] > 2 * narrow["sigma_eV"]).all()


def test_emt_is_never_mixed_with_dft():
    both = Records.concatenate([samples.records(), samples.records(source="b", functional="PBE")])
    with pytest.raises(SabatierError, match="EMT"):
        train(both, samples.parts(both), samples.small_settings("sitenet"))


@pytest.mark.parametrize("name", NAMES)
def test_fine_tuning_keeps_what_was_known_and_moves_to_the_new_labels(name):
    records = samples.records(60, functional="PBE")
    longer = {"train": {"epochs": 60}}
    start = train(records, samples.parts(records, 8), samples.small_settings(name, longer)).bundle
    before = Model(start).predict(FRAMES)["energy_eV"]
    few = samples.records(8, source="own", functional="RPBE")
    few = relabelled(few, e_ads=few.table["e_ads"] + 0.5)
    tuned = train(few, samples.parts(few, 2), fine_tuning_settings(start.manifest), init=start)
    after = Model(tuned.bundle).predict(FRAMES)
    assert set(after["functional"]) == {"RPBE"}
    assert np.abs(after["energy_eV"] - before - 0.5).mean() < 0.08
    np.testing.assert_array_equal(Model(start).predict(FRAMES)["energy_eV"], before)
    with pytest.raises(SabatierError, match="cannot change"):
        fine_tuning_settings(start.manifest, {"model": {"width": 99}})


@pytest.mark.parametrize("name", NAMES)
def test_sigma_grows_away_from_the_training_data(name):
    records = samples.records(40)
    slabs = records.take(np.flatnonzero(records.structures.pbc.any(axis=1)))
    settings = samples.small_settings(name, {"train": {"epochs": 30}})
    model = Model(train(slabs, samples.parts(slabs, 8), settings).bundle)
    near = model.predict([samples.slab(seed, "ontop") for seed in range(50, 60)])
    far = model.predict([samples.cluster(seed) for seed in range(50, 60)])
    assert set(near["extrapolation"]) == {""}
    assert set(far["extrapolation"]) == {"particle shape"}
    assert far["sigma_eV"].mean() > 1.5 * near["sigma_eV"].mean()


@pytest.mark.parametrize(
    ("formula", "is_radical"), [("O", True), ("OH", True), ("CH2_s1A1d", True), ("H2O", False)]
)
def test_a_model_of_whole_molecules_doubts_a_radical(formula, is_radical):
    host = samples.slab(0, "ontop")
    host.symbols[:-1] = "Pt"
    adsorbate = Atoms(molecule(formula))
    adsorbate.positions += host.positions[-1] - adsorbate.positions[0] + [0, 0, 0.9]
    row = Model().predict(samples.marked(host[:-1] + adsorbate)).iloc[0]
    assert ("radical" in row["extrapolation"]) == is_radical == (row["sigma_eV"] > 1)


@pytest.mark.parametrize("count", [5, 20, 200])
def test_calibration_covers_nine_new_errors_in_ten(count):
    random = np.random.default_rng(0)
    bounds = [conformal_factor(random.normal(size=count), np.ones(count)) for _ in range(2000)]
    inside = np.abs(random.normal(size=2000)) <= INTERVAL_SIGMAS * np.array(bounds)
    assert inside.mean() == pytest.approx(0.9, abs=0.025)


def test_metrics_of_a_worked_example():
    found = metrics(np.array([0.1, -0.1, 0.5, -0.5]), np.array([0.1, -0.3, 0.1, -0.7]), np.ones(4))
    expected = {"mae": 0.2, "mdae": 0.2, "rmse": 0.06**0.5, "r2": 1 - 0.24 / 0.52, "f1": 0.5}
    assert {name: found[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize(
    ("layer", "message"),
    [
        ({"model": {"widht": 8}}, "widht: unknown key"),
        ({"trian": {"epochs": 8}}, "trian: unknown key"),
        ({"train": {"epochs": 0}}, "epochs"),
        ({"train": 5}, "is a group"),
        ({"model": {"name": "cgnn"}}, "choose from"),
        ({"model": {"name": "be-ogcnn", "preset": "big"}}, "its presets: paper"),
    ],
)
def test_a_wrong_setting_is_refused_by_name(layer, message):
    with pytest.raises(SabatierError, match=message):
        resolve_settings(layer)
