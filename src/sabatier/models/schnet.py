"""SchNet, from the layers of PyTorch Geometric, on periodic graphs."""

from typing import Any, ClassVar

import torch
from pydantic import Field
from torch import nn
from torch_geometric.nn.models.schnet import GaussianSmearing, InteractionBlock, ShiftedSoftplus

from sabatier.models.geometric import KINDS, GeometricNetwork
from sabatier.models.network import Batch, NetworkSettings, Output

GAUSSIANS = 50


class SchNetSettings(NetworkSettings):
    width: int = Field(128, ge=2, le=8192)
    depth: int = Field(6, ge=1, le=11)
    cutoff: float = Field(5.0, ge=2, le=12)  # Å at which the filters have faded to zero


class SchNet(GeometricNetwork):
    Settings = SchNetSettings
    defaults: ClassVar[dict[str, Any]] = {"train": {"learning_rate": 5e-4}}

    def __init__(self, settings: SchNetSettings) -> None:
        super().__init__(settings)
        width = settings.width
        self.feature_width = width // 2
        self.embedding = nn.Embedding(KINDS, width)
        self.expansion = GaussianSmearing(0.0, settings.cutoff, GAUSSIANS)
        self.layers = nn.ModuleList(
            InteractionBlock(width, GAUSSIANS, width, settings.cutoff)
            for _ in range(settings.depth)
        )
        self.hidden = nn.Sequential(nn.Linear(width, self.feature_width), ShiftedSoftplus())
        self.head = nn.Linear(self.feature_width, 1)

    def forward(self, batch: Batch) -> Output:
        atoms, ends = self.embedding(batch["kind"]), [batch["neighbour"], batch["centre"]]
        distance = batch["distance"].clamp(max=self.settings.cutoff)
        expanded = self.expansion(distance).clamp_(min=1e-12)  # subnormal numbers are slow
        for layer in self.layers:
            atoms = atoms + layer(atoms, torch.stack(ends), distance, expanded)
        features = self.hidden(atoms)
        return self.read_out(self.head(features), features, batch)
