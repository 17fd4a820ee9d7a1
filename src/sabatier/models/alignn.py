"""ALIGNN, from its makers' package."""

from typing import Any, ClassVar

import torch
from alignn.models.alignn_atomwise_pure import ALIGNNAtomWisePure, ALIGNNAtomWisePureConfig
from pydantic import Field
from torch import Tensor

from sabatier.chemistry.elements import binned_properties
from sabatier.graphs.packed import Graphs
from sabatier.models.geometric import GeometricNetwork, triplets
from sabatier.models.network import Batch, NetworkSettings, Output


class AlignnSettings(NetworkSettings):
    width: int = Field(256, ge=1, le=8192)
    depth: int = Field(4, ge=1, le=11)  # line-graph layers; as many plain ones follow


class ALIGNN(GeometricNetwork):
    Settings = AlignnSettings
    defaults: ClassVar[dict[str, Any]] = {
        "graph": {"cutoff": 8.0, "neighbours": 12},
        "train": {"learning_rate": 1e-3},
    }
    properties: Tensor

    def __init__(self, settings: AlignnSettings) -> None:
        super().__init__(settings)
        self.feature_width = settings.width
        self.register_buffer("properties", torch.tensor(binned_properties()), persistent=False)
        config = ALIGNNAtomWisePureConfig(
            name="alignn_atomwise_pure",
            alignn_layers=settings.depth,
            gcn_layers=settings.depth,
            atom_input_features=self.properties.shape[1] + 1,
            embedding_features=min(64, settings.width),
            hidden_features=settings.width,
            calculate_gradient=False,
        )
        self.model = ALIGNNAtomWisePure(config)

    def collate(self, graphs: Graphs, auxiliary: bool = False) -> Batch:
        batch = super().collate(graphs)
        return batch | triplets(batch)

    def forward(self, batch: Batch) -> Output:
        model, described = self.model, self.properties[batch["number"]]
        atoms = model.atom_embedding(torch.cat([described, batch["adsorbate"][:, None]], dim=1))
        bonds = embed(model.edge_embedding, batch["distance"])
        angles = embed(model.angle_embedding, -batch["cosine"])
        graph = batch["neighbour"], batch["centre"], len(atoms)
        line_graph = batch["first"], batch["second"], len(bonds)
        for layer in model.alignn_layers:
            atoms, bonds, angles = layer.forward_tensors(*graph, *line_graph, atoms, bonds, angles)
        for layer in model.gcn_layers:
            atoms, bonds = layer.forward_tensors(*graph, atoms, bonds)
        return self.read_out(model.fc(atoms), atoms, batch)


def embed(layers: torch.nn.Sequential, values: Tensor) -> Tensor:
    """The layers, with the tails of their Gaussians cut off: subnormal numbers are slow."""
    return layers[1:](layers[0](values).clamp(min=1e-12))
