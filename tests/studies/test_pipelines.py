"""The pipelines, run by the real DVC in a copy of the repository."""

import json
import os
import shutil
import subprocess

import pytest
import yaml

from tests.conftest import REPOSITORY

PIPELINES = ["tune", "architectures", "data-efficiency", "size-transfer", "geometry"]


def run(folder, *command):
    environment = os.environ | {"SABATIER_WORKERS": "1"}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def change(file, **keys):
    file.write_text(yaml.safe_dump(yaml.safe_load(file.read_text()) | keys))


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clone")
    ignored = shutil.ignore_patterns("outputs", "__pycache__", "cache", "tmp", "dvc.lock")
    for name in ("src", "data", "scripts", ".dvc", *(f"pipelines/{name}" for name in PIPELINES)):
        shutil.copytree(REPOSITORY / name, folder / name, ignore=ignored)
    for name in ("dvc.yaml", "params.yaml", "data.dvc", ".dvcignore", ".gitignore"):
        shutil.copy(REPOSITORY / name, folder)
    run(folder, "git", "init", "--quiet")
    return folder


def test_a_sweeps_result_is_trained_by_the_main_pipeline(clone):
    change(clone / "params.yaml", dataset="starter", runs={"be-cgcnn": {}})
    toy = {"trials": 2, "folds": 2, "confirm": 0, "model": {"width": 4}, "train": {"epochs": 1}}
    toy["vary"] = ["train.learning_rate"]
    change(clone / "pipelines/tune/params.yaml", presets={"quick": toy})
    run(clone, "dvc", "repro", "pipelines/tune/dvc.yaml")
    shutil.copy(clone / "pipelines/tune/outputs/params.yaml", clone)
    run(clone, "dvc", "repro", "--single-item", "plan")
    planned = json.loads((clone / "outputs/plan/runs/be-ogcnn-tuned.json").read_text())
    assert planned["settings"]["model"]["width"] == 4
    assert "train@be-ogcnn-tuned" in run(clone, "dvc", "stage", "list", "--name-only")


def test_a_study_runs_and_dvc_shows_its_metrics(clone):
    file = clone / "pipelines/architectures/params.yaml"
    toy = {"seeds": 1, "models": ["be-cgcnn"], "data": {"dataset": "starter", "sets": ["cluster"]}}
    change(file, presets={"quick": toy | {"model": {"width": 4}, "train": {"epochs": 1}}})
    run(clone, "dvc", "repro", "pipelines/architectures/dvc.yaml")
    shown = json.loads(run(clone, "dvc", "metrics", "show", "--json"))[""]["data"]
    assert (
        shown["pipelines/architectures/outputs/metrics.json"]["data"]["random/be-cgcnn"]["mae"] > 0
    )
