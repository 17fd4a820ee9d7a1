"""How the error grows when a model of relaxed structures is given rattled or unrelaxed ones."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
from pydantic import Field, PositiveFloat

from sabatier.chemistry.bonds import find_bonds
from sabatier.chemistry.structures import Structures
from sabatier.data.fetch import Dataset
from sabatier.data.records import Records
from sabatier.data.splits import SplitSettings, assign_parts
from sabatier.data.survey import survey
from sabatier.errors import SabatierError
from sabatier.options import Options
from sabatier.training.studies.datasets import Selection, describe, load_dataset
from sabatier.training.studies.statistics import mean_scores
from sabatier.training.studies.study import Figure, Plan, Results, Run, Study, Summary

RELAXED, UNRELAXED = "relaxed", "unrelaxed"


class Pairs(Options):
    """Two datasets with the same ids: the ends and the starts of the same relaxations."""

    relaxed: Dataset
    initial: Dataset
    rows: int | None = Field(None, ge=10)  # a random sample; by default all
    train: dict[str, object] = Field(default_factory=dict)  # settings for these runs alone


class Geometry(Study):
    title = "Rattled and unrelaxed coordinates"

    data: Selection
    seeds: int = Field(ge=1)
    rattles: list[PositiveFloat] = Field(min_length=1)  # Å: the deviation of each coordinate
    unrelaxed: Pairs | None = None
    test: float = Field(0.2, gt=0, lt=0.9)

    def plan(self) -> Plan:
        records = self.data.load()
        noise = np.random.default_rng(0).normal(size=records.structures.positions.shape)
        rattled = {
            f"{size:g} Å": _moved(records, records.structures.positions + size * noise)
            for size in [0.0, *self.rattles]
        }
        plans = [self._trained_on("rattled", "0 Å", rattled, {})]
        notes = [f"Rattled: {describe(records)}"]
        if self.unrelaxed:
            pair = _paired(self.unrelaxed)
            plans += [self._trained_on("starts", own, pair, self.unrelaxed.train) for own in pair]
            notes.append(f"Unrelaxed: {describe(pair[RELAXED])}")
        datasets = {name: data for plan in plans for name, data in plan.datasets.items()}
        return Plan(datasets, [run for plan in plans for run in plan.runs], notes)

    def _trained_on(self, kind: str, own: str, forms: dict[str, Records], train: dict) -> Plan:
        """Runs that learn one form of some structures, and are tested on every form of others."""
        usable = {name: find_bonds(form.structures).problem == "" for name, form in forms.items()}
        runs = []
        for seed, model in product(range(self.seeds), self.models):
            parts = assign_parts(
                forms[own], SplitSettings.parse({"seed": seed, "test": self.test}, "test")
            )
            tests = {
                name: (name, np.flatnonzero(parts[ok] == "test")) for name, ok in usable.items()
            }
            labels = {"kind": kind, "model": model, "trained_on": own, "seed": seed}
            runs.append(
                Run(labels, own, parts, self.settings(model, seed, {"train": train}), tests)
            )
        datasets = {name: form.take(np.flatnonzero(usable[name])) for name, form in forms.items()}
        return Plan(datasets, runs)

    def summarise(self, results: Results) -> Summary:
        by = ["model", "trained_on", "part"]
        shares = results.predictions.groupby([*by, "seed"])["bonds_changed"].mean()
        scores = results.scores.join(shares, on=[*by, "seed"])
        tested = scores.query("part == 'test'").set_index([*by[:2], "seed"])["count"]
        scores = scores.join(tested.rename("tested"), on=[*by[:2], "seed"])
        scores = scores.assign(refused=1 - scores["count"] / scores["tested"])
        scores = scores.query("part not in ['valid', 'test']")
        columns = ["mae", "coverage_90", "bonds_changed", "refused"]
        errors = mean_scores(scores, ["kind", *by], columns).rename(columns={"part": "tested_on"})
        rattled = errors.query("kind == 'rattled'")
        rattled = rattled.assign(rattle=rattled["tested_on"].str.removesuffix(" Å").astype(float))
        look = {"y": "mae", "error_y": "mae_ci95"}
        curves = look | {"x": "rattle", "color": "model", "markers": True}
        figures = [Figure("Test MAE of rattled structures", "line", rattled, curves)]
        if self.unrelaxed:
            bars = look | {"x": "trained_on", "color": "tested_on", "facet_col": "model"}
            starts = errors.query("kind == 'starts'")
            title = "Test MAE at the start and the end of a relaxation"
            figures.append(Figure(title, "bar", starts, bars | {"barmode": "group"}))
        note = (
            "bonds_changed is the share of test structures whose bond graph differs from the "
            "relaxed one. refused is the share with overlapping atoms or an unbound adsorbate."
        )
        return Summary({"Test errors": errors.drop(columns="kind")}, figures, [note])


def _moved(records: Records, positions: np.ndarray) -> Records:
    return _reshaped(records, replace(records.structures, positions=positions))


def _reshaped(records: Records, structures: Structures) -> Records:
    """The same labels on other coordinates. The relaxed hashes stay, and so does the split."""
    changed = survey(structures)["graph_hash"] != records.table["graph_hash"]
    return Records(records.table.assign(bonds_changed=changed), structures, records.d_band)


def _paired(pairs: Pairs) -> dict[str, Records]:
    relaxed, initial = load_dataset(pairs.relaxed), load_dataset(pairs.initial)
    start = pd.Index(initial.table["id"]).get_indexer(relaxed.table["id"])
    rows = np.flatnonzero((start >= 0) & relaxed.table["e_ads"].notna())
    if not len(rows):
        raise SabatierError("unrelaxed: the two datasets share no id")
    rows = np.sort(np.random.default_rng(0).permutation(rows)[: pairs.rows])
    relaxed = relaxed.take(rows)
    return {
        RELAXED: _reshaped(relaxed, relaxed.structures),
        UNRELAXED: _reshaped(relaxed, initial.structures.take(start[rows])),
    }
