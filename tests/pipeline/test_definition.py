"""dvc.yaml and params.yaml against the code, without running a stage."""

import pytest
import yaml

from sabatier.cli.stages.plan import PLUMBING, resolve_runs, source_files
from sabatier.errors import SabatierError
from tests.pipeline.projects import REPOSITORY

STAGES = yaml.safe_load((REPOSITORY / "dvc.yaml").read_bytes())["stages"]
PARAMS = yaml.safe_load((REPOSITORY / "params.yaml").read_bytes())

# What a stage imports, but whose edits cannot change its outputs unless an input changes too.
EVERYWHERE = ("cli.stages", "cli.stages.layout", "cli.stages.logbook", "data", "data.limits")
TABLES = ("data.tables", "data.csv_writer", "data.records")
NO_EFFECT = {
    "plan": (),
    "ingest": (
        "ragged",
        "data.catalogue",
        "data.csv_writer",
        "data.downloads",
        "data.fetch",
        "data.splits",
    ),
    "validate": (
        *TABLES,
        "ragged",
        "reports.page",
        "data.cards",
        "data.ingest.labels",
        "data.ingest.methods",
        "data.ingest.references",
    ),
    "graphs": (*TABLES, "models.table"),
    "split": (*TABLES, "data.survey"),
    "train": (*TABLES, "data.splits", "models.table", "training.settings"),
    "evaluate": TABLES,
}


@pytest.mark.parametrize("name", NO_EFFECT)
def test_a_stage_names_the_code_that_it_imports(name):
    named = [REPOSITORY / path for path in STAGES[name].get("do", STAGES[name])["deps"]]
    if name == "train":  # a run's plan holds the hash of its network's code
        named += source_files("sabatier.models.be_cgcnn")
    imported = source_files(f"sabatier.cli.stages.{name}", PLUMBING + EVERYWHERE + NO_EFFECT[name])
    missing = [file for file in imported if not any(map(file.is_relative_to, named))]
    assert not missing, f"add these to the deps of {name} in dvc.yaml"
    assert all(path.exists() for path in named if path.is_relative_to(REPOSITORY / "src"))


def test_the_default_runs_are_the_papers_four_and_sitenet():
    runs = resolve_runs(PARAMS)
    assert [(run.name, run.train.weights.d_band > 0) for run in runs.values()][:4] == [
        ("be-cgcnn", False),
        ("be-icgcnn", False),
        ("be-ogcnn", False),
        ("be-ogcnn", True),
    ]
    assert runs["sitenet"].name == "sitenet"


def test_the_papers_preset_passes_over_a_model_from_no_paper():
    runs = resolve_runs(PARAMS | {"model": {"preset": "paper"}})
    assert runs["be-ogcnn"].model.width == 1536
    assert runs["sitenet"] == resolve_runs(PARAMS)["sitenet"]


def test_a_runs_own_keys_win_over_the_shared_ones():
    own = {"runs": {"sitenet": None, "wide": {"model": {"name": "sitenet", "width": 24}}}}
    runs = resolve_runs(PARAMS | own | {"model": {"width": 8}})
    assert [run.model.width for run in runs.values()] == [8, 24]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"train": {"epoch": 3}}, "epoch: unknown key"),
        ({"model": {"preset": "papre"}}, "papre"),
        ({"runs": {"champion": {"model": {"name": "sitenet"}}}}, "a run's name"),
        ({"runs": {"mine": {}}}, "no model 'mine'"),
        ({"runs": ["sitenet"]}, "runs must hold"),
    ],
)
def test_a_slip_in_params_is_named(change, cause):
    with pytest.raises(SabatierError, match=cause):
        resolve_runs(PARAMS | change)
