"""The paper's validation, with rows of the same elements always on one side of a split."""

import warnings
from dataclasses import dataclass
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold, GroupShuffleSplit

from sabatier.parallel import run_tasks
from sabatier.progress import track
from sabatier.screening.design.model import DesignModel, Prediction
from sabatier.screening.design.regressors import REGRESSORS, fit_regressors, predict_targets
from sabatier.screening.design.table import DesignTable

SPLITS = 50
FOLDS = 10
INNER_FOLDS = 4
SCORES = ["r", "R2", "RMSE"]

Split = tuple[np.ndarray, np.ndarray]


def random_splits(groups: np.ndarray, count: int, seed: int) -> list[Split]:
    splitter = GroupShuffleSplit(count, test_size=0.2, random_state=seed)
    return list(splitter.split(groups, groups=groups))


def folds(groups: np.ndarray, count: int, seed: int) -> list[Split]:
    splitter = GroupKFold(min(count, len(set(groups))), shuffle=True, random_state=seed)
    return list(splitter.split(groups, groups=groups))


def scores(true: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """[target, score] over the rows that have each target; NaN where undefined."""
    predicted = np.where(np.isnan(true), np.nan, predicted)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        error, variance = np.nanmean((predicted - true) ** 2, axis=0), np.nanvar(true, axis=0)
        centred = [values - np.nanmean(values, axis=0) for values in (true, predicted)]
        r = np.nanmean(centred[0] * centred[1], axis=0)
        r /= np.sqrt(variance * np.nanvar(predicted, axis=0))
        found = np.column_stack([r, 1 - error / variance, np.sqrt(error)])
    return np.where(np.isfinite(found), found, np.nan)


def _held_out(table: DesignTable, names: list[str], split: Split) -> np.ndarray:
    """[regressor, test row, target]."""
    train, test = table.take(split[0]), table.combinations[split[1]]
    return np.array([predict_targets(fit_regressors(n, train), table.space, test) for n in names])


def _in_row_order(parts: list[np.ndarray], splits: list[Split]) -> np.ndarray:
    return np.concatenate(parts)[np.argsort(np.concatenate([test for _, test in splits]))]


def cross_validate_regressor(table: DesignTable, name: str, seed: int) -> np.ndarray:
    splits = folds(table.groups, FOLDS, seed)
    return _in_row_order([_held_out(table, [name], split)[0] for split in splits], splits)


def cross_validate_model(table: DesignTable, seed: int) -> Prediction:
    """Each row as predicted by a model that was fitted and calibrated without its elements' set."""
    splits = folds(table.groups, FOLDS, seed)
    parts = [
        vars(DesignModel(table.take(train)).predict_combinations(table.combinations[test]))
        for train, test in track(splits, "Cross-validating")
    ]
    return Prediction(**{k: _in_row_order([part[k] for part in parts], splits) for k in parts[0]})


@dataclass(frozen=True)
class Comparison:
    splits: pd.DataFrame  # model, split, target and scores, for the random 8:2 splits
    ten_fold: dict[str, np.ndarray]  # each regressor's held-out predictions
    chosen: str
    nested: np.ndarray  # held-out predictions of whichever regressor the other rows chose


def compare_regressors(
    table: DesignTable, seed: int, count: int = SPLITS, names: list[str] | None = None
) -> Comparison:
    """Choose by the random splits; judge that way of choosing by nested cross-validation."""
    names, groups = names or list(REGRESSORS), table.groups
    shuffled, outer = random_splits(groups, count, seed), folds(groups, FOLDS, seed)
    inner = [
        [(rows[train], rows[test]) for train, test in folds(groups[rows], INNER_FOLDS, seed)]
        for rows, _ in outer
    ]
    everything = [*shuffled, *outer, *(split for splits in inner for split in splits)]
    running = run_tasks(partial(_held_out, table, names), everything)
    results = iter(list(track(running, f"Comparing {len(names)} regressors", len(everything))))
    on_shuffled, on_outer, *on_inner = (
        [next(results) for _ in splits] for splits in (shuffled, outer, *inner)
    )

    choices = [_best(table, splits, found) for splits, found in zip(inner, on_inner, strict=True)]
    rows = [
        (name, number, target, *values)
        for number, ((_, test), found) in enumerate(zip(shuffled, on_shuffled, strict=True))
        for name, predicted in zip(names, found, strict=True)
        for target, values in zip(
            table.criteria.names, scores(table.values[test], predicted), strict=True
        )
    ]
    return Comparison(
        pd.DataFrame(rows, columns=["model", "split", "target", *SCORES]),
        {name: _in_row_order([f[at] for f in on_outer], outer) for at, name in enumerate(names)},
        names[_best(table, shuffled, on_shuffled)],
        _in_row_order([found[at] for found, at in zip(on_outer, choices, strict=True)], outer),
    )


def _best(table: DesignTable, splits: list[Split], found: list[np.ndarray]) -> int:
    """The regressor with the highest R², averaged over the targets, on these splits' test rows."""
    true = table.values[np.concatenate([test for _, test in splits])]
    r2 = [scores(true, predicted)[:, 1] for predicted in np.concatenate(found, axis=1)]
    return int(np.nansum(r2, axis=1).argmax())


def hit_rates(table: DesignTable, surrogate: np.ndarray, probability: np.ndarray) -> pd.DataFrame:
    """The share of leads that truly meet one criterion, two, and all of them.

    The paper's leads are the rows whose `surrogate` values pass every threshold. Ours are as
    many rows with the highest `probability`.
    """
    rows = table.complete
    met, names = table.criteria.met(table.values[rows]), table.criteria.names
    passed = np.flatnonzero(table.criteria.met(surrogate[rows]).all(axis=1))
    ranked = np.argsort(-probability[rows], kind="stable")[: len(passed)]
    leads = {"all rows": np.arange(len(met)), "thresholding": passed, "ranking": ranked}
    sizes = sorted({1, min(2, len(names)), len(names)})
    return pd.DataFrame(
        {
            "criteria": " and ".join(names[at] for at in subset),
            "leads": len(passed),
            **{
                method: met[chosen][:, subset].all(axis=1).mean() if len(chosen) else np.nan
                for method, chosen in leads.items()
            },
        }
        for size in sizes
        for subset in combinations(range(len(names)), size)
    )
