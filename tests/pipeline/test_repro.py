"""What one `dvc repro` leaves, and what the next one does."""

import json
import shutil

import pandas as pd
import pytest

from tests.pipeline.projects import MODEL, stages_run

ALWAYS = {"fetch", "register"}
SCORES = ["mae", "rmse", "mdae", "marpd", "r2", "precision", "recall", "f1"]
SCORES += ["true_positives", "false_positives", "false_negatives", "true_negatives"]


def test_an_offline_clone_says_why_it_uses_the_starter_and_marks_it(finished):
    output = (finished.root.parent / "first run.log").read_text()
    assert "clusters cannot be had" in output and "Using the dataset starter" in output
    assert "Dataset starter (EMT energies, not DFT)" in output
    assert finished.read_json("metrics.json")["note"] == "EMT energies, not DFT"
    assert "not DFT" in finished.store.get_registered_model(MODEL).description
    assert all("not DFT" in run.data.tags["mlflow.note.content"] for run in finished.runs())


def test_the_champion_is_the_best_by_validation(finished):
    errors = {
        name: finished.read_json(f"outputs/runs/{name}/bundle.json")["validation"]["mae"]
        for name in ("be-ogcnn", "sitenet")
    }
    champion = finished.store.get_model_version_by_alias(MODEL, "champion")
    best = min(errors, key=errors.get)
    assert champion.tags["run"] == finished.read_json("metrics.json")["best"] == best


def test_each_run_is_logged_in_full(finished):
    runs = {run.info.run_name: run for run in finished.runs()}
    assert sorted(runs) == ["be-ogcnn", "sitenet"]
    for name, run in runs.items():
        params, metrics, run_id = run.data.params, run.data.metrics, run.info.run_id
        assert (params["model.name"], params["model.width"]) == (name, "8")
        assert {len(params[f"data.{k}_sha256"]) for k in ("dataset", "records", "split")} == {64}
        assert {f"test_{score}" for score in SCORES} <= metrics.keys()
        rows = pd.read_csv(finished.root / f"outputs/runs/{name}/predictions.csv")
        errors = (rows["energy_eV"] - rows["e_ads"])[rows["part"] == "test"]
        assert metrics["test_mae"] == pytest.approx(errors.abs().mean(), abs=1e-5)
        assert len(finished.store.get_metric_history(run_id, "curve/valid_mae")) == 2
        files = [
            f.path for at in (None, "bundle") for f in finished.store.list_artifacts(run_id, at)
        ]
        assert {"parity.png", "curves.png", "bundle/weights.safetensors"} <= set(files)


def test_the_gates_report_is_logged(finished):
    (run,) = finished.runs(f"{MODEL}-gate")
    assert run.data.metrics == finished.read_json("metrics.json")["records"]
    assert "report.html" in [f.path for f in finished.store.list_artifacts(run.info.run_id)]


def test_a_moved_checkout_trains_nothing_again_and_finds_its_champion(project):
    (project.root / "src/sabatier/graphs/__pycache__").mkdir(exist_ok=True)
    (project.root / "src/sabatier/graphs/__pycache__/new.pyc").write_text("x")
    assert stages_run(project.run("dvc", "repro")) == ALWAYS
    assert len(project.runs()) == len(project.store.search_model_versions()) == 2
    version = project.store.get_model_version_by_alias(MODEL, "champion").version
    place = project.store.get_model_version_download_uri(MODEL, version)
    assert place.startswith(project.root.as_uri())


def test_an_emptied_store_is_filled_again_without_training(project):
    (project.root / "mlflow.db").unlink()
    shutil.rmtree(project.root / "mlruns")
    assert stages_run(project.run("dvc", "repro")) == ALWAYS
    assert len(project.runs()) == 2
    champion = project.store.get_model_version_by_alias(MODEL, "champion")
    assert champion.tags["run"] == project.read_json("metrics.json")["best"]


def test_an_edit_to_one_network_retrains_it_alone(project):
    with (project.root / "src/sabatier/models/be_ogcnn.py").open("a") as source:
        source.write("# edited\n")
    before = project.read_json("metrics.json")
    # Training is seeded, so the same bundle comes out and nothing after it runs.
    assert stages_run(project.run("dvc", "repro", "evaluate")) == {
        "plan",
        "fetch",
        "train@be-ogcnn",
    }
    assert project.read_json("metrics.json") == before


def test_a_change_makes_its_own_stage_stale(project):
    with (project.root / "src/sabatier/graphs/site_graph.py").open("a") as source:
        source.write("# edited\n")
    project.set_params({"split": {"seed": 1}})
    stale = json.loads(project.run("dvc", "status", "--json"))
    assert stale.keys() - ALWAYS == {"plan", "graphs", "split"}


def test_a_single_dataset_is_strict(project):
    project.set_params(dataset="clusters")
    assert "clusters cannot be had" in project.run("dvc", "repro", "fetch", succeeds=False)


def test_the_default_moves_up_once_the_real_data_can_be_had(project, shared_data):
    project.run("dvc", "repro", "ingest", SABATIER_MIRROR=shared_data)
    table = pd.read_parquet(project.root / "outputs/records/table.parquet")
    assert set(table["functional"]) == {"PBE"}


def test_a_queued_experiment_is_compared_and_logged_in_the_real_store(project):
    before = project.read_json("metrics.json")
    change = "+runs.sitenet.train.epochs=4"
    project.run("dvc", "exp", "run", "--queue", "--name", "longer", "-S", change)
    output = project.run("dvc", "exp", "run", "--run-all")
    assert stages_run(output) == {"plan", "train@sitenet", "evaluate", *ALWAYS}
    assert project.read_json("metrics.json") == before

    (run,) = [run for run in project.runs() if run.data.tags.get("dvc.experiment") == "longer"]
    assert run.data.params["train.epochs"] == "4"
    difference = json.loads(project.run("dvc", "metrics", "diff", "HEAD", "longer", "--json"))
    error = difference["metrics.json"]["runs.sitenet.valid_mae"]["new"]
    assert error == pytest.approx(run.data.metrics["valid_mae"])
    champion = project.store.get_model_version_by_alias(MODEL, "champion")
    assert float(champion.tags["valid_mae"]) == pytest.approx(min(error, before["valid"]["mae"]))

    plots = json.loads(project.run("dvc", "plots", "diff", "HEAD", "longer", "--json"))
    assert not plots.get("errors") and len(plots["data"]) == 5
    assert plots["data"]["Parity of the best run"][0]["revisions"] == ["HEAD", "longer"]
