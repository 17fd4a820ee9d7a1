"""What a sweep found: the trials to take, and how much of their gain fresh runs confirm."""

from pathlib import Path

import pandas as pd

from sabatier.training.studies.runner import run_plan
from sabatier.training.studies.statistics import mean_scores, paired_tests
from sabatier.training.studies.study import Figure, Plan, Run, Summary
from sabatier.training.sweep.problem import Problem
from sabatier.training.sweep.search import importances
from sabatier.training.sweep.space import varied
from sabatier.training.sweep.trial import DATA, Trial

FAST_TOLERANCE = 1.1  # the fast choice may have this multiple of the lowest error


def choose(trials: list[Trial]) -> dict[str, Trial]:
    """'tuned' has the lowest error. In a timed sweep, 'fast' is the fastest that comes close."""
    complete = [trial for trial in trials if trial.state == "complete"]
    tuned = min(complete, key=lambda trial: trial.error)
    if tuned.predict_ms is None:
        return {"tuned": tuned}
    close = [trial for trial in complete if trial.error <= FAST_TOLERANCE * tuned.error]
    return {"tuned": tuned, "fast": min(close, key=lambda trial: trial.predict_ms or 0)}


def confirm(
    problem: Problem,
    trials: list[Trial],
    folder: Path,
    workers: int | None = None,
    address: str | None = None,
) -> pd.DataFrame:
    """Validation errors of the start and the chosen trials, on new folds with new seeds.

    The best of many trials owes part of its lead to luck. These runs do not share that luck.
    """
    if not problem.sweep.confirm or trials[0].state == "failed":
        return pd.DataFrame()
    choices = {"start": trials[0]} | choose(trials)
    runs = []
    for seed in range(problem.sweep.seed + 1, problem.sweep.seed + 1 + problem.sweep.confirm):
        parts = problem.draw_folds(seed)[0]
        for name, trial in choices.items():
            settings = varied(problem.start, trial.params | {"train.seed": seed})
            runs.append(Run({"choice": name, "seed": seed}, DATA, parts, settings))
    scores = run_plan(Plan({DATA: problem.records}, runs), folder, workers, address).scores
    changes = paired_tests(scores, ["part"], "choice", "start").drop(columns="part")
    return mean_scores(scores, ["choice"], ["mae"]).merge(changes, how="left")


def summarise(problem: Problem, trials: list[Trial], confirmed: pd.DataFrame) -> Summary:
    table = pd.DataFrame(
        {"trial": one.index, "state": one.state, "valid_mae": one.error}
        | ({"predict_ms": one.predict_ms} if problem.sweep.timed else {})
        | one.params
        for one in trials
    )
    picked = {"start": 0} | {name: trial.index for name, trial in choose(trials).items()}
    result = table.iloc[list(picked.values())].drop(columns="state")
    result.insert(0, "choice", list(picked))
    shares = pd.DataFrame(importances(problem, trials).items(), columns=["setting", "importance"])

    # A pruned trial is drawn at the error that it had reached.
    history = table.assign(valid_mae=[one.curve[-1] if one.curve else None for one in trials])
    points = {"y": "valid_mae", "hover_data": list(problem.space)}
    figures = [Figure("History", "scatter", history, points | {"x": "trial", "color": "state"})]
    if len(shares):
        bars = {"x": "importance", "y": "setting"}
        figures.append(Figure("Importance, by fANOVA", "bar", shares[::-1], bars))
    if problem.sweep.timed:
        fastest_first = table.dropna().sort_values(["predict_ms", "valid_mae"])
        on_front = fastest_first["valid_mae"] == fastest_first["valid_mae"].cummin()
        table["pareto_front"] = on_front.reindex(table.index, fill_value=False)
        front = points | {"x": "predict_ms", "color": "pareto_front"}
        figures.append(Figure("Error against speed", "scatter", table.dropna(), front))

    tables = {"Result": result, "Fresh runs": confirmed, "Importance": shares, "Trials": table}
    rows = problem.records.table["e_ads"].notna().sum()
    note = (
        f"{problem.start.name}. valid_mae is the mean over {problem.sweep.folds} validation folds "
        f"of {rows:,} adsorption energies, in eV. No test row was used."
    )
    return Summary({name: one for name, one in tables.items() if len(one)}, figures, [note])
