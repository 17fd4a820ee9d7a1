import os
import shutil

import pytest
from filelock import FileLock

from tests.pipeline.projects import TINY, Project, copy_source


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """An offline clone after one tiny `dvc repro`. All workers share it, so leave it as it is."""
    base = tmp_path_factory.getbasetemp()
    base = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "finished"
    project = Project(base / "my catalysts")
    with FileLock(f"{base}.lock"):
        if not base.exists():
            copy_source(project.root)
            project.set_params(TINY, runs={"be-ogcnn": {}, "sitenet": {}})
            project.run("git", "init", "--quiet")
            output = project.run("dvc", "repro")
            project.commit()
            (base / "first run.log").write_text(output)
    assert (base / "first run.log").exists(), "the first `dvc repro` failed"
    return project


@pytest.fixture
def project(finished, tmp_path):
    """A copy to change."""
    return Project(shutil.copytree(finished.root, tmp_path / "copy", symlinks=True))
