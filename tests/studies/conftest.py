import shutil

import pytest
from ase.io import write

from tests import samples
from tests.conftest import REPOSITORY


@pytest.fixture(scope="session")
def bundle_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bundle")
    samples.small_bundle("be-cgcnn").save(folder)
    return folder


@pytest.fixture
def small_tasks(monkeypatch):
    """Cut a few dozen structures into as many tasks as a large file would be."""
    monkeypatch.setattr("sabatier.screening.bulk.TASK_BYTES", 20_000)
    monkeypatch.setattr("sabatier.data.xyz.BLOCK_ATOMS", 150)


@pytest.fixture
def structure_file(tmp_path):
    write(tmp_path / "many.xyz", samples.structures(40))
    return tmp_path / "many.xyz"


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An empty project as the working folder, so that MLflow's store lands there."""
    shutil.copy(REPOSITORY / "params.yaml", tmp_path)
    (tmp_path / ".dvc").mkdir()
    monkeypatch.chdir(tmp_path)
    return tmp_path
