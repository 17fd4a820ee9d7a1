"""DimeNet++, from the layers of PyTorch Geometric, on periodic graphs."""

from functools import cache
from typing import Any, ClassVar

from pydantic import Field
from torch import nn
from torch.nn.functional import silu
from torch_geometric.nn.models import dimenet

from sabatier.graphs.packed import Graphs
from sabatier.models.geometric import KINDS, LIGHT, GeometricNetwork, triplets
from sabatier.models.network import Batch, NetworkSettings, Output

BASIS_WIDTH = 8
spherical_basis = cache(dimenet.SphericalBasisLayer)  # has no weights, and takes seconds to derive


class DimeNetSettings(NetworkSettings):
    width: int = Field(128, ge=2, le=8192)
    depth: int = Field(4, ge=1, le=11)
    cutoff: float = Field(5.0, ge=2, le=12)  # Å at which the bases have faded to zero
    spherical: int = Field(7, ge=2, le=7)
    radial: int = Field(6, ge=1, le=16)


class DimeNetPlusPlus(GeometricNetwork):
    Settings = DimeNetSettings
    defaults: ClassVar[dict[str, Any]] = {"train": {"learning_rate": 5e-4}}
    presets: ClassVar[dict[str, dict[str, Any]]] = {
        "light": LIGHT | {"model": LIGHT["model"] | {"spherical": 3}}
    }

    def __init__(self, settings: DimeNetSettings) -> None:
        super().__init__(settings)
        width = self.feature_width = settings.width
        bases = settings.spherical, settings.radial
        self.radial = dimenet.BesselBasisLayer(settings.radial, settings.cutoff)
        self.spherical = spherical_basis(*bases, settings.cutoff)
        self.embedding = dimenet.EmbeddingBlock(settings.radial, width, silu)
        self.embedding.emb = nn.Embedding(KINDS, width)
        self.layers = nn.ModuleList(
            dimenet.InteractionPPBlock(width, width // 2, BASIS_WIDTH, *bases, 1, 2, silu)
            for _ in range(settings.depth)
        )
        self.outputs = nn.ModuleList(
            dimenet.OutputPPBlock(settings.radial, width, 2 * width, width, 3, silu)
            for _ in range(settings.depth + 1)
        )
        self.head = nn.Linear(width, 1, bias=False)

    def collate(self, graphs: Graphs, auxiliary: bool = False) -> Batch:
        batch = super().collate(graphs)
        return batch | triplets(batch)

    def forward(self, batch: Batch) -> Output:
        centre, size = batch["centre"], len(batch["owner"])
        radial = self.radial(batch["distance"])
        # The closed forms of the high Bessel functions cancel badly in single precision.
        angle = batch["cosine"].acos()
        spherical = self.spherical(batch["distance"].double(), angle, batch["first"]).float()
        edges = self.embedding(batch["kind"], radial, centre, batch["neighbour"])
        features = self.outputs[0](edges, radial, centre, size)
        for layer, output in zip(self.layers, self.outputs[1:], strict=True):
            edges = layer(edges, radial, spherical, batch["first"], batch["second"])
            features = features + output(edges, radial, centre, size)
        return self.read_out(self.head(features), features, batch)
