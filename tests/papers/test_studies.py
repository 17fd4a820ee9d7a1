"""The three pipelines, on invented labels at a toy size."""

import json
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import yaml
from mlflow import MlflowClient

from sabatier.data.records import Records
from sabatier.data.survey import surveyed
from sabatier.errors import SabatierError
from sabatier.models.table import NETWORKS, is_installed
from sabatier.training.presets import read_params
from sabatier.training.studies import datasets
from sabatier.training.studies.leaderboard import margins
from sabatier.training.studies.runner import run_plan
from sabatier.training.studies.table import study_class
from tests import samples
from tests.conftest import REPOSITORY

TOY = {"model": {"width": 4}, "train": {"epochs": 1}}


def params(name, preset=None):
    return read_params(REPOSITORY / "pipelines" / name / "params.yaml", preset, {})


def study(name, **keys):
    return study_class(name).parse(params(name) | TOY | keys, name)


@pytest.fixture(scope="module")
def sets():
    def named(name, rows, **columns):
        records = samples.records(90, source=name).take(rows)
        table = records.table.assign(set=name, group=(rows // 3).astype(str), **columns)
        return surveyed(replace(records, table=table))

    metals = named("metals", np.arange(45), family="group3S")
    copy = metals.take(np.array([0]))
    copy = replace(copy, table=copy.table.assign(id="copy"))
    return {
        "metals": metals,
        "reversed": metals.take(np.arange(45)[::-1]),
        "repeating": Records.concatenate([metals, copy]),
        "large": named("large", np.arange(45, 50), family="Plastics"),
        "oxides": named("oxides", np.arange(50, 90), oxide=np.repeat(list("abc"), [8, 20, 12])),
    }


@pytest.fixture(autouse=True)
def catalogue(sets, monkeypatch):
    monkeypatch.setattr(datasets, "load_dataset", sets.get)


def summary_of(chosen, folder):
    return chosen.summarise(run_plan(chosen.plan(), folder, workers=1))


@pytest.mark.parametrize("name", ["game-net", "lei", "leaderboard"])
@pytest.mark.parametrize("preset", ["quick", "paper"])
def test_every_preset_holds_valid_settings(name, preset):
    chosen = study_class(name).parse(params(name, preset), name)
    assert {chosen.settings(m, 0).name for m in chosen.models if is_installed(m)} <= set(NETWORKS)
    assert name != "leaderboard" or set(chosen.models) == set(NETWORKS)


def game_net(**keys):
    return study("game-net", metals="repeating", large="large", oxides="oxides", epochs={}, **keys)


def test_nested_cross_validation_tests_each_structure_four_times():
    plan = game_net(runs={"metals": {"game-net": 20}}, left_out=0).plan()
    table, parts = plan.datasets["all"].table, np.array([run.parts for run in plan.runs])
    metals = (table["source"] == "metals").to_numpy()
    assert "copy" not in set(table["id"])
    assert len(np.unique(parts, axis=0)) == 20
    for part, times in ("test", 4), ("valid", 4), ("train", 12):
        assert set((parts[:, metals] == part).sum(axis=0)) == {times}
    assert set((parts[:5, metals] == "test").sum(axis=0)) == {1}
    assert (parts[:, ~metals] == "test").all()


def test_transfer_runs_train_on_their_own_hosts_and_score_every_held_out_row(tmp_path):
    runs = {hosts: {"game-net-ox": 1} for hosts in ("metals", "oxides", "both")}
    chosen = game_net(runs=runs, left_out=2)
    plan = chosen.plan()
    table = plan.datasets["all"].table
    seen = [set(table["source"][np.isin(run.parts, ["train", "valid"])]) for run in plan.runs]
    assert seen == [{"metals"}, {"oxides"}, {"metals", "oxides"}, {"oxides"}, {"oxides"}]
    for run, oxide in zip(plan.runs[3:], "bc", strict=True):
        assert list(run.parts == "test") == list(table["oxide"] == oxide)
    tables = summary_of(chosen, tmp_path).tables
    counts = tables["Test errors"].set_index(["trained_on", "tested_on"])["predictions"]
    assert counts["metals", "oxides"] == (table["source"] == "oxides").sum()
    assert counts["metals", "large molecules"] == 5
    assert list(tables["By chemical family"]["family"]) == ["CxHyS", "Plastics"]


def test_the_lei_study_reports_the_papers_four_errors(tmp_path):
    models, boards = ["lei-knn", "plain-knn"], {"metals": {"splits": ["random"]}}
    (errors,) = summary_of(
        study("lei", models=models, datasets=boards, model={}), tmp_path
    ).tables.values()
    assert list(errors["model"]) == models
    assert (errors[["mdae", "mae", "rmse", "marpd"]].nunique() == 2).all()


def leaderboard(**keys):
    boards = {"metals": {"splits": ["random", "group"]}}
    usual = {"models": ["game-net", "lei-boosting"], "challenger": "game-net", "zero_shot": {}}
    return study("leaderboard", **{"datasets": boards} | usual | keys)


def test_models_share_each_split_and_a_shortened_run_says_so(sets):
    runs = leaderboard(train={"epochs": 50}, rows_seen={"game-net": 100}).plan().runs
    for short, full in runs[:2], runs[2:]:
        assert list(short.parts) == list(full.parts)
        epochs = np.ceil(100 / (short.parts == "train").sum())
        assert (short.settings.train.epochs, short.labels["epochs"]) == (
            epochs,
            f"{epochs:g} of 50",
        )
        assert full.labels["epochs"] == "in full"
    assert pd.Series(runs[2].parts).groupby(sets["metals"].table["group"]).nunique().max() == 1


def test_another_form_of_a_set_takes_its_parts_by_id():
    boards = {
        "metals": {"splits": ["random"]},
        "reversed": {"splits": ["random"], "like": "metals"},
    }
    own, other = leaderboard(datasets=boards, models=["game-net"]).plan().runs
    assert list(other.parts) == list(own.parts[::-1])


def test_a_missing_extra_is_left_out_with_a_note(monkeypatch):
    monkeypatch.setattr("sabatier.models.table.find_spec", lambda name: None)
    plan = leaderboard(models=["game-net", "alignn"]).plan()
    assert {run.labels["model"] for run in plan.runs} == {"game-net"}
    assert any("not installed: alignn" in note for note in plan.notes)
    with pytest.raises(SabatierError, match="each needs its extra"):
        leaderboard(models=["alignn"]).plan()


def test_no_test_error_is_shown_until_it_is_asked_for(tmp_path):
    emt = {"emt": {"calculator": "ase.calculators.emt:EMT", "rows": 2}}
    hidden = summary_of(leaderboard(reveal_test=False, zero_shot=emt), tmp_path).tables
    shown = summary_of(leaderboard(reveal_test=True), tmp_path).tables
    assert not any("test" in table.to_csv() for table in hidden.values())
    assert list(hidden["Zero-shot emt"]["rows"]) == [2]
    pd.testing.assert_frame_equal(
        shown["Leaderboard"].drop(columns="test_mae"), hidden["Leaderboard"]
    )


def test_the_margin_is_over_the_best_other_model_of_each_part():
    errors = {"model": list("abc"), "valid_mae": [0.08, 0.1, 0.2], "test_mae": [0.3, 0.4, 0.2]}
    found = margins(pd.DataFrame({"dataset": "d", "split": "random"} | errors), "a").iloc[0]
    assert (found["valid_rival"], found["valid_margin"]) == ("b", pytest.approx(20))
    assert (found["test_rival"], found["test_margin"]) == ("c", pytest.approx(-50))


def test_dvc_runs_the_leaderboard_and_mlflow_gets_a_run_for_each_row(tmp_path):
    for folder in ("src/sabatier", "scripts", "data", "pipelines/leaderboard"):
        ignored = shutil.ignore_patterns("__pycache__", "outputs")
        shutil.copytree(REPOSITORY / folder, tmp_path / folder, ignore=ignored)
    values = {
        "models": ["sitenet", "lei-boosting"],
        "datasets": {"starter": {"splits": ["random"]}},
    }
    pipeline = tmp_path / "pipelines" / "leaderboard"
    (pipeline / "params.yaml").write_text(yaml.safe_dump(values | TOY))
    for command in (["init", "--no-scm"], ["repro", pipeline / "dvc.yaml"]):
        subprocess.run(["dvc", *command], cwd=tmp_path, check=True)
    metrics = json.loads((pipeline / "outputs" / "metrics.json").read_text())
    client = MlflowClient(f"sqlite:///{tmp_path / 'mlflow.db'}")
    experiment = client.get_experiment_by_name("sabatier-study-leaderboard")
    runs = client.search_runs([experiment.experiment_id], "metrics.valid_mae > 0")
    assert {run.info.run_name: run.data.metrics for run in runs} == metrics
    assert len(metrics) == 2
    assert all(set(row) == {"valid_mae", "train_seconds", "predict_ms"} for row in metrics.values())
