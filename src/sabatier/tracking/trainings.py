"""A folder of training results as an MLflow run and a registered version, and the champion."""

import math
import tempfile
from collections.abc import Mapping
from pathlib import Path

import pandas as pd
from mlflow.entities.model_registry import ModelVersion

from sabatier.files import read_json, sha256
from sabatier.reports.training_plots import EMT_NOTE, draw_curves, draw_parity
from sabatier.tracking.registry import CHAMPION, register_model, versions
from sabatier.tracking.runs import find_run, log_run
from sabatier.tracking.signature import SIGNATURE, USAGE
from sabatier.tracking.store import open_store

# A results folder leaves these out where no row lies in the screening window.
UNDEFINED = dict.fromkeys(["precision", "recall", "f1"], math.nan)


def log_training(
    experiment: str,
    name: str,
    folder: Path,
    hashes: Mapping[str, str],
    tags: Mapping[str, str],
    seconds: float,
) -> str:
    """Log what `save_results` wrote in `folder`, once, and return the run's id."""
    key = f"{name}-{sha256(folder)}"
    if found := find_run(experiment, key):
        return found
    manifest = read_json(folder / "bundle.json")
    functional = manifest["functional"]
    params = {
        "model": {"name": manifest["name"], **manifest["model"]},
        "graph": manifest["graph"],
        "train": manifest["train"],
        "data": {"functional": functional, "training_sha256": manifest["data_sha256"], **hashes},
    }
    metrics = {
        f"{part}_{metric}": value
        for part, scores in read_json(folder / "metrics.json").items()
        for metric, value in (UNDEFINED | scores).items()
    }
    history = pd.read_csv(folder / "history.csv")
    curves = history.set_index("epoch").add_prefix("curve/").reset_index()
    with tempfile.TemporaryDirectory() as scratch:
        parity, learning = Path(scratch, "parity.png"), Path(scratch, "curves.png")
        draw_parity(pd.read_csv(folder / "predictions.csv"), name, functional, parity)
        draw_curves({name: history}, functional, learning)
        artifacts = [parity, learning, _as_bundle(folder, Path(scratch))]
        labels = {**tags, "mlflow.note.content": EMT_NOTE if functional == "EMT" else ""}
        return log_run(
            experiment, name, params, metrics, curves, artifacts, labels, key=key, seconds=seconds
        )


def register_training(
    model: str, name: str, run_id: str, folder: Path, contest: str, alias: str | None
) -> None:
    """Register a bundle as a version that competes with the others of its `contest`."""
    manifest = read_json(folder / "bundle.json")
    tags = {
        "run": name,
        "functional": manifest["functional"],
        "valid_mae": str(manifest["validation"]["mae"]),
        "contest": contest,
    }
    key = f"{name}-{sha256(folder)}-{contest}"
    with open_store() as client, tempfile.TemporaryDirectory() as scratch:
        bundle = _as_bundle(folder, Path(scratch))
        register_model(
            model, run_id, "sabatier.tracking.served", bundle, SIGNATURE, key, tags, alias
        )
        note = f"**{EMT_NOTE}.** " if manifest["functional"] == "EMT" else ""
        client.update_registered_model(model, note + USAGE)


def crown(model: str, contest: str, may_replace_other_contest: bool) -> ModelVersion:
    """Give the alias to the version of `contest` with the lowest validation error."""
    with open_store() as client:
        whole = {str(version.version): version for version in versions(model)}
        sitting = whole.get(str(client.get_registered_model(model).aliases.get(CHAMPION)))
        if sitting and sitting.tags.get("contest") != contest and not may_replace_other_contest:
            return sitting
        rivals = [version for version in whole.values() if version.tags.get("contest") == contest]
        best = min(rivals, key=lambda v: (float(v.tags["valid_mae"]), int(v.version)))
        client.set_registered_model_alias(model, CHAMPION, best.version)
        return best


def _as_bundle(folder: Path, scratch: Path) -> Path:
    """The folder under the name that `download_bundle` looks for."""
    link = scratch / "bundle"
    link.symlink_to(folder.resolve(), target_is_directory=True)
    return link
