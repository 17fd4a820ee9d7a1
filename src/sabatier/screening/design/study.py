"""One design run, from the user's table to ranked candidates and the evidence for them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from sabatier.data.cells import name_key
from sabatier.data.tables import write_csv
from sabatier.errors import SabatierError
from sabatier.files import write_json
from sabatier.screening.design import protocol
from sabatier.screening.design.elements import parse_elements
from sabatier.screening.design.model import MODEL_FILE, DesignModel, Prediction
from sabatier.screening.design.process import fullest_rows
from sabatier.screening.design.regressors import PAPER_CHOICE, fit_regressors, predict_targets
from sabatier.screening.design.selection import next_batch, pareto_front
from sabatier.screening.design.settings import SETTINGS_FILE, SUMMARY_FILE, DesignSettings
from sabatier.screening.design.table import DesignTable, Reading

OURS = "Sabatier"
NESTED = "chosen (nested)"
VALIDATION_ROWS = 300
MIN_ROWS, MIN_GROUPS = 10, 5
RESULT_COLUMNS = ("rank", "probability", "extrapolation", "pareto", "passes_thresholds", "problem")


@dataclass(frozen=True)
class Validation:
    """Ten-fold results on `table`: all rows, or a sample of a large table."""

    table: DesignTable
    ours: Prediction
    surrogate: str
    scores: pd.DataFrame
    hit_rates: pd.DataFrame
    comparison: protocol.Comparison | None

    @property
    def coverage(self) -> float:
        """The share of values inside their 90% interval."""
        true = self.table.values
        return float(((self.ours.low <= true) & (true <= self.ours.high))[np.isfinite(true)].mean())


@dataclass(frozen=True)
class Design:
    settings: DesignSettings
    reading: Reading
    model: DesignModel
    candidates: pd.DataFrame
    batch: pd.DataFrame
    validation: Validation
    importance: pd.DataFrame
    formulas: dict[str, str]

    def summary(self) -> dict[str, float]:
        """The figures that DVC and MLflow track. Undefined ones are left out."""
        checked, together = self.validation, self.validation.hit_rates.iloc[-1]
        ours = checked.scores[checked.scores["model"] == OURS]
        figures = {
            "rows": len(self.reading.table),
            "known_hits": self.reading.table.hits.sum(),
            "candidates": len(self.candidates),
            "expected_hits_in_batch": self.batch["probability"].sum(),
            "mean_r2": ours["R2"].mean(),
            "coverage_90": checked.coverage,
            "leads": together["leads"],
            "hit_rate_ranking": together["ranking"],
            "hit_rate_thresholding": together["thresholding"],
        }
        return {name: round(float(x), 4) for name, x in figures.items() if np.isfinite(x)}

    def save(self, folder: Path) -> None:
        checked = self.validation
        splits = pd.DataFrame(columns=["model", "split", "target", *protocol.SCORES])
        tables = {
            "candidates": self.candidates,
            "next_batch": self.batch,
            "row_problems": self.reading.problems,
            "ten_fold_scores": checked.scores,
            "split_scores": checked.comparison.splits if checked.comparison else splits,
            "hit_rates": checked.hit_rates,
            "importance": self.importance,
        }
        for name, table in tables.items():
            write_csv(table.round(4), folder / f"{name}.csv")
        write_json(folder / SUMMARY_FILE, self.summary())
        write_json(folder / SETTINGS_FILE, self.settings.model_dump(mode="json"))
        self.model.save(folder / MODEL_FILE)


def run_design(settings: DesignSettings, reading: Reading) -> Design:
    table = reading.table
    _check(table, scale=2 if settings.compare else 1)
    untried = table.space.untried(table.combinations, _choices(settings, reading))
    with threadpool_limits(1):
        validation = _validate(table, settings)
    model = DesignModel(table)
    fitted = {name: fit_regressors(name, table) for name in {PAPER_CHOICE, validation.surrogate}}

    candidates = model.describe(untried)
    predicted = candidates[[f"{name}_predicted" for name in table.criteria.names]].to_numpy()
    surrogate = predict_targets(fitted[validation.surrogate], table.space, untried)
    candidates["pareto"] = pareto_front(table.criteria.margins(predicted))
    candidates["passes_thresholds"] = table.criteria.met(surrogate).all(axis=1)
    order = np.argsort(-candidates["probability"].to_numpy(), kind="stable")
    candidates = candidates.iloc[order].reset_index(drop=True)
    candidates.insert(0, "rank", candidates.index + 1)
    batch = candidates.iloc[next_batch(model, untried[order], settings.batch, settings.seed)]

    names, targets = table.space.feature_names(), table.criteria.names
    gains = np.array([one.feature_importances_ for one in fitted[PAPER_CHOICE]], dtype=float)
    importance = pd.DataFrame(
        {"target": np.repeat(targets, len(names)), "feature": names * len(targets)}
    ).assign(importance=gains.ravel())
    formulas = [one.formula(names) for one in fit_regressors("SISSO", table)]
    return Design(
        settings,
        reading,
        model,
        candidates,
        batch,
        validation,
        importance,
        dict(zip(targets, formulas, strict=True)),
    )


def _check(table: DesignTable, scale: int) -> None:
    if taken := [name for name in table.space.columns if name in RESULT_COLUMNS]:
        raise SabatierError(f"the results have a column {taken[0]!r} of their own; rename yours")
    for name, values in zip(table.criteria.names, table.values.T, strict=True):
        known = table.take(np.isfinite(values))
        groups = len(set(known.groups)) if len(known) else 0
        if len(known) < scale * MIN_ROWS or groups < scale * MIN_GROUPS:
            raise SabatierError(
                f"{name} has {len(known)} usable rows with {groups} different sets of elements; "
                f"{'--compare' if scale > 1 else 'a design'} needs at least "
                f"{scale * MIN_ROWS} rows with {scale * MIN_GROUPS}"
            )
        if np.nanmin(values) == np.nanmax(values):
            raise SabatierError(f"{name} is the same in every row, so nothing can be learnt of it")


def _choices(settings: DesignSettings, reading: Reading) -> list[np.ndarray]:
    """The elements to try on each site: those asked for, or else those that the table names."""
    space = reading.table.space
    choices = dict(zip(map(name_key, space.sites), space.elements(reading.planned).T, strict=True))
    for site, symbols in settings.elements.items():
        if name_key(site) not in choices:
            raise SabatierError(f"--elements names {site!r}, which is not one of {space.sites}")
        choices[name_key(site)], problems = parse_elements(symbols or [""])
        if problems:
            raise SabatierError(f"an entry of --elements for {site} {problems.popitem()[1]}")
    return [np.unique(numbers) for numbers in choices.values()]


def _validate(table: DesignTable, settings: DesignSettings) -> Validation:
    table, seed = table.take(fullest_rows(table.values, VALIDATION_ROWS)), settings.seed
    ours = protocol.cross_validate_model(table, seed)
    comparison = protocol.compare_regressors(table, seed) if settings.compare else None
    if comparison:
        name, surrogate = comparison.chosen, comparison.nested
        others = {NESTED: surrogate, **comparison.ten_fold}
    else:
        name, surrogate = PAPER_CHOICE, protocol.cross_validate_regressor(table, PAPER_CHOICE, seed)
        others = {name: surrogate}
    rows = [
        (model, target, *values)
        for model, predicted in {OURS: ours.median, **others}.items()
        for target, values in zip(
            table.criteria.names, protocol.scores(table.values, predicted), strict=True
        )
    ]
    scores = pd.DataFrame(rows, columns=["model", "target", *protocol.SCORES])
    rates = protocol.hit_rates(table, surrogate, ours.probability)
    return Validation(table, ours, name, scores, rates, comparison)
