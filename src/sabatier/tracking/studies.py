"""Studies and sweeps in MLflow: one run, with a run nested under it for each row or trial."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from sabatier.files import read_json, sha256
from sabatier.tracking.runs import log_run
from sabatier.tracking.store import open_store
from sabatier.training.fingerprint import fingerprint

if TYPE_CHECKING:  # a study needs no Optuna
    from sabatier.training.sweep.problem import Problem
    from sabatier.training.sweep.trial import Trial

SWEEPS = "sabatier-tune"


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


class SweepLog:
    """A sweep's run, which gains a nested run as each trial ends. None is logged twice."""

    def __init__(self, problem: Problem) -> None:
        space = {key: str(distribution) for key, distribution in problem.space.items()}
        params = {"start": problem.start.as_dict(), "space": space, "folds": problem.sweep.folds}
        self.parent = log_run(SWEEPS, problem.name, params, key=problem.name)

    def add(self, trial: Trial) -> None:
        scores = {"valid_mae": trial.error, "predict_ms": trial.predict_ms}
        log_run(
            SWEEPS,
            f"trial {trial.index}",
            trial.params,
            {name: value for name, value in scores.items() if value is not None},
            pd.DataFrame(enumerate(trial.curve), columns=["check", "running_mae"]),
            tags={"state": trial.state, "problem": trial.problem},
            parent=self.parent,
            key=fingerprint(self.parent, trial.index),
            seconds=trial.seconds,
        )

    def finish(self, best: Trial, folder: Path) -> None:
        with open_store() as client:
            client.log_metric(self.parent, "valid_mae", best.error)
            client.set_tag(self.parent, "best_trial", best.index)
            for name in ("report.html", "params.yaml", "tables/trials.csv"):
                client.log_artifact(self.parent, str(folder / name))
            client.set_terminated(self.parent)
