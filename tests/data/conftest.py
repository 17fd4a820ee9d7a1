from functools import cache

import pytest

from sabatier.data.sources import load_sources
from tests.data import archive


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """No test sees the checkout's mirror, cache or MLflow store."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SABATIER_CACHE", str(tmp_path / "cache"))
    for name in ("SABATIER_MIRROR", "DVC_ROOT", "MLFLOW_TRACKING_URI"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def clean(tmp_path_factory):
    """Sixty adsorptions and twenty crystals under PBE."""
    folder = tmp_path_factory.mktemp("clean")
    archive.write(folder / "slabs.xyz", archive.adsorptions(60))
    archive.write(folder / "bulk.xyz", [archive.crystal(seed) for seed in range(20)])
    sets = [
        {"set": "slabs", "files": "slabs.xyz", "adsorption_energy": "ad"},
        {"set": "bulk", "files": "bulk.xyz"},
    ]
    card = archive.card(folder / "own.yaml", functional="PBE", total_energy="energy", sets=sets)
    return load_sources([card])


@pytest.fixture(scope="session")
def real(shared_data):
    """Reads a catalogue set from the mirror, once."""

    @cache
    def load(name):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("SABATIER_MIRROR", str(shared_data))
            return load_sources([name])

    return load
