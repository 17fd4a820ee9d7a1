"""Logging a finished piece of work as an MLflow run."""

import re
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow import MlflowClient
from mlflow.entities import Metric, Param, Run

from sabatier.tracking.store import experiment_id, is_lost, open_store

KEY_TAG = "sabatier.key"


def log_run(
    experiment: str,
    name: str,
    params: Mapping[str, Any] | None = None,
    metrics: Mapping[str, Any] | None = None,
    curves: pd.DataFrame | None = None,
    artifacts: Iterable[Path] = (),
    tags: Mapping[str, str] | None = None,
    parent: str | None = None,
    key: str | None = None,
    seconds: float = 0.0,
) -> str:
    """Log one run, and return its id.

    `params` and `metrics` may be nested. The first column of `curves` is the step. `artifacts` are
    files and folders. `parent` is the id of a run to nest under. A run with a `key`, such as a
    hash of its content, is logged only if the store lacks it. `seconds` is how long the work took.
    """
    with open_store() as client:
        if key and (found := find_run(experiment, key)):
            return found
        now = int(time.time() * 1000)
        labels = {KEY_TAG: key, "mlflow.parentRunId": parent, **(tags or {})}
        run = client.create_run(
            experiment_id(client, experiment),
            start_time=now - int(seconds * 1000),
            tags={tag: text for tag, text in labels.items() if text},
            run_name=name,
        ).info.run_id
        points = [(label, value, 0) for label, value in flatten(metrics or {}).items()]
        if curves is not None:
            step, *lines = curves.columns
            for line in lines:
                points += zip([line] * len(curves), curves[line], curves[step], strict=True)
        client.log_batch(
            run,
            [Metric(_key(k), float(v), now, int(at)) for k, v, at in points],
            [Param(_key(k), str(v)) for k, v in flatten(params or {}).items()],
        )
        for path in artifacts:
            if path.is_dir():
                client.log_artifacts(run, str(path), path.name)
            else:
                client.log_artifact(run, str(path))
            client.set_tag(run, "sabatier.has_artifacts", "true")
        client.set_terminated(run)
        return run


def find_run(experiment: str, key: str) -> str | None:
    """The id of the whole run with this key. What a kill or an emptied store left is deleted."""
    with open_store() as client:
        runs = client.search_runs(
            [experiment_id(client, experiment)], f"tags.`{KEY_TAG}` = '{key}'"
        )
        return next((run.info.run_id for run in runs if _keep(client, run)), None)


def flatten(nested: Mapping[str, Any]) -> dict[str, Any]:
    """{'a': {'b': 1}} as {'a.b': 1}."""
    flat: dict[str, Any] = {}
    for key, value in nested.items():
        if isinstance(value, Mapping):
            flat |= {f"{key}.{inner}": leaf for inner, leaf in flatten(value).items()}
        else:
            flat[key] = value
    return flat


def _key(name: str) -> str:
    """MLflow refuses other characters, such as those of 'dimenet++'."""
    return re.sub(r"[^\w\-. /]", "_", name)


def _keep(client: MlflowClient, run: Run) -> bool:
    emptied = "sabatier.has_artifacts" in run.data.tags and is_lost(run.info.artifact_uri)
    if emptied or run.info.status != "FINISHED":
        client.delete_run(run.info.run_id)
        return False
    return True
