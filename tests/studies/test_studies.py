"""The main paper's studies, on the starter set at a toy size."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from sabatier.errors import SabatierError
from sabatier.options import merge
from sabatier.training.presets import read_params
from sabatier.training.studies import datasets, geometry
from sabatier.training.studies.runner import run_plan
from sabatier.training.studies.table import study_class
from tests.conftest import REPOSITORY

STUDIES = ["architectures", "data-efficiency", "size-transfer", "geometry"]
TOY = {"seeds": 2, "models": ["be-ogcnn"], "model": {"width": 4}, "train": {"epochs": 1}}


def params_file(name):
    return REPOSITORY / "pipelines" / name / "params.yaml"


@pytest.fixture(scope="module")
def starter():
    """A part of the starter set, with invented d-band centres on half of its crystals."""
    records = datasets.load_dataset("starter")
    records = records.take(records.table.groupby("set").sample(30, random_state=0).index.to_numpy())
    chosen = records.table["e_ads"].isna().to_numpy() & (np.arange(len(records)) % 2 == 0)
    atoms = records.structures
    return replace(records, d_band=np.where(chosen[atoms.owner], -atoms.numbers / 30, np.nan))


@pytest.fixture
def study(starter, monkeypatch):
    stretched = replace(starter.structures, positions=starter.structures.positions * 1.05)
    initial = replace(starter, structures=replace(stretched, cells=stretched.cells * 1.05))
    held = {"starter": starter, "initial": initial.take(np.arange(len(starter))[::-1])}
    for module in (datasets, geometry):
        monkeypatch.setattr(module, "load_dataset", held.get)

    def make(name, **keys):
        data = {"data": {"dataset": "starter", "sets": ["cluster"]}}
        values = read_params(params_file(name), None, merge(TOY, data, keys))
        return study_class(name).parse(values, name)

    return make


def summary_of(chosen, folder):
    return chosen.summarise(run_plan(chosen.plan(), folder, workers=1))


@pytest.mark.parametrize("name", STUDIES)
@pytest.mark.parametrize("preset", ["quick", "paper"])
def test_every_preset_holds_valid_settings(name, preset):
    chosen = study_class(name).parse(read_params(params_file(name), preset, {}), name)
    networks = {chosen.settings(m, 0).name for m in set(chosen.models) - {"allegro", "alignn"}}
    assert networks >= {"be-ogcnn", "sitenet"}


def test_architectures_share_each_split_and_hold_out_whole_compositions(study, tmp_path):
    chosen = study("architectures", models=["be-ogcnn", "whole-graph-readout"])
    plan = chosen.plan()
    table = plan.datasets["data"].table
    for one, other in zip(plan.runs[::2], plan.runs[1::2], strict=True):
        assert list(one.parts) == list(other.parts)
        assert (one.settings.model.readout, other.settings.model.readout) == ("adsorbate", "graph")
        if one.labels["split"] == "composition":
            assert pd.Series(one.parts).groupby(table["host"]).nunique().max() == 1
    errors, changes = summary_of(chosen, tmp_path).tables.values()
    assert list(errors["runs"]) == [2] * 4
    assert changes["change"][0] == pytest.approx(errors["mae"][1] - errors["mae"][0])


def test_data_efficiency_varies_only_the_training_rows_and_the_tasks(study, tmp_path):
    chosen = study("data-efficiency", sizes=[4, 8], split={"method": "random", "valid": 0.2})
    plan = chosen.plan()
    records, control = plan.datasets.values()
    adsorbed = records.table["e_ads"].notna().to_numpy()
    trained = {}
    for run in plan.runs:
        for part in ("valid", "test"):
            assert list(run.parts == part) == list(plan.runs[0].parts == part)
        rows = set(np.flatnonzero((run.parts == "train") & adsorbed))
        assert len(rows) == run.labels["size"]
        assert trained.setdefault((run.labels["size"], run.labels["seed"]), rows) == rows
        assert (run.parts[~adsorbed] == "train").all()
    assert trained[4, 0] < trained[8, 0] != trained[8, 1]
    weights = [
        (r.settings.train.weights.d_band, r.settings.train.weights.total_energy) for r in plan.runs
    ]
    assert weights[:5] == [(0, 0), (0, 1), (1, 0), (1, 1), (1, 0)]
    known = np.isfinite(records.d_band)
    assert list(np.isfinite(control.d_band)) == list(known)
    assert list(control.d_band[known]) == list(records.structures.numbers[known])
    errors, changes = summary_of(chosen, tmp_path).tables.values()
    assert errors["mae"].nunique() == 10
    assert changes["p_value"].between(0, 1).sum() == 8


def test_the_crystals_with_d_band_centres_are_kept_first(study):
    records = study("size-transfer", data={"bulk": 15}).data.load()
    crystals = records.take(np.flatnonzero(records.table["e_ads"].isna()))
    assert len(crystals) == 15
    assert np.isfinite(crystals.d_band).all()


def test_size_transfer_tests_on_the_named_set_alone(study, tmp_path):
    chosen = study("size-transfer", test_set="slab")
    plan = chosen.plan()
    for run in plan.runs:
        assert list(run.parts == "test") == list(plan.datasets["data"].table["set"] == "slab")
    errors, _ = summary_of(chosen, tmp_path).tables.values()
    assert list(errors["tasks"]) == ["single-task", "multi-task"]
    assert errors["mae"].nunique() == 2


def test_the_error_moves_only_once_bonds_change(study, tmp_path):
    pairs = {"relaxed": "starter", "initial": "initial", "rows": 30, "train": {"epochs": 1}}
    chosen = study("geometry", rattles=[1e-5, 0.3], unrelaxed=pairs)
    plan = chosen.plan()
    relaxed, unrelaxed = (plan.datasets[name].structures for name in ("relaxed", "unrelaxed"))
    np.testing.assert_allclose(unrelaxed.positions, 1.05 * relaxed.positions)
    [errors] = summary_of(chosen, tmp_path).tables.values()
    still, slight, strong = errors[:3].itertuples()
    assert (slight.mae, slight.bonds_changed, slight.refused) == (pytest.approx(still.mae), 0, 0)
    assert strong.bonds_changed > 0.9
    assert strong.mae != pytest.approx(still.mae)
    assert len(errors) == 3 + 4


@pytest.mark.parametrize(
    ("name", "keys", "message"),
    [
        ("architectures", {"data": {"sets": ["clusters"]}}, "no set 'clusters'; it has"),
        ("architectures", {"models": ["be-ogcn"]}, "there is no model 'be-ogcn'"),
        ("architectures", {"sedes": 3}, "sedes: unknown key"),
        ("data-efficiency", {"sizes": [1000]}, "rows to train on"),
        ("data-efficiency", {"data": {"bulk": 0}}, "no d_band labels"),
        ("size-transfer", {}, "no set 'cluster_85'"),
    ],
)
def test_a_study_that_cannot_be_run_says_why(study, name, keys, message):
    with pytest.raises(SabatierError, match=message):
        study(name, **keys).plan()


@pytest.mark.usefixtures("study")
def test_the_command_writes_and_logs_a_study_once(cli, project):
    from sabatier.tracking.store import open_store

    keys = ["data.dataset=starter", "data.sets=[cluster]", "seeds=2", "models=[be-cgcnn]"]
    keys += ["model.width=4", "train.epochs=1"]
    command = ["study", "architectures", "--params", params_file("architectures"), "--out", "out"]
    command += ["--workers", 1, *(word for key in keys for word in ("--set", key))]
    first, second = cli(*command), cli(*command)
    assert first.returncode == 0, first.stderr
    assert "4 are finished already" in second.stderr
    assert second.stdout == first.stdout
    scores = json.loads((project / "out" / "metrics.json").read_text())
    assert list(scores) == ["random/be-cgcnn", "composition/be-cgcnn"]
    with open_store() as client:
        experiment = client.get_experiment_by_name("sabatier-study-architectures")
        assert len(client.search_runs([experiment.experiment_id])) == 3
