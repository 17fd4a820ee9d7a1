"""One trial: a model trained on each fold, and scored on that fold's validation rows."""

import math
import time
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from sabatier.errors import SabatierError
from sabatier.models.bundle import Bundle
from sabatier.training.evaluate import evaluate
from sabatier.training.settings import Settings
from sabatier.training.train import train
from sabatier.training.workbench import Workbench, one_thread

DATA = "seen"  # the one dataset of a sweep's workbench
CHECKS = 4  # of the error, evenly spaced over the epochs of each fold
TIMED_STRUCTURES = 256


@dataclass(frozen=True)
class Task:
    index: int
    settings: Settings
    folds: list[np.ndarray]  # the parts of each
    limits: list[float]  # at each check, the error above which the trial is pruned
    timed: bool


@dataclass
class Trial:
    index: int
    state: Literal["complete", "pruned", "failed"] = "complete"
    params: dict[str, Any] = field(default_factory=dict)
    curve: list[float] = field(default_factory=list)  # the error at each check
    fold_errors: list[float] = field(default_factory=list)
    predict_ms: float | None = None
    seconds: float = 0.0
    problem: str = ""

    @property
    def error(self) -> float:
        """The mean validation MAE in eV, of a complete trial."""
        return float(np.mean(self.fold_errors)) if self.state == "complete" else math.nan

    def __str__(self) -> str:
        end = f"validation MAE {self.error:.3f} eV" if self.state == "complete" else self.state
        return f"trial {self.index}, {end}{self.problem and f' ({self.problem})'}"


class _Pruned(Exception):
    pass


def run_trial(bench: Workbench, task: Task) -> Trial:
    trial, start = Trial(task.index), time.process_time()
    try:
        with one_thread():
            for parts in task.folds:
                bundle = _train_fold(bench, task, parts, trial)
            if task.timed:
                trial.predict_ms = _predict_ms(bench, bundle)
    except _Pruned:
        trial.state = "pruned"
    except SabatierError as error:
        trial.state, trial.problem = "failed", str(error)
    trial.seconds = time.process_time() - start
    return trial


def _train_fold(bench: Workbench, task: Task, parts: np.ndarray, trial: Trial) -> Bundle:
    first_check, last_check = len(trial.curve), CHECKS * len(task.folds) - 1
    errors = []

    def check(error: float, checks_due: int) -> None:
        while (step := len(trial.curve)) < first_check + checks_due:
            trial.curve.append(float(np.mean([*trial.fold_errors, error])))
            # The first check is too early to judge by, and at the last nothing is left to save.
            if task.limits and 0 < step < last_check and trial.curve[-1] > task.limits[step]:
                raise _Pruned

    def on_epoch(row: dict[str, float]) -> None:
        errors.append(row["valid_mae"])
        check(min(errors), CHECKS * (len(errors) - 1) // task.settings.train.epochs)

    graphs = bench.graphs(DATA, task.settings).graphs
    bundle = train(bench.datasets[DATA], parts, task.settings, graphs, on_epoch=on_epoch).bundle
    check(bundle.manifest.validation["mae"], CHECKS)
    trial.fold_errors.append(bundle.manifest.validation["mae"])
    return bundle


def _predict_ms(bench: Workbench, bundle: Bundle) -> float:
    """The CPU time to predict one of many structures: the best of three tries."""
    records = bench.datasets[DATA]
    rows = np.resize(np.flatnonzero(records.table["e_ads"].notna()), TIMED_STRUCTURES)
    times = []
    for _ in range(3):
        start = time.process_time()
        evaluate(bundle, records, rows)
        times.append(time.process_time() - start)
    return 1000 * min(times) / len(rows)
