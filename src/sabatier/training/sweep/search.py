"""The search itself: rounds of trials that Optuna proposes and stores.

A round's proposals and pruning limits follow from the seed and the earlier rounds alone, and a
trial is stored only once it has ended. So the trials are the same on any number of workers, and
after a kill the missing ones are proposed again exactly.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import optuna
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState
from sqlalchemy import URL
from sqlalchemy.exc import SQLAlchemyError

from sabatier.errors import SabatierError
from sabatier.files import replacing
from sabatier.parallel import Workers
from sabatier.training.sweep.problem import Problem
from sabatier.training.sweep.space import holds, value_of, varied
from sabatier.training.sweep.trial import DATA, Task, Trial, run_trial
from sabatier.training.workbench import Workbench

STATES = {"complete": TrialState.COMPLETE, "pruned": TrialState.PRUNED, "failed": TrialState.FAIL}
TRIALS_BEFORE_PRUNING = 4

optuna.logging.set_verbosity(optuna.logging.WARNING)


def search(
    problem: Problem, storage: str, workers: int | None = None, address: str | None = None
) -> Iterator[Trial]:
    """Every trial: first those in `storage`, a database URL, and then the others as they end."""
    sweep = problem.sweep
    with _storing():
        study = optuna.create_study(
            storage=storage,
            study_name=problem.name,
            directions=_directions(problem),
            load_if_exists=True,
        )
        stored = [Trial(**frozen.user_attrs) for frozen in study.trials if frozen.user_attrs]
    trials = {trial.index: trial for trial in stored if trial.index < sweep.trials}
    yield from (trials[index] for index in sorted(trials))

    bench = Workbench({DATA: problem.records})
    bench.graphs(DATA, problem.start)
    pool = Workers(workers, address, bench)
    for first in range(0, sweep.trials, sweep.round_size):
        indices = range(first, min(first + sweep.round_size, sweep.trials))
        earlier = [trials[index] for index in range(first)]
        if earlier and all(trial.state == "failed" for trial in earlier):
            break
        if set(indices) <= trials.keys():
            continue
        proposed = dict(zip(indices, _propose(problem, earlier, len(indices)), strict=True))
        limits = _limits(earlier) if sweep.prune and not sweep.timed else []
        tasks = [
            Task(index, varied(problem.start, params), problem.folds, limits, sweep.timed)
            for index, params in proposed.items()
            if index not in trials
        ]
        for trial in pool.map(run_trial, tasks, ordered=False):
            trial.params = proposed[trial.index]
            with _storing():
                study.add_trial(_frozen(problem, trial))
            trials[trial.index] = trial
            yield trial
    if all(trial.state == "failed" for trial in trials.values()):
        raise SabatierError(f"every trial failed; the first: {trials[0].problem}")


def importances(problem: Problem, trials: list[Trial]) -> dict[str, float]:
    """Each setting's share in the error of the complete trials; empty if they are too few."""
    study = _replay(problem, [trial for trial in trials if trial.state == "complete"])
    if len({frozen.values[0] for frozen in study.trials}) < 3:
        return {}
    evaluator = optuna.importance.FanovaImportanceEvaluator(seed=problem.sweep.seed)
    return optuna.importance.get_param_importances(
        study, evaluator=evaluator, target=lambda frozen: frozen.values[0]
    )


def local_storage(folder: Path) -> str:
    """The URL of a SQLite file in `folder`."""

    def url(path: Path) -> str:
        return URL.create("sqlite", database=str(path.absolute())).render_as_string()

    file = folder / "trials.db"
    if not file.exists():  # under another name, so that a kill leaves no half-made tables
        with replacing(file) as scratch, _storing():
            optuna.storages.RDBStorage(url(scratch)).engine.dispose()
    return url(file)


@contextmanager
def _storing() -> Iterator[None]:
    try:
        yield
    except (SQLAlchemyError, ImportError, optuna.exceptions.StorageInternalError) as error:
        cause = error.__cause__ or error
        raise SabatierError(
            f"the sweep's storage cannot be used: {getattr(cause, 'orig', cause)}"
        ) from None


def _directions(problem: Problem) -> list[StudyDirection]:
    return [StudyDirection.MINIMIZE] * (2 if problem.sweep.timed else 1)


def _propose(problem: Problem, earlier: list[Trial], count: int) -> list[dict[str, Any]]:
    """Trial 0 is the starting point, so that a sweep never returns something worse."""
    seed = int(np.random.default_rng([problem.sweep.seed, len(earlier)]).integers(2**31))
    sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=problem.sweep.random_trials)
    study = _replay(problem, earlier, sampler)
    start = [] if earlier else [{key: value_of(problem.start, key) for key in problem.space}]
    asked = [study.ask(problem.space).params for _ in range(count - len(start))]
    return start + [{key: _readable(problem.space[key], v) for key, v in p.items()} for p in asked]


def _readable(distribution: Any, value: Any) -> Any:
    """Three digits, since the value ends up in a file that people read."""
    short = float(f"{value:.3g}") if isinstance(value, float) else value
    return short if holds(distribution, short) else value


def _replay(problem: Problem, trials: list[Trial], sampler: Any = None) -> optuna.Study:
    study = optuna.create_study(directions=_directions(problem), sampler=sampler)
    frozen = (_frozen(problem, trial) for trial in trials)
    study.add_trials(one for one in frozen if len(one.params) == len(problem.space))
    return study


def _limits(earlier: list[Trial]) -> list[float]:
    """The median rule: a trial stops once it is behind half of those that ran to the end."""
    curves = [trial.curve for trial in earlier if trial.state == "complete"]
    return np.median(curves, axis=0).tolist() if len(curves) >= TRIALS_BEFORE_PRUNING else []


def _frozen(problem: Problem, trial: Trial) -> FrozenTrial:
    # The starting point may lie outside the space.
    params = {key: value for key, value in trial.params.items() if holds(problem.space[key], value)}
    values = [trial.error] if trial.predict_ms is None else [trial.error, trial.predict_ms]
    return optuna.trial.create_trial(
        state=STATES[trial.state],
        values=values if trial.state == "complete" else None,
        params=params,
        distributions={key: problem.space[key] for key in params},
        intermediate_values=dict(enumerate(trial.curve)),
        user_attrs=asdict(trial),
    )
