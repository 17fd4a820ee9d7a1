"""A sweep's keys, and the problem that they pose on some records."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field

from sabatier.data.records import Records
from sabatier.data.splits import SplitSettings, assign_parts, check_split, split_units
from sabatier.errors import SabatierError
from sabatier.options import Options, merge
from sabatier.progress import say
from sabatier.training.fingerprint import code_fingerprint, fingerprint
from sabatier.training.settings import SECTIONS, Settings, resolve_settings
from sabatier.training.studies.tasks import AUXILIARY, labelled_tasks, with_tasks
from sabatier.training.sweep.space import Space, read_space


class Sweep(Options):
    preset: str | None = None
    # The starting point, which is also trial 0.
    model: dict[str, Any]
    graph: dict[str, Any] = Field(default_factory=dict)
    train: dict[str, Any] = Field(default_factory=dict)

    space: dict[str, Any]
    vary: list[str] | None = None  # keys or groups of `space`; by default all
    objectives: Literal["error", "error-and-speed"] = "error"
    trials: int = Field(ge=1)
    folds: int = Field(5, ge=2)
    round_size: int = Field(4, ge=1)  # trials proposed together, and so the most that run at once
    random_trials: int = Field(8, ge=1)
    prune: bool = True
    confirm: int = Field(10, ge=0)  # fresh pairs of runs, of the start and of the best trial
    seed: int = Field(0, ge=0, lt=2**30)

    @property
    def timed(self) -> bool:
        return self.objectives == "error-and-speed"

    def start(self, records: Records) -> dict[str, Any]:
        """The starting point as a layer of settings, with each task on that has labels."""
        asked = self.model_dump(include=set(SECTIONS), exclude_defaults=True)
        named = resolve_settings({"model": {"name": self.model.get("name")}})
        tasks = labelled_tasks(records) if named.network_class.multi_task else []
        return merge({"model": {"name": named.name}}, with_tasks(named, tasks), asked)


@dataclass(frozen=True)
class Problem:
    sweep: Sweep
    start: Settings
    space: Space
    records: Records  # with no test row
    units: np.ndarray  # rows with the same number stay in one fold

    @classmethod
    def pose(cls, sweep: Sweep, start: Settings, records: Records, split: SplitSettings) -> Self:
        """Drop the rows that `split` keeps for testing, so that no trial can see them."""
        parts = assign_parts(records, split)
        check_split(records, parts)
        records = records.take(np.flatnonzero(np.isin(parts, ["train", "valid"])))
        space = read_space(sweep.space, start, sweep.vary)
        usable = labelled_tasks(records) if start.network_class.multi_task else []
        for task in AUXILIARY:
            if task not in usable and f"train.weights.{task}" in space:
                del space[f"train.weights.{task}"]
                say(f"train.weights.{task} is left out: the data or the model lacks that task.")
        if not space:
            raise SabatierError("space: name at least one setting that can vary")
        return cls(sweep, start, space, records, split_units(records.table, split.method))

    @cached_property
    def folds(self) -> list[np.ndarray]:
        return self.draw_folds(self.sweep.seed)

    def draw_folds(self, seed: int) -> list[np.ndarray]:
        """The parts of each fold. Each adsorption energy validates exactly once."""
        scored = np.unique(self.units[self.records.table["e_ads"].notna()])
        if len(scored) < self.sweep.folds:
            raise SabatierError(f"folds: the data hold only {len(scored)} distinct groups of rows")
        shares = np.array_split(np.random.default_rng(seed).permutation(scored), self.sweep.folds)
        return [np.where(np.isin(self.units, share), "valid", "train") for share in shares]

    @cached_property
    def name(self) -> str:
        """Trials are stored under this, so those of other data, settings or code never count."""
        steering = self.sweep.model_dump(
            include={"objectives", "round_size", "random_trials", "prune", "seed"}
        )
        inputs = self.records, self.folds, self.start.as_dict(), repr(self.space), steering
        return f"{self.start.name}-{fingerprint(code_fingerprint(), *inputs)[:16]}"
