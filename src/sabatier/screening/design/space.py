"""The combinations that a design chooses among."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from ase.data import chemical_symbols

from sabatier.data.cells import name_key
from sabatier.errors import SabatierError
from sabatier.screening.design.elements import (
    PAPER_FEATURES,
    PAPER_UNITS,
    paper_features,
    parse_elements,
)

MAX_COMBINATIONS = 500_000


@dataclass(frozen=True)
class Space:
    """Substitution sites, and the labels of each category column.

    A combination is a row of integers: an atomic number for each site, then the position of
    a label for each category. With `symmetric` sites, A-B and B-A are one catalyst.
    """

    sites: list[str]
    categories: dict[str, list[str]]
    symmetric: bool = False

    @property
    def columns(self) -> list[str]:
        return [*self.sites, *self.categories]

    def elements(self, combinations: np.ndarray) -> np.ndarray:
        return combinations[:, : len(self.sites)]

    def labels(self, combinations: np.ndarray) -> np.ndarray:
        return combinations[:, len(self.sites) :]

    def encode(self, cells: pd.DataFrame) -> tuple[np.ndarray, list[str]]:
        """Combinations from text under `columns`, and for each row its faults or ''."""
        faults: list[list[str]] = [[] for _ in range(len(cells))]
        codes = []
        for site in self.sites:
            numbers, problems = parse_elements(cells[site].tolist())
            codes.append(numbers)
            for at, problem in problems.items():
                faults[at].append(f"{site} {problem}")
        for column, labels in self.categories.items():
            positions = {name_key(label): at for at, label in enumerate(labels)}
            texts = cells[column].tolist()
            codes.append(np.array([positions.get(name_key(text), -1) for text in texts], int))
            for at in np.flatnonzero(codes[-1] < 0).tolist():
                found = f"{texts[at]!r}, not a known label" if texts[at] else "empty"
                faults[at].append(f"{column} is {found}")
        return np.column_stack(codes), ["; ".join(row) for row in faults]

    def decode(self, combinations: np.ndarray) -> pd.DataFrame:
        texts = [chemical_symbols] * len(self.sites) + list(self.categories.values())
        return pd.DataFrame(
            {
                column: np.array(names, dtype=object)[codes]
                for column, names, codes in zip(self.columns, texts, combinations.T, strict=True)
            },
            dtype=str,
        )

    def canonical(self, combinations: np.ndarray) -> np.ndarray:
        """The one way to write each catalyst."""
        if not self.symmetric:
            return combinations
        return np.hstack([np.sort(self.elements(combinations)), self.labels(combinations)])

    def groups(self, combinations: np.ndarray) -> np.ndarray:
        """A number for each set of elements, in any order and any category."""
        return np.unique(np.sort(self.elements(combinations)), axis=0, return_inverse=True)[1]

    def untried(self, tried: np.ndarray, choices: list[np.ndarray]) -> np.ndarray:
        """Every combination of each site's `choices` and all labels that is not in `tried`."""
        if self.symmetric:
            choices = [np.unique(np.concatenate(choices))] * len(choices)
        axes = [*choices, *(np.arange(len(labels)) for labels in self.categories.values())]
        if (count := math.prod(map(len, axes))) > MAX_COMBINATIONS:
            raise SabatierError(
                f"there are {count:,} combinations, and the limit is {MAX_COMBINATIONS:,}; "
                "name fewer with --elements, or use fewer categories"
            )
        grid = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(count, -1)
        both = self.canonical(np.vstack([tried, grid]))
        return both[len(tried) :][~pd.DataFrame(both).duplicated().to_numpy()[len(tried) :]]

    def features(self, combinations: np.ndarray) -> np.ndarray:
        """The paper's six features for each site, then a 0/1 column for each label."""
        combinations = self.canonical(combinations)
        sites = [paper_features()[numbers] for numbers in self.elements(combinations).T]
        one_hot = [
            codes[:, None] == np.arange(len(labels))
            for codes, labels in zip(
                self.labels(combinations).T, self.categories.values(), strict=True
            )
        ]
        return np.hstack(sites + one_hot)

    def feature_names(self) -> list[str]:
        return [f"{feature}({site})" for site in self.sites for feature in PAPER_FEATURES] + [
            f"[{column} is {label}]"
            for column, labels in self.categories.items()
            for label in labels
        ]

    def feature_units(self) -> list[str]:
        return PAPER_UNITS * len(self.sites) + [""] * sum(map(len, self.categories.values()))
