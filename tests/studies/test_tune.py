import json
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from sabatier.cli.stages.plan import resolve_runs
from sabatier.data.splits import SplitSettings, assign_parts
from sabatier.data.survey import surveyed
from sabatier.errors import SabatierError
from sabatier.tracking.store import open_store
from sabatier.training import workbench
from sabatier.training.settings import resolve_settings
from sabatier.training.sweep.outcome import choose, summarise
from sabatier.training.sweep.problem import Problem, Sweep
from sabatier.training.sweep.search import local_storage, search
from sabatier.training.sweep.trial import Trial
from tests import samples

RATES = {"train.learning_rate": {"low": 1e-5, "high": 0.05, "log": True}}
TINY = ["model.width=8", "model.depth=1", "train.epochs=2", "folds=2", "confirm=2"]
TINY += ["space.model.width=[4,8]", "space.model.depth=[1]", "dataset=starter"]


def problem_of(records=None, split=None, **keys):
    records = surveyed(records or samples.records(24, crystals=4))
    start = {"model": {"name": "be-cgcnn", "width": 8, "depth": 1}, "train": {"epochs": 4}}
    usual = {"space": RATES, "trials": 6, "folds": 2, "round_size": 2, "random_trials": 2}
    sweep = Sweep.parse(start | usual | keys, "sweep")
    settings = resolve_settings(sweep.start(records))
    return Problem.pose(sweep, settings, records, split or SplitSettings(test=0.2))


def outcomes(trials):
    return sorted((t.index, t.state, t.params, t.curve) for t in trials)


def run(problem, folder, **options):
    return list(search(problem, local_storage(folder), **{"workers": 1} | options))


def options(*assignments):
    return [word for assignment in (*TINY, *assignments) for word in ("--set", assignment)]


def test_no_test_label_reaches_a_trial_and_each_other_row_validates_once():
    records = surveyed(samples.records(24, crystals=4))
    is_test = assign_parts(records, SplitSettings(test=0.2)) == "test"
    changed = replace(records, table=records.table.assign(e_ads=records.table["e_ads"] + is_test))
    problem = problem_of(records)
    assert is_test.any()
    assert problem.name == problem_of(changed).name
    assert not problem.records.table["id"].isin(records.table["id"][is_test]).any()
    validated = sum(parts == "valid" for parts in problem.folds)
    assert list(validated) == list(problem.records.table["e_ads"].notna())


def test_folds_keep_the_groups_of_the_project_together():
    records = samples.records(24)
    records.table["group"] = [str(k // 3) for k in range(24)]
    problem = problem_of(records, SplitSettings(method="group"))
    for parts in problem.folds:
        assert pd.Series(parts).groupby(problem.records.table["group"]).nunique().max() == 1


def test_poor_trials_are_pruned_and_graphs_are_built_once(tmp_path, monkeypatch):
    built, real = [], workbench.build_graphs
    monkeypatch.setattr(workbench, "build_graphs", lambda *a: built.append(0) or real(*a))
    trials = run(problem_of(trials=12, random_trials=12), tmp_path)
    pruned = [trial for trial in trials if trial.state == "pruned"]
    assert pruned
    assert all(len(trial.curve) < len(trials[0].curve) for trial in pruned)
    assert trials[0].params == {"train.learning_rate": problem_of().start.train.learning_rate}
    assert len(built) == 1


def test_a_sweep_stopped_within_a_round_or_run_on_workers_has_the_same_trials(tmp_path):
    whole = run(problem_of(), tmp_path / "whole")
    run(problem_of(trials=3), tmp_path / "parts")
    assert outcomes(run(problem_of(), tmp_path / "parts")) == outcomes(whole)
    assert outcomes(run(problem_of(), tmp_path / "workers", workers=2)) == outcomes(whole)
    assert len({str(trial.params) for trial in whole}) == 6


def test_trials_of_other_data_or_settings_are_not_reused():
    relabelled = samples.records(24, crystals=4)
    relabelled.table["e_ads"] *= 2
    others = problem_of(), problem_of(relabelled), problem_of(train={"epochs": 5})
    assert len({problem.name for problem in others}) == 3
    assert problem_of(trials=99).name == others[0].name


def test_a_trial_that_diverges_stops_no_other(tmp_path):
    problem = problem_of(space={"train.learning_rate": [1e30]}, trials=2)
    trials = run(problem, tmp_path)
    assert [trial.state for trial in trials] == ["complete", "failed"]
    assert "diverged" in str(trials[1])


def test_the_front_of_error_against_speed():
    points = [(0.20, 3.0), (0.10, 9.0), (0.105, 4.0), (0.30, 1.0), (0.25, 5.0)]
    trials = [
        Trial(k, "complete", {"train.learning_rate": 1e-3 * (k + 1)}, [error], [error], ms)
        for k, (error, ms) in enumerate(points)
    ]
    assert {name: trial.index for name, trial in choose(trials).items()} == {"tuned": 1, "fast": 2}
    summary = summarise(problem_of(objectives="error-and-speed"), trials, pd.DataFrame())
    assert list(summary.tables["Trials"]["pareto_front"]) == [True, True, True, True, False]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"space": {"model.widht": [1, 2]}}, "widht: unknown key"),
        ({"space": {"model.width": {"low": 8, "high": 4}}}, "low must be below high"),
        ({"space": {"model.width": {"low": 0, "high": 4}}}, "greater than or equal to 1"),
        ({"space": {"model.width": 8}}, "give a list of choices"),
        ({"space": {"train.seed": [1, 2]}}, "cannot vary"),
        ({"vary": ["model"]}, "vary: name keys"),
        ({"folds": 50}, "distinct groups"),
    ],
)
def test_a_faulty_space_is_named(keys, message):
    with pytest.raises(SabatierError, match=message):
        problem_of(**keys).draw_folds(0)


def test_a_weight_with_no_labels_is_not_searched():
    weights = {"train.weights": {"d_band": [1, 2], "total_energy": [1, 2]}}
    problem = problem_of(samples.records(24), space=weights)
    assert list(problem.space) == ["train.weights.total_energy"]
    assert problem.start.train.weights.d_band == 0


def test_a_damaged_storage_is_named(tmp_path):
    (tmp_path / "trials.db").write_text("not a database" * 100)
    with pytest.raises(SabatierError, match="storage cannot be used"):
        run(problem_of(), tmp_path)


def test_the_projects_own_parameters_are_never_overwritten(cli, project):
    done = cli("tune", "--out", ".")
    assert done.returncode == 1
    assert "would overwrite" in done.stderr


def stored_trials(database):
    if not database.exists():
        return 0
    with closing(sqlite3.connect(database, timeout=60)) as connection:
        return connection.execute("SELECT count(*) FROM trials").fetchone()[0]


def test_a_killed_sweep_resumes_and_gives_parameters_for_the_pipeline(cli, project):
    command = ["tune", "--preset", "speed", "--workers", "1", *options("trials=6")]
    out = project / "outputs" / "tune"
    with subprocess.Popen([sys.executable, "-m", "sabatier", *command], env=os.environ) as first:
        while stored_trials(out / "trials.db") < 2:
            assert first.poll() is None
            time.sleep(0.02)
        first.kill()
    assert not (out / "params.yaml").exists()
    done = cli(*command)
    assert done.returncode == 0, done.stderr
    trials = pd.read_csv(out / "tables" / "trials.csv")
    assert list(trials["trial"]) == list(range(6))
    assert stored_trials(out / "trials.db") == 6

    with open_store() as client:
        runs = client.search_runs([client.get_experiment_by_name("sabatier-tune").experiment_id])
    [parent] = [run for run in runs if "mlflow.parentRunId" not in run.data.tags]
    nested = [run for run in runs if run.data.tags.get("mlflow.parentRunId") == parent.info.run_id]
    assert sorted(run.info.run_name for run in nested) == [f"trial {k}" for k in range(6)]
    assert parent.data.metrics["valid_mae"] == pytest.approx(trials["valid_mae"].min())

    text = (out / "params.yaml").read_text()
    assert text.startswith(Path("params.yaml").read_text().splitlines()[0])
    tuned = resolve_runs(yaml.safe_load(text))["be-ogcnn-tuned"]
    best = trials.iloc[trials["valid_mae"].idxmin()]
    assert tuned.model.width == best["model.width"]
    assert tuned.train.learning_rate == pytest.approx(best["train.learning_rate"])
    assert tuned.train.epochs == 2
    scores = json.loads((out / "metrics.json").read_text())
    assert scores["tuned"]["valid_mae"] <= scores["start"]["valid_mae"]
    assert np.isfinite(pd.read_csv(out / "tables" / "fresh-runs.csv")["mae"]).all()
