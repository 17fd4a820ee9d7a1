"""Studies and sweeps in MLflow: one run, with a run nested under it for each row or trial."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sabatier.files import read_json, sha256
from sabatier.tracking.runs import log_run
from sabatier.training.fingerprint import fingerprint


def log_study(name: str, params: Mapping[str, Any], folder: Path, seconds: float) -> None:
    """Log the summary that `write_summary` left in `folder`, unless the store has it already."""
    experiment = f"sabatier-study-{name}"
    key = fingerprint(params, sha256(folder / "tables"))
    rows = read_json(folder / "metrics.json")
    parent = log_run(
        experiment,
        params["preset"] or name,
        params,
        artifacts=[folder / "report.html", folder / "tables"],
        key=key,
        seconds=seconds,
    )
    for row, metrics in rows.items():
        log_run(experiment, row, metrics=metrics, parent=parent, key=fingerprint(parent, row))
