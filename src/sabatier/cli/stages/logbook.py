"""What the stages put in MLflow. None of it changes a stage's outputs."""

import os
import re

from sabatier.cli.stages import layout
from sabatier.files import read_json, sha256


def project_name() -> str:
    """The name of the experiment and of the registered model."""
    dataset = read_json(layout.RAW / "dataset.json")["name"]
    return "sabatier-" + re.sub(r"[^\w.-]+", "-", dataset)


def data_hashes() -> dict[str, str]:
    return {
        "dataset_sha256": sha256(layout.RAW / "dataset.json"),
        "records_sha256": read_json(layout.CHECKED / "records.json")["sha256"],
        "split_sha256": sha256(layout.SPLIT),
    }


def log(name: str, seconds: float = 0.0) -> str:
    """The id of this run in MLflow, where it is logged unless it is there already."""
    from sabatier.tracking.trainings import log_training

    tags = {"dvc.experiment": os.environ.get("DVC_EXP_NAME", "")}
    return log_training(project_name(), name, layout.RUNS / name, data_hashes(), tags, seconds)


def log_gate(outcome: str) -> None:
    from sabatier.tracking.runs import log_run

    dataset, files = layout.RAW / "dataset.json", sorted(layout.GATE_REPORT.iterdir())
    params, counts = {"dataset_sha256": sha256(dataset)}, read_json(layout.COUNTS)
    key = sha256(dataset, *files)
    log_run(f"{project_name()}-gate", outcome, params, counts, artifacts=files, key=key)
