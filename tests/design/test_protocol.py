from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import r2_score, root_mean_squared_error
from sklearn.utils.estimator_checks import check_estimator

from benchmarks.design import sisso
from sabatier.screening.design import protocol
from sabatier.screening.design.regressors import REGRESSORS, fit_regressors, predict_targets
from sabatier.screening.design.sisso import SissoRegressor


def test_sisso_reproduces_the_six_reference_errors(shared_data):
    results = list(sisso(shared_data))
    assert [row["RMSE"] for row in results] == [row["reference"] for row in results]


def test_sisso_finds_a_planted_formula():
    a, b, c = (x := np.random.default_rng(0).uniform(1, 3, (60, 3))).T
    model = SissoRegressor(dimensions=2, kept=20).fit(x, 1 + 2 * a / b - 3 * c**2)
    assert model.formula(["a", "b", "c"]) == "1 - 3 * (c^2) + 2 * (a / b)"
    assert np.isfinite(model.predict([[1, 0, 1]])).all()
    deeper = SissoRegressor(dimensions=1, rounds=2).fit(x, (a + b) / c)
    assert deeper.rmse_[0] < 1e-9


def test_sisso_adds_only_like_units():
    x = np.random.default_rng(0).normal(size=(40, 2))
    errors = [
        SissoRegressor(1, units=units).fit(x, x.sum(axis=1)).rmse_[0]
        for units in (["eV", "eV"], ["eV", "Å"])
    ]
    assert errors[0] < 1e-9 < 0.1 < errors[1]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_sisso_is_a_scikit_learn_estimator():
    assert any(result["status"] == "passed" for result in check_estimator(SissoRegressor()))


@pytest.mark.parametrize("name", REGRESSORS)
def test_each_regressor_learns(example_table, name):
    train, test = (example_table.take(r) for r in protocol.folds(example_table.groups, 4, 0)[0])
    predicted = predict_targets(fit_regressors(name, train), test.space, test.combinations)
    assert r2_score(test.values[:, :2], predicted[:, :2]) > 0.4


def test_an_element_pair_stays_on_one_side(example_table):
    pairs = example_table.combinations[:, :2]
    rows = np.vstack([example_table.combinations, example_table.combinations[:, [1, 0, 2]]])
    groups = example_table.space.groups(rows)
    assert (groups[: len(pairs)] == groups[len(pairs) :]).all()
    for train, test in [*protocol.random_splits(groups, 50, 0), *protocol.folds(groups, 10, 0)]:
        assert not {frozenset(r[:2]) for r in rows[train]} & {frozenset(r[:2]) for r in rows[test]}


def test_scores_match_the_libraries_and_skip_gaps():
    true, predicted = np.random.default_rng(0).normal(size=(2, 30))
    pair = true[1:], predicted[1:]
    expected = [stats.pearsonr(*pair)[0], r2_score(*pair), root_mean_squared_error(*pair)]
    true[0] = np.nan
    assert protocol.scores(true[:, None], predicted[:, None])[0] == pytest.approx(expected)


def test_held_out_labels_touch_neither_the_fit_nor_the_choice(example_table, monkeypatch):
    monkeypatch.setenv("SABATIER_WORKER", "1")
    table = example_table.take(np.arange(0, 80, 2))
    test = protocol.folds(table.groups, protocol.FOLDS, 0)[0][1]
    spoilt = replace(table, values=table.values.copy())
    spoilt.values[test] += 50
    first, second = (protocol.compare_regressors(t, 0, 3, ["LR", "KNR"]) for t in (table, spoilt))
    assert first.nested[test] == pytest.approx(second.nested[test])
    assert first.nested != pytest.approx(second.nested)
    assert (first.chosen, len(first.splits)) == ("LR", 2 * 3 * 3)
    first, second = (protocol.cross_validate_model(t, 0) for t in (table, spoilt))
    assert first.probability[test] == pytest.approx(second.probability[test])


def test_hit_rates_for_one_two_and_all_criteria(example_table):
    values = np.array([[-1, -1, 0], [-1, -1, 1], [-1, 1, 1], [1, 1, 1.0]])
    table = replace(example_table.take(np.arange(4)), values=values)
    rates = protocol.hit_rates(table, values[[3, 0, 0, 3]], np.array([0.9, 0.8, 0.1, 0.2]))
    assert rates["thresholding"].tolist() == [1, 0.5, 0, 0.5, 0, 0, 0]
    assert rates["ranking"].tolist() == [1, 1, 0.5, 1, 0.5, 0.5, 0.5]
