"""Many models on the same rows and splits of several datasets, within a budget of training."""

import math
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field, PositiveInt

from sabatier.data.records import Records
from sabatier.data.splits import UNUSED, SplitSettings, assign_parts
from sabatier.errors import SabatierError
from sabatier.models.table import is_installed
from sabatier.options import Options
from sabatier.training.settings import Settings
from sabatier.training.studies.datasets import Selection, describe
from sabatier.training.studies.study import Plan, Run, Study

BOARD = ["dataset", "split"]


class Board(Options):
    """One dataset, and the splits on which its models are ranked."""

    splits: list[Literal["random", "group", "composition"]] = Field(min_length=1)
    like: str | None = None  # a dataset with the same ids, whose parts the rows take
    only: list[str] | None = None  # of the study's models; by default all
    share: float = Field(1.0, gt=0)  # of `rows_seen`


class Comparison(Study):
    datasets: dict[str, Board] = Field(min_length=1)  # by catalogue name or card
    valid: float = Field(0.2, gt=0, lt=0.5)
    test: float = Field(0.2, gt=0, lt=0.5)
    seeds: int = Field(1, ge=1)
    # For each model, the most that epochs × training rows may come to. Others train in full.
    rows_seen: dict[str, PositiveInt] = Field(default_factory=dict)

    @cached_property
    def records(self) -> dict[str, Records]:
        names = [*self.datasets, *(board.like for board in self.datasets.values() if board.like)]
        return {name: Selection(dataset=name).load() for name in dict.fromkeys(names)}

    def network_of(self, model: str) -> str:
        return self.variants.get(model, {}).get("model", {}).get("name", model)

    def plan(self) -> Plan:
        models = [model for model in self.models if is_installed(self.network_of(model))]
        if not models:
            raise SabatierError("none of these models is installed; each needs its extra")
        for model in models:  # a mistaken key is named before any data are read
            self.settings(model, 0)
        runs = []
        for name, board in self.datasets.items():
            for split in board.splits:
                for seed in range(self.seeds):
                    rule = SplitSettings(method=split, seed=seed, valid=self.valid, test=self.test)
                    parts = assign_parts(self.records[board.like or name], rule)
                    if board.like:
                        parts = borrowed(parts, self.records[board.like], self.records[name])
                    rows = (parts == "train").sum()
                    for model in (m for m in models if m in (board.only or models)):
                        settings, epochs = self._budgeted(model, seed, rows, board.share)
                        labels = {"dataset": name, "split": split, "model": model, "seed": seed}
                        runs.append(Run(labels | {"epochs": epochs}, name, parts, settings))
        notes = [describe(self.records[name]) for name in self.datasets]
        if absent := [model for model in self.models if model not in models]:
            notes.append(f"Left out, since their extras are not installed: {', '.join(absent)}.")
        notes.append("Under epochs, '5 of 100' is a run that rows_seen cut short.")
        return Plan(self.records, runs, notes)

    def _budgeted(self, model: str, seed: int, rows: int, share: float) -> tuple[Settings, str]:
        """The settings within the budget, and their epochs as text."""
        settings = self.settings(model, seed)
        full = settings.train.epochs
        allowed = (
            math.ceil(share * self.rows_seen[model] / rows) if model in self.rows_seen else full
        )
        if allowed >= full:
            return settings, "in full"
        return self.settings(model, seed, {"train": {"epochs": allowed}}), f"{allowed} of {full}"


def borrowed(parts: np.ndarray, lender: Records, records: Records) -> np.ndarray:
    """The parts of the lender's rows with the same ids. Equal graphs in two parts are left out."""
    found = pd.Series(parts, lender.table["id"]).reindex(records.table["id"], fill_value=UNUSED)
    straddles = found.groupby(records.table["graph_hash"].to_numpy()).transform("nunique") > 1
    return found.mask(straddles, UNUSED).to_numpy(str)
