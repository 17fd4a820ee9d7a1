"""The CGCNN of Xie and Grossman, on its usual graph and on the modified Voronoi one."""

from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from sabatier.chemistry.elements import binned_properties
from sabatier.graphs.distance_graph import VORONOI_GRAPH
from sabatier.graphs.packed import Graphs
from sabatier.models.be_cgcnn import gated
from sabatier.models.geometric import LIGHT, GeometricNetwork, pool
from sabatier.models.network import Batch, NetworkSettings, Output, sum_by

GAUSSIAN_STEP = 0.2  # Å, both the spacing and the width
GAUSSIANS = 41
NARROW = {section: LIGHT[section] for section in ("model", "train")}


class Convolution(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.centre, self.neighbour, self.bond = (
            nn.Linear(inputs, 2 * width, bias=False) for inputs in (width, width, GAUSSIANS)
        )
        self.pair_norm, self.sum_norm = nn.BatchNorm1d(2 * width), nn.BatchNorm1d(width)

    def forward(self, atoms: Tensor, bonds: Tensor, batch: Batch) -> Tensor:
        pairs = self.bond(bonds)
        pairs += self.centre(atoms).index_select(0, batch["centre"])
        pairs += self.neighbour(atoms).index_select(0, batch["neighbour"])
        received = sum_by(gated(self.pair_norm(pairs)), batch["centre"], len(atoms))
        return softplus(atoms + self.sum_norm(received))


class CGCNN(GeometricNetwork):
    """As published, it reads the mean over all atoms of its graph."""

    defaults: ClassVar[dict[str, Any]] = {"graph": {"cutoff": 8.0, "neighbours": 12}}
    presets: ClassVar[dict[str, dict[str, Any]]] = {"light": NARROW}
    properties: Tensor
    centres: Tensor

    def __init__(self, settings: NetworkSettings) -> None:
        super().__init__(settings)
        self.feature_width = 2 * settings.width
        self.register_buffer("properties", torch.tensor(binned_properties()), persistent=False)
        self.register_buffer("centres", torch.arange(float(GAUSSIANS)), persistent=False)
        self.embedding = nn.Linear(self.properties.shape[1], settings.width)
        self.layers = nn.ModuleList(Convolution(settings.width) for _ in range(settings.depth))
        self.hidden = nn.Linear(settings.width, self.feature_width)
        self.head = nn.Linear(self.feature_width, 1)

    def collate(self, graphs: Graphs, auxiliary: bool = False) -> Batch:
        share = 1 / np.diff(graphs.node_offsets)[graphs.owner, None]
        return super().collate(graphs) | {"share": share}

    def forward(self, batch: Batch) -> Output:
        atoms = self.embedding(self.properties).index_select(0, batch["number"])
        # The tails are cut off, since subnormal numbers slow a matrix product severalfold.
        steps = (batch["distance"][:, None] / GAUSSIAN_STEP - self.centres).square_().clamp_(max=30)
        bonds = steps.neg_().exp_()
        for layer in self.layers:
            atoms = layer(atoms, bonds, batch)
        features = softplus(self.hidden(softplus(pool(atoms, batch))))
        return Output(self.head(features).T, features[None])


class VoronoiCGCNN(CGCNN):
    graph_rule = VORONOI_GRAPH
    defaults: ClassVar[dict[str, Any]] = {}
