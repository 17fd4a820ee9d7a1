import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

from benchmarks.design import hit_shares, read_case
from sabatier.errors import SabatierError
from sabatier.screening.design import probability
from sabatier.screening.design.model import DesignModel
from sabatier.screening.design.process import Evidence, Process
from sabatier.screening.design.selection import next_batch, pareto_front


@pytest.fixture(scope="module")
def model(example_table):
    return DesignModel(example_table)


def test_the_gradient_matches_finite_differences(example_table):
    table = example_table.take(np.arange(20))
    table.values[3, 1] = np.nan
    evidence = Evidence(table.space, table.combinations, table.values)
    point = np.random.default_rng(0).normal(0, 0.5, len(evidence.centres))
    numeric = optimize.approx_fprime(point, lambda x: evidence(x)[0], 1e-6)
    assert evidence(point)[1] == pytest.approx(numeric, abs=1e-3)


def test_leave_one_out_equals_leaving_one_out(model):
    space, rows, found = model.table.space, model.table.combinations, model.process.found
    outputs = np.random.default_rng(0).normal(size=(len(rows), 4))
    alone = Process(space, rows[1:], outputs[1:], found).predict(rows[:1])
    assert Process(space, rows, outputs, found).left_out[:, :1] == pytest.approx(np.array(alone))


def test_the_joint_probability_matches_scipy():
    correlation = np.array([[1, 0.7, -0.4], [0.7, 1, -0.1], [-0.4, -0.1, 1]])
    low = np.array([[-np.inf, -1, 0.2], [0.5, -np.inf, -np.inf], [-2, -2, -2]])
    high = np.array([[0.3, 1, np.inf], [np.inf, 0, 1], [2, 2, 2]])
    law = stats.multivariate_t(shape=correlation * probability.T_SCALE**2, df=probability.FREEDOM)
    draws = law.rvs(200_000, random_state=0)[:, None]
    expected = ((low < draws) & (draws < high)).all(axis=2).mean(axis=0)
    assert probability.share_within(low, high, correlation) == pytest.approx(expected, abs=0.01)


def test_the_warp_is_undone():
    values = np.random.default_rng(0).lognormal(size=(50, 2)) * [1, -1]
    warp = probability.Warp.fit(values)
    assert warp.backward(warp.forward(values)) == pytest.approx(values)
    assert (abs(stats.skew(warp.forward(values))) < abs(stats.skew(values))).all()


def test_the_warp_goes_half_way_to_scipys_power():
    values = stats.zscore(np.random.default_rng(0).gamma(8, size=80))
    expected = (1 + stats.yeojohnson_normmax(values)) / 2
    assert probability.Warp.fit(values[:, None]).power == pytest.approx([expected], abs=0.005)


def test_labels_of_pure_noise_give_the_base_rate(example_table):
    values = np.random.default_rng(0).normal([0, 0, 0.7], 1, example_table.values.shape)
    table = replace(example_table, values=values)
    found = DesignModel(table).predict_combinations(table.combinations + np.array([1, 0, 0]))
    assert found.probability.mean() == pytest.approx(1 / 8, abs=0.05)
    assert found.probability.max() < 0.5


def test_a_prediction_depends_on_its_own_row_alone(model):
    rows = pd.DataFrame({"m": ["fe", "Qq", "W"], "X": "O", "support": "Support A"})
    together = model.predict(rows)
    pd.testing.assert_frame_equal(model.predict(rows[:1]), together[:1])
    assert together["problem"].tolist() == ["", "M is 'Qq', not an element", ""]
    assert together["probability"].isna().tolist() == [False, True, False]
    assert together["extrapolation"].tolist() == [False, False, True]
    assert model.predict(rows[1:2])["probability"].isna().all()


def test_symmetric_sites_can_be_swapped(example_table):
    table = replace(example_table, space=replace(example_table.space, symmetric=True))
    found = DesignModel(table).predict_combinations(np.array([[26, 8, 0], [8, 26, 0]]))
    assert found.median[0] == pytest.approx(found.median[1])


def test_a_saved_model_predicts_the_same_and_a_newer_one_is_refused(model, tmp_path):
    model.save(path := tmp_path / "model.json")
    rows = model.table.combinations[:5]
    pd.testing.assert_frame_equal(DesignModel.load(path).describe(rows), model.describe(rows))
    stored = json.loads(path.read_text())
    for change, cause in [({"format_version": 99}, "upgrade"), ({"values": [1]}, "damaged")]:
        path.write_text(json.dumps(stored | change))
        with pytest.raises(SabatierError, match=cause):
            DesignModel.load(path)


@given(st.lists(st.tuples(*[st.integers(0, 3)] * 3), min_size=1, max_size=20))
def test_the_pareto_front_is_what_nothing_beats(points):
    scores = np.array(points, dtype=float)
    beaten = [((scores >= row).all(axis=1) & (scores > row).any(axis=1)).any() for row in scores]
    assert (pareto_front(scores) != beaten).all()


def test_a_batch_spreads_its_bets(example_table):
    model = DesignModel(example_table.take(np.arange(0, 80, 3)))
    rows = model.table.space.untried(
        model.table.combinations, [np.arange(22, 31), np.arange(5, 10)]
    )
    chances = model.predict_combinations(rows).probability
    middling = rows[np.argsort(abs(chances - 0.5))[:12]]
    copies_first = np.vstack([middling[[0] * 6], middling[1:]])
    batch = next_batch(model, copies_first, 6, seed=0)
    assert len(set(batch)) == 6
    assert sum(at < 6 for at in batch) <= 3


def test_ranking_beats_thresholding_on_real_data(shared_data):
    result = next(hit_shares(read_case(shared_data, "dmsc_o2"), range(6)))
    assert result["ranking"] > result["thresholding"]
    assert result["90% coverage"] == pytest.approx(0.9, abs=0.05)
