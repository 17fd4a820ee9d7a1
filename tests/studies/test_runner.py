import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from sabatier.errors import SabatierError
from sabatier.reports.study import write_summary
from sabatier.training import workbench
from sabatier.training.evaluate import evaluate
from sabatier.training.studies import runner
from sabatier.training.studies.runner import run_plan
from sabatier.training.studies.statistics import mean_scores, paired_tests
from sabatier.training.studies.study import Figure, Plan, Run, Summary
from sabatier.training.train import train
from tests import samples

PARTS = np.array(["valid"] * 4 + ["test"] * 4 + ["train"] * 11 + ["unused"])


def plan_of(seeds, records=None, epochs=2):
    runs = [
        Run(
            {"model": "be-cgcnn", "seed": seed},
            "sample",
            PARTS,
            samples.small_settings("be-cgcnn", {"train": {"seed": seed, "epochs": epochs}}),
            tests={"more": ("sample", np.array([19]))},
        )
        for seed in range(seeds)
    ]
    return Plan({"sample": records or samples.records()}, runs)


@pytest.fixture
def calls(monkeypatch):
    """How often this process trains, and builds graphs."""
    counts = {"train": 0, "build_graphs": 0}

    def count(module, name):
        real = getattr(module, name)

        def counted(*arguments):
            counts[name] += 1
            return real(*arguments)

        monkeypatch.setattr(module, name, counted)

    count(runner, "train")
    count(workbench, "build_graphs")
    return counts


def test_a_run_gives_what_plain_training_gives(tmp_path):
    plan = plan_of(2)
    results = run_plan(plan, tmp_path, workers=1)
    records = plan.datasets["sample"]
    alone = evaluate(train(records, PARTS, plan.runs[1].settings).bundle, records, np.arange(4, 8))
    found = results.predictions.query("seed == 1 and part == 'test'")
    assert list(found["id"]) == list(alone["id"])
    np.testing.assert_allclose(found["energy_eV"], alone["energy_eV"], atol=1e-5)
    score = results.scores.query("seed == 1 and part == 'test'").iloc[0]
    assert score["mae"] == pytest.approx((alone["energy_eV"] - alone["e_ads"]).abs().mean(), 1e-4)
    assert score["train_rows"] == 11
    assert list(results.scores["part"][:3]) == ["valid", "test", "more"]


def test_validation_rows_are_scored_before_a_model_learns_from_them(tmp_path):
    records, settings = samples.records(), samples.small_settings("sitenet")
    results = run_plan(Plan({"sample": records}, [Run({}, "sample", PARTS, settings)]), tmp_path)
    before = train(records, PARTS, settings).bundle.manifest.validation["mae"]
    assert results.of_part("valid")[0]["mae"].item() == pytest.approx(before, rel=1e-3)


def test_workers_give_exactly_the_numbers_of_one_process(tmp_path):
    one, two = (run_plan(plan_of(3), tmp_path / str(n), workers=n) for n in (1, 2))
    pd.testing.assert_frame_equal(one.predictions, two.predictions, check_exact=True)


def test_only_missing_or_damaged_runs_are_trained_and_graphs_are_built_once(tmp_path, calls):
    first = run_plan(plan_of(3), tmp_path, workers=1)
    assert calls == {"train": 3, "build_graphs": 1}
    damaged = next(tmp_path.iterdir())
    damaged.write_bytes(damaged.read_bytes()[:-9])
    more = run_plan(plan_of(4), tmp_path, workers=1)
    assert calls == {"train": 5, "build_graphs": 2}
    pd.testing.assert_frame_equal(more.predictions.query("seed < 3"), first.predictions)
    run_plan(plan_of(4), tmp_path, workers=1)
    assert calls == {"train": 5, "build_graphs": 2}


def test_a_changed_label_or_setting_is_trained_again(tmp_path, calls):
    relabelled = samples.records()
    relabelled.table.loc[10, "e_ads"] += 0.1
    for plan in (plan_of(1), plan_of(1, relabelled), plan_of(1, epochs=1)):
        run_plan(plan, tmp_path, workers=1)
    assert calls["train"] == 3


def test_a_failing_run_is_named(tmp_path):
    run = Run({"fold": 3}, "sample", np.full(20, "train"), samples.small_settings("be-cgcnn"))
    with pytest.raises(SabatierError, match="fold 3: training needs"):
        run_plan(Plan({"sample": samples.records()}, [run]), tmp_path)


def test_intervals_and_paired_tests_agree_with_scipy():
    before, after = np.random.default_rng(0).normal(0.2, 0.02, (2, 20))
    scores = pd.DataFrame(
        {"size": 1, "task": ["a"] * 20 + ["b"] * 20, "seed": [*range(20), *range(19, -1, -1)]}
    ).assign(mae=[*before, *after[::-1]])
    means = mean_scores(scores, ["task"], ["mae"])
    assert means["mae"][0] + means["mae_ci95"][0] == pytest.approx(
        stats.ttest_1samp(before, 0).confidence_interval().high
    )
    test = paired_tests(scores, ["size"], "task", "a").iloc[0]
    assert test["p_value"] == pytest.approx(stats.ttest_rel(after, before).pvalue)
    assert test["change"] == pytest.approx((after - before).mean())


def test_a_summary_is_saved_and_users_text_stays_text(tmp_path):
    table = pd.DataFrame({"model": ["<b>a</b>", "=b"], "runs": 2, "mae": [0.1, np.nan]})
    figure = Figure("Errors", "bar", table, {"x": "model", "y": "mae"})
    write_summary(tmp_path, "Title", Summary({"Mean errors": table}, [figure]))
    assert json.loads((tmp_path / "metrics.json").read_text()) == {"b-a-b": {"mae": 0.1}, "b": {}}
    assert "<b>a</b>" not in (tmp_path / "report.html").read_text()
    assert "\n=b" not in (tmp_path / "tables" / "mean-errors.csv").read_text()
