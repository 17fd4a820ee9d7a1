"""The experiments of the GAME-Net-Ox paper: nested cross-validation, and transfer between hosts."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field, PositiveInt

from sabatier.data.records import Records
from sabatier.data.splits import UNUSED, SplitSettings, assign_parts
from sabatier.errors import SabatierError
from sabatier.graphs.game_graph import GAME_GRAPH, GameRule
from sabatier.graphs.isomorphs import isomorphic_duplicates
from sabatier.graphs.rule import build_graphs
from sabatier.training.studies.datasets import Selection, describe
from sabatier.training.studies.study import Figure, Plan, Results, Run, Study, Summary

Hosts = Literal["metals", "oxides", "both"]
LARGE, OTHER_OXIDES = "large molecules", "other oxides"
RUN = ["trained_on", "model", "tested_on"]
TRANSFER = (
    "The oxide set has other adsorbates, other elements and another functional than the metal "
    "set, so a transfer error mixes all three with the change of host. median_guess is the MAE "
    "of the test labels' own median: a model above it has transferred nothing."
)


class GameNetStudy(Study):
    title = "GAME-Net and GAME-Net-Ox"

    metals: str  # its records need the column `family`
    large: str  # only ever tested on
    oxides: str  # its records need the column `oxide`
    families: dict[str, str] = Field(default_factory=dict)  # names for the report
    folds: int = Field(5, ge=3)
    # By the hosts trained on, how many of the folds × (folds − 1) runs each model makes.
    runs: dict[Hosts, dict[str, PositiveInt]]
    epochs: dict[Hosts, PositiveInt] = Field(default_factory=dict)  # by default the model's own
    left_out: int = Field(ge=0)  # oxides that the last model leaves out in turn, largest first

    def plan(self) -> Plan:
        sets = {"metals": self.metals, LARGE: self.large, "oxides": self.oxides}
        loaded = {kind: Selection(dataset=name).load() for kind, name in sets.items()}
        for kind, column in ("metals", "family"), ("oxides", "oxide"):
            if column not in loaded[kind].table:
                raise SabatierError(f"{kind}: the card of {sets[kind]} must keep {column!r}")
        whole = Records.concatenate([_marked(records, kind) for kind, records in loaded.items()])
        records = without_duplicates(whole)
        fold = np.zeros(len(records), int)
        for index in range(self.folds):
            rule = SplitSettings(method="kfold", folds=self.folds, fold=index)
            fold[assign_parts(records, rule) == "test"] = index
        runs = [*self._nested(records.table, fold), *self._leaving_out(records.table, fold)]
        notes = [
            describe(records),
            f"{len(whole) - len(records)} isomorphic duplicates were removed. "
            f"{records.table['dissociated'].sum()} adsorbates are dissociated, and are kept.",
        ]
        return Plan({"all": records}, runs, notes)

    def _nested(self, table: pd.DataFrame, fold: np.ndarray) -> Iterator[Run]:
        """Hosts that a model does not train on are tested whole. The first runs cover each fold."""
        kind = table["tested_on"].to_numpy()
        turns = list(product(range(1, self.folds), range(self.folds)))
        for hosts, counts in self.runs.items():
            own = kind != LARGE if hosts == "both" else kind == hosts
            for model in (model for model in self.models if model in counts):
                for seed, (step, test) in enumerate(turns[: counts[model]]):
                    valid = (test + step) % self.folds
                    parts = np.select(
                        [~own | (fold == test), fold == valid], ["test", "valid"], "train"
                    )
                    if hosts == "oxides":
                        parts = np.where(own | (fold == test) & (kind != LARGE), parts, UNUSED)
                    yield self._run(hosts, model, seed, parts, self.epochs.get(hosts))

    def _leaving_out(self, table: pd.DataFrame, fold: np.ndarray) -> Iterator[Run]:
        oxides = (table["tested_on"] == "oxides").to_numpy()
        for seed, oxide in enumerate(table["oxide"].value_counts().index[: self.left_out]):
            cases = [~oxides, (table["oxide"] == oxide).to_numpy(), fold == seed % self.folds]
            parts = np.select(cases, [UNUSED, "test", "valid"], "train")
            yield self._run(OTHER_OXIDES, self.models[-1], seed, parts, self.epochs.get("oxides"))

    def _run(self, hosts: str, model: str, seed: int, parts: np.ndarray, epochs: int | None) -> Run:
        settings = self.settings(model, seed, {"train": {"epochs": epochs}})
        labels = {"trained_on": hosts, "model": model, "seed": seed}
        return Run(labels | {"epochs": settings.train.epochs}, "all", parts, settings)

    def summarise(self, results: Results) -> Summary:
        _, tested = results.of_part("test")
        tested = tested.assign(
            error=(tested["energy_eV"] - tested["e_ads"]).abs(),
            family=tested["family"].replace(self.families),
            state=np.where(tested["dissociated"], "dissociated", "whole"),
        )
        same = tested[tested["trained_on"] == tested["tested_on"]]
        metals = tested[(tested["trained_on"] == "metals") & (tested["tested_on"] != "oxides")]
        unseen = tested[tested["trained_on"] == OTHER_OXIDES]
        families = _errors(metals, ["model", "tested_on", "family"])
        # Models with fewer runs are compared with the others on those runs alone.
        runs = same.groupby(RUN)["seed"].transform("nunique")
        common = same[same["seed"] < runs.groupby(same["tested_on"]).transform("min")]
        tables = {
            "Test errors": _errors(tested, RUN),
            "By chemical family": families,
            "Neighbour order on the same runs": _errors(common, ["tested_on", "model"]),
            "Leave one oxide out": _errors(unseen, ["model", "oxide"]),
            "Dissociated adsorbates": _errors(same, ["tested_on", "model", "state"]),
        }
        once = same.drop_duplicates(["model", "tested_on", "id"])
        bars = {"x": "family", "y": "mae", "color": "model", "barmode": "group"}
        panels = {"facet_col": "tested_on", "color": "model"}
        figures = [
            Figure("Each structure's first test prediction", "parity", once, panels),
            Figure("Test MAE on metals, by family", "bar", families, bars),
        ]
        return Summary({k: table for k, table in tables.items() if len(table)}, figures, [TRANSFER])


def without_duplicates(records: Records) -> Records:
    """The paper's filter, with the column `dissociated`. Each structure holds one molecule."""
    table = records.table
    graphs = build_graphs(records.structures, GAME_GRAPH, GameRule())
    system = (table["source"] + "/" + table["host"] + "/" + table["adsorbate"]).to_numpy()
    duplicate = isomorphic_duplicates(graphs, table["e_ads"].to_numpy(), system)
    flagged = table.assign(dissociated=graphs.graphs["dissociated"] | (graphs.graphs["copies"] > 1))
    return replace(records, table=flagged).take(np.flatnonzero(~duplicate))


def _marked(records: Records, kind: str) -> Records:
    return replace(records, table=records.table.assign(tested_on=kind))


def _errors(tested: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Over the joined test parts of all runs, as in the paper."""
    median = tested.groupby(by)["e_ads"].transform("median")
    groups = tested.assign(guess=(tested["e_ads"] - median).abs()).groupby(by, sort=False)
    return groups.agg(
        runs=("seed", "nunique"),
        epochs=("epochs", "first"),
        predictions=("error", "size"),
        mae=("error", "mean"),
        median_guess=("guess", "mean"),
    ).reset_index()
