"""Stored bundles and records: old ones open, and newer or damaged ones are refused."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sabatier
from sabatier.data.records import FORMAT_VERSION as RECORDS_VERSION
from sabatier.data.records import Records
from sabatier.errors import SabatierError
from sabatier.models.bundle import FORMAT_VERSION as BUNDLE_VERSION
from sabatier.screening.model import Model
from sabatier.screening.shipped import SHIPPED, SHIPPED_FOLDER
from tests import samples

# One folder for each released version. They are never written again.
FORMATS = Path(__file__).parents[1] / "formats"


def stored_records(version):
    return Records.load(FORMATS / f"records-{version}")


@pytest.mark.parametrize("version", range(1, RECORDS_VERSION + 1))
def test_records_of_each_version_open_whole(version):
    records = stored_records(version)
    assert list(records.table["adsorbate"]) == ["H", "H", "CO", "H", "H", ""]
    assert list(records.structures.sizes) == [28, 28, 29, 28, 20, 4]
    assert records.table["e_ads"].notna().sum() == 5
    assert np.isfinite(records.d_band).sum() == 4


@pytest.mark.parametrize("name", ["sitenet", "be-ogcnn"])
@pytest.mark.parametrize("version", range(1, BUNDLE_VERSION + 1))
def test_a_bundle_of_each_version_predicts_what_it_did(version, name):
    folder = FORMATS / f"bundle-{version}-{name}"
    expected = pd.read_csv(folder / "predicted.csv")
    found = sabatier.load(folder).predict(map(stored_records(1).structures.to_atoms, range(5)))
    np.testing.assert_allclose(found[expected.columns], expected, atol=1e-4)


def newer(file):
    file.write_text(json.dumps(json.loads(file.read_text()) | {"format_version": 99}))


def flipped(file):
    content = bytearray(file.read_bytes())
    content[-9] ^= 1
    file.write_bytes(content)


def truncated(file):
    file.write_bytes(file.read_bytes()[:40])


@pytest.mark.parametrize(
    ("file", "damage", "message"),
    [
        ("bundle-1-sitenet/bundle.json", newer, "upgrade Sabatier"),
        ("bundle-1-sitenet/bundle.json", truncated, "damaged"),
        ("bundle-1-sitenet/bundle.json", Path.unlink, "not a model bundle"),
        ("bundle-1-sitenet/weights.safetensors", flipped, "damaged"),
        ("bundle-1-sitenet/weights.safetensors", truncated, "damaged"),
        ("records-1/records.json", newer, "upgrade Sabatier"),
        ("records-1/table.parquet", flipped, "damaged"),
        ("records-1/structures.safetensors", truncated, "damaged"),
    ],
)
def test_a_newer_or_damaged_file_is_refused(tmp_path, file, damage, message):
    folder, name = file.split("/")
    shutil.copytree(FORMATS / folder, tmp_path / folder)
    damage(tmp_path / folder / name)
    with pytest.raises(SabatierError, match=message):
        (sabatier.load if folder.startswith("bundle") else Records.load)(tmp_path / folder)


def test_a_bundle_carries_its_own_graph_rule(tmp_path):
    bundle = samples.small_bundle("be-ogcnn", {"graph": {"tolerance": 0.35}})
    bundle.save(tmp_path)
    loaded, frames = sabatier.load(tmp_path), samples.structures(8)
    assert loaded.bundle.graph_settings.tolerance == 0.35
    pd.testing.assert_frame_equal(loaded.predict(frames), Model(bundle).predict(frames))


def test_the_shipped_models_are_small_carded_and_from_mit_data_only():
    assert sum(file.stat().st_size for file in SHIPPED_FOLDER.rglob("*.*")) < 5e6
    sources = {s.name for name in SHIPPED for s in sabatier.load(name).bundle.manifest.sources}
    assert sources == {"clusters", "gamenet"}
    for name in SHIPPED:
        assert "MIT" in (SHIPPED_FOLDER / name / "model-card.md").read_text(encoding="utf-8")


def test_the_shipped_hydrogen_model_knows_its_chemistry_and_its_limits():
    frames = [samples.cluster(length=4) for _ in range(3)]
    for atoms, metal in zip(frames, ("Pt", "Ag", "Hf"), strict=True):
        atoms.symbols[:-1] = metal
    platinum, silver, hafnium = sabatier.load().predict(frames).itertuples()
    assert platinum.energy_eV < -0.3 < 0 < silver.energy_eV
    assert (platinum.functional, platinum.reference) == ("PBE", "* + 1/2 H2 -> H*")
    assert np.isnan(hafnium.energy_eV)
    assert "Hf" in hafnium.problem
