"""The pipeline's files, as dvc.yaml names them."""

from pathlib import Path
from typing import Any

from sabatier.errors import SabatierError
from sabatier.options import read_yaml

PARAMS = Path("params.yaml")
METRICS = Path("metrics.json")
DATA = Path("data")
OUTPUTS = Path("outputs")
RUN_PLANS = OUTPUTS / "plan/runs"
GRAPH_PLAN = OUTPUTS / "plan/graphs.json"
RAW = OUTPUTS / "raw"
RECORDS = OUTPUTS / "records"
CHECKED = OUTPUTS / "checked"
QUARANTINE = CHECKED / "quarantine.csv"
GATE_REPORT = OUTPUTS / "gate"
COUNTS = GATE_REPORT / "counts.json"
GRAPHS = OUTPUTS / "graphs"
SPLIT = OUTPUTS / "split.csv"
RUNS = OUTPUTS / "runs"
PLOTS = OUTPUTS / "plots"
CHECKPOINTS = OUTPUTS / "checkpoints"  # no stage's output, which DVC would delete before a resume

KEYS = ("dataset", "gate", "split", "runs", "model", "graph", "train")


def read_params() -> dict[str, Any]:
    if not PARAMS.exists():
        raise SabatierError(f"there is no {PARAMS} here; `sabatier init DIR` writes a project")
    params = read_yaml(PARAMS)
    if unknown := [str(key) for key in params if key not in KEYS]:
        raise SabatierError(
            f"{PARAMS}: {', '.join(unknown)}: unknown key; the top level has {', '.join(KEYS)}"
        )
    return dict.fromkeys(KEYS) | params


def given(section: Any) -> Any:
    """A section without its nulls, which stand for the defaults."""
    if isinstance(section, dict):
        return {key: value for key, value in section.items() if value is not None}
    return {} if section is None else section
