import shutil
import subprocess
import sys

import mlflow
import pandas as pd
import pytest

from sabatier.errors import SabatierError
from sabatier.tracking.registry import download_bundle, register_model, versions
from sabatier.tracking.runs import log_run
from sabatier.tracking.signature import SIGNATURE
from sabatier.tracking.store import open_store

LOG_ONE = "from sabatier.tracking.runs import log_run; log_run('e', 'same', key='k')"


@pytest.fixture(scope="module")
def raced(tmp_path_factory):
    """A store that two processes created at once, each logging the same run."""
    folder = tmp_path_factory.mktemp("raced")
    racers = [subprocess.Popen([sys.executable, "-c", LOG_ONE], cwd=folder) for _ in range(2)]
    assert [racer.wait() for racer in racers] == [0, 0]
    return folder


@pytest.fixture
def project(raced, tmp_path, monkeypatch):
    folder = shutil.copytree(raced, tmp_path / "my runs #1, 100% ü")
    monkeypatch.chdir(folder)
    return folder


def runs_of(experiment):
    with open_store() as client:
        return client.search_runs([client.get_experiment_by_name(experiment).experiment_id])


def register(folder):
    bundle = folder / "bundle"
    bundle.mkdir(exist_ok=True)
    (bundle / "bundle.json").write_text("{}")
    run = log_run("e", "trained", artifacts=[bundle], key="run")
    loader = "sabatier.tracking.served"
    return run, register_model("m", run, loader, bundle, SIGNATURE, "key", alias="champion")


def test_two_processes_log_a_keyed_run_once(project):
    assert len(runs_of("e")) == 1


def test_a_run_holds_what_was_logged(project):
    (project / "note.txt").write_text("x")
    curves = pd.DataFrame({"epoch": range(1, 1201), "loss": range(1200, 0, -1)})
    parent = log_run("study", "all")
    scores = {"valid": {"mae": 0.1, "r2": float("nan")}}
    run = log_run(
        "study",
        "one",
        {"model": {"width": 8}, "dimenet++": 1},
        scores,
        curves,
        [project / "note.txt"],
        None,
        parent,
    )
    with open_store() as client:
        data = client.get_run(run).data
        assert data.params == {"model.width": "8", "dimenet__": "1"}
        assert data.metrics == pytest.approx(
            {"valid.mae": 0.1, "valid.r2": float("nan"), "loss": 1}, nan_ok=True
        )
        assert len(client.get_metric_history(run, "loss")) == 1200
        assert [file.path for file in client.list_artifacts(run)] == ["note.txt"]
        assert client.get_parent_run(run).info.run_id == parent


def test_a_moved_store_finds_its_models_and_leaves_the_old_place_alone(project, monkeypatch):
    run, _ = register(project)
    moved = project.rename(project.with_name("moved"))
    monkeypatch.chdir(moved / "bundle")
    for uri in ("models:/m@champion", "models:/m/1", f"runs:/{run}", f"runs:/{run}/bundle"):
        assert (download_bundle(uri) / "bundle.json").read_text() == "{}"
    log_run("e", "later", artifacts=[moved / "bundle"])
    assert not project.exists()


def test_emptied_artifacts_are_logged_again(project):
    first = register(project)
    assert register(project) == first
    shutil.rmtree(project / "mlruns")
    assert register(project) != first
    assert len(versions("m")) == 1
    assert (download_bundle("models:/m@champion") / "bundle.json").exists()


def test_an_experiment_deleted_in_the_ui_is_brought_back(project):
    with open_store() as client:
        client.delete_experiment(client.get_experiment_by_name("e").experiment_id)
    log_run("e", "next")
    assert "next" in [run.info.run_name for run in runs_of("e")]


def test_a_registered_model_holds_no_pickle_and_pins_plain_versions(project):
    register(project)
    folder = download_bundle("models:/m@champion").parents[1]
    assert not [f for f in folder.rglob("*") if f.suffix in (".pkl", ".pt", ".pth", ".pyc")]
    pins = (folder / "requirements.txt").read_text()
    assert f"mlflow=={mlflow.__version__}" in pins and "torch==" in pins and "+" not in pins


def test_unknown_models_and_damaged_stores_are_named(project, tmp_path, monkeypatch):
    with pytest.raises(SabatierError, match="absent"):
        download_bundle("models:/absent@champion")
    (project / "mlflow.db").write_bytes(b"not a database" * 100)
    with pytest.raises(SabatierError, match=r"mlflow\.db cannot be used"):
        log_run("e", "next")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SabatierError, match=r"no mlflow\.db"):
        download_bundle("models:/m@champion")
