"""Trees and nearest neighbours on the LEI table. They are stored, and run, as plain arrays."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from sabatier.graphs.lei_descriptor import SHELL_OF_ROW
from sabatier.models.lei_features import COLUMNS, DescriptorModel
from sabatier.models.network import Batch, Labelled, NetworkSettings, Output
from sabatier.ragged import offsets_of

FEATURE_SHARE = 1 / 3  # of the columns that a split may choose from


class ForestSettings(NetworkSettings):
    width: int = Field(200, ge=1, le=8192)  # trees
    depth: int = Field(24, ge=1, le=100)
    bootstrap: bool = True


class BoostingSettings(NetworkSettings):
    width: int = Field(300, ge=1, le=8192)  # trees
    depth: int = Field(4, ge=1, le=100)
    shrinkage: float = Field(0.1, gt=0, le=1)


class NeighbourSettings(NetworkSettings):
    width: int = Field(5, ge=1, le=8192)  # neighbours
    depth: int = Field(3, ge=1, le=3)  # shells that are compared


class Baseline(DescriptorModel):
    feature_width = len(SHELL_OF_ROW) * len(COLUMNS)

    def conclude(
        self, train: Labelled, valid: Labelled, predict: Callable[[Labelled], np.ndarray]
    ) -> None:
        self.fit(self.collate(train.graphs)["table"].reshape(len(train.graphs), -1), train.energy)

    def fit(self, rows: np.ndarray, energy: np.ndarray) -> None:
        raise NotImplementedError

    def energy(self, rows: Tensor) -> Tensor:
        raise NotImplementedError

    def forward(self, batch: Batch) -> Output:
        rows = batch["table"].flatten(1)
        return Output(self.energy(rows)[None], rows[None])


class Trees(Baseline):
    """The nodes of all trees, end to end. The energy is the sum of the leaves that a row meets."""

    roots: Tensor
    branches: Tensor  # [nodes, 2]; a leaf leads to itself
    column: Tensor
    threshold: Tensor
    value: Tensor

    def __init__(self, settings: Any) -> None:
        super().__init__(settings)
        for name in ("roots", "branches", "column", "threshold", "value"):
            self.register_buffer(name, torch.empty(0))

    def store(self, estimators: Any, weight: float) -> None:
        trees = [estimator.tree_ for estimator in estimators]

        def joined(name: str) -> np.ndarray:
            return np.concatenate([getattr(tree, name) for tree in trees])

        sizes = np.array([tree.node_count for tree in trees])
        roots = offsets_of(sizes)[:-1]
        local = np.stack([joined("children_left"), joined("children_right")], axis=1)
        own = np.arange(len(local))[:, None]
        branches = np.where(local < 0, own, local + np.repeat(roots, sizes)[:, None])
        self.roots, self.branches = torch.from_numpy(roots), torch.from_numpy(branches)
        self.column = torch.from_numpy(joined("feature").clip(min=0))
        self.threshold = torch.from_numpy(joined("threshold"))
        self.value = torch.from_numpy(weight * joined("value").ravel()).float()

    def energy(self, rows: Tensor) -> Tensor:
        node = self.roots.repeat(len(rows), 1)
        for _ in range(self.settings.depth):
            right = rows.gather(1, self.column.take(node)) > self.threshold.take(node)
            node = self.branches.take(2 * node + right)
        return self.value.take(node).sum(dim=1)

    def options(self) -> dict[str, Any]:
        return {
            "n_estimators": self.settings.width,
            "max_depth": self.settings.depth,
            "max_features": FEATURE_SHARE,
            "random_state": torch.initial_seed(),
        }


class Forest(Trees):
    Settings = ForestSettings

    def fit(self, rows: np.ndarray, energy: np.ndarray) -> None:
        from sklearn.ensemble import RandomForestRegressor

        forest = RandomForestRegressor(bootstrap=self.settings.bootstrap, **self.options())
        self.store(forest.fit(rows, energy).estimators_, 1 / self.settings.width)


class Boosting(Trees):
    Settings = BoostingSettings

    def fit(self, rows: np.ndarray, energy: np.ndarray) -> None:
        from sklearn.ensemble import GradientBoostingRegressor

        shrinkage = self.settings.shrinkage
        boosted = GradientBoostingRegressor(init="zero", learning_rate=shrinkage, **self.options())
        self.store(boosted.fit(rows, energy).estimators_[:, 0], shrinkage)


class Neighbours(Baseline):
    """The mean label of the nearest training rows, weighted by inverse distance."""

    Settings = NeighbourSettings
    known: Tensor
    labels: Tensor

    def __init__(self, settings: NeighbourSettings) -> None:
        super().__init__(settings)
        self.compared = int((settings.depth > SHELL_OF_ROW).sum()) * len(COLUMNS)
        self.register_buffer("known", torch.empty(0))
        self.register_buffer("labels", torch.empty(0))

    def fit(self, rows: np.ndarray, energy: np.ndarray) -> None:
        self.known = torch.tensor(rows[:, : self.compared])
        self.labels = torch.from_numpy(energy).float()

    def energy(self, rows: Tensor) -> Tensor:
        distances = torch.cdist(rows[:, : self.compared].double(), self.known.double())
        distance, nearest = distances.topk(min(self.settings.width, len(self.known)), largest=False)
        weights = 1 / (distance.float() + 1e-3)
        return (weights * self.labels[nearest]).sum(dim=1) / weights.sum(dim=1)
