"""What a study is: the runs that it plans, and what it makes of their results."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from sabatier.data.records import Records
from sabatier.options import Options
from sabatier.training.settings import Settings, resolve_settings


@dataclass(frozen=True)
class Run:
    """One training, scored on its 'valid' and 'test' parts."""

    labels: dict[str, Any]  # the columns that name it in the results
    data: str  # a key of `Plan.datasets`
    parts: np.ndarray  # for each record 'train', 'valid', 'test', or anything else to leave it out
    settings: Settings
    # Further parts to score, by name: a key of `Plan.datasets`, and rows of that dataset.
    tests: dict[str, tuple[str, np.ndarray]] = field(default_factory=dict)


@dataclass(frozen=True)
class Plan:
    datasets: dict[str, Records]
    runs: list[Run]
    notes: list[str] = field(default_factory=list)  # on the data, for the report


@dataclass(frozen=True)
class Results:
    """Both tables begin with each run's labels and the `part` that was scored."""

    # A row for each run and part: the metrics, train_rows, parameters, train_seconds (CPU time),
    # and predict_ms (CPU time for each structure, its graph included).
    scores: pd.DataFrame
    predictions: pd.DataFrame  # a row for each record too: its columns, energy_eV and sigma_eV

    def of_part(self, part: str) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The scores and the predictions of one part."""
        return tuple(table[table["part"] == part] for table in (self.scores, self.predictions))


@dataclass(frozen=True)
class Figure:
    """`options` go to Plotly Express's function of that `kind`; a parity plot needs no x or y."""

    title: str
    kind: Literal["parity", "scatter", "line", "bar"]
    table: pd.DataFrame
    options: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Summary:
    """In the first table, the text columns name each row, and the float columns are its metrics."""

    tables: dict[str, pd.DataFrame]  # by title; each is also saved as CSV
    figures: list[Figure]
    notes: list[str] = field(default_factory=list)


class Study(Options):
    """The keys of a study's params.yaml. A subclass adds its own, and the two methods."""

    title: ClassVar[str]

    preset: str | None = None
    models: list[str] = Field(min_length=1)  # names of variants, or of networks
    variants: dict[str, dict[str, Any]] = Field(default_factory=dict)  # settings by name
    # Settings for every model, laid over those of its variant.
    model: dict[str, Any] = Field(default_factory=dict)
    graph: dict[str, Any] = Field(default_factory=dict)
    train: dict[str, Any] = Field(default_factory=dict)

    def settings(self, model: str, seed: int, *layers: Mapping[str, Any]) -> Settings:
        """The settings of one of `models`, with `layers` on top."""
        common = {"model": self.model, "graph": self.graph, "train": self.train}
        named, seeded = {"model": {"name": model}}, {"train": {"seed": seed}}
        return resolve_settings(named, self.variants.get(model, {}), common, *layers, seeded)

    def plan(self) -> Plan:
        raise NotImplementedError

    def summarise(self, results: Results) -> Summary:
        raise NotImplementedError
