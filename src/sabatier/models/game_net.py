"""GAME-Net and GAME-Net-Ox: GraphSAGE layers, a TAG layer and multiset-transformer pooling."""

import math
from typing import Any, ClassVar, Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn.functional import embedding_bag, relu, softplus

from sabatier.chemistry.elements import ELEMENTS
from sabatier.graphs.game_graph import GAME_GRAPH
from sabatier.graphs.packed import Graphs
from sabatier.models.network import Batch, Network, NetworkSettings, Output, sum_by
from sabatier.ragged import offsets_of

TAG_HOPS = 3
SMALLEST_SIGMA = 1e-3  # keeps the likelihood finite


class GameSettings(NetworkSettings):
    width: int = Field(160, ge=1, le=8192)
    # The authors' code normalises its attention over the wrong axis, which makes it a sum.
    pooling: Literal["attention", "sum"] = "attention"


class NeighbourSum(torch.autograd.Function):
    """A sum over neighbours. Edges come in both directions, so its gradient is the same sum."""

    @staticmethod
    def forward(context: Any, values: Tensor, neighbour: Tensor, starts: Tensor) -> Tensor:
        context.edges = neighbour, starts
        return embedding_bag(neighbour, values.detach(), starts, mode="sum")

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        neighbour, starts = context.edges
        return embedding_bag(neighbour, gradient.contiguous(), starts, mode="sum"), None, None


def neighbour_sum(values: Tensor, batch: Batch) -> Tensor:
    return NeighbourSum.apply(values, batch["neighbour"], batch["starts"])


def hop(values: Tensor, batch: Batch) -> Tensor:
    """One step of the TAG layer's symmetrically normalised adjacency."""
    return neighbour_sum(values * batch["root_share"], batch) * batch["root_share"]


class GameNetOx(Network):
    Settings = GameSettings
    graph_rule = GAME_GRAPH
    defaults: ClassVar[dict[str, Any]] = {
        "train": {"epochs": 60, "learning_rate": 2e-3, "loss": "likelihood"}
    }
    presets: ClassVar[dict[str, dict[str, Any]]] = {
        "paper": {
            "train": {
                "epochs": 250,
                "batch_size": 16,
                "learning_rate": 1e-4,
                "schedule": "plateau",
                "amsgrad": True,
                "weight_decay": 0,
                "keep": "last",
            }
        }
    }

    def __init__(self, settings: GameSettings) -> None:
        super().__init__(settings)
        width = self.feature_width = settings.width

        def linear(inputs: int = width, outputs: int = width) -> nn.Linear:
            return nn.Linear(inputs, outputs, bias=False)

        # Together, a dense layer on the one-hot element and the coordination number.
        self.element = nn.Embedding(ELEMENTS, width)
        self.host_feature = nn.Parameter(0.2 * torch.randn(width))
        self.sage = nn.ModuleList(linear(2 * width) for _ in range(settings.depth))
        self.tag, self.dense = linear((TAG_HOPS + 1) * width), linear()
        self.seed = nn.Parameter(nn.init.xavier_uniform_(torch.empty(1, width))[0])
        self.query, self.key, self.value, self.mix = (linear() for _ in range(4))
        self.head = linear(outputs=2)
        nn.init.zeros_(self.head.weight[1])  # under an MAE loss, sigma then stays constant

    def collate(self, graphs: Graphs, auxiliary: bool = False) -> Batch:
        degree = np.bincount(graphs.edges["centre"], minlength=len(graphs.owner))
        share = 1 / np.maximum(degree, 1)[:, None]
        return graphs.nodes | {
            "neighbour": graphs.edges["neighbour"],
            "starts": offsets_of(degree)[:-1],
            "share": share,
            "root_share": np.sqrt(share),
            "owner": graphs.owner,
            "copies": graphs.graphs["copies"],
        }

    def forward(self, batch: Batch) -> Output:
        atoms = self.element(batch["number"]).addr(batch["host_feature"], self.host_feature).relu()
        for layer in self.sage:
            atoms = relu(layer(torch.cat([atoms, neighbour_sum(atoms, batch) * batch["share"]], 1)))
        # All that follows is linear in the atoms. So the hops act on one pooling weight for each
        # atom, and the matrices act once for each graph.
        query = self.query(self.seed)
        weights = [self.pooling_weights(atoms, query, batch)]
        for _ in range(TAG_HOPS):
            weights.append(hop(weights[-1], batch))
        hops = [sum_by(atoms * weight, batch["owner"], len(batch["copies"])) for weight in weights]
        pooled = query + self.value(self.dense(self.tag(torch.cat(hops, 1))))
        features = pooled + relu(self.mix(pooled))
        energy, spread = self.head(features).T
        return Output(energy[None], features[None], softplus(spread)[None] + SMALLEST_SIGMA)

    def pooling_weights(self, atoms: Tensor, query: Tensor, batch: Batch) -> Tensor:
        """[atoms, 1]: the softmax, over each graph, of the seed's query against the atoms' keys."""
        owner, size = batch["owner"], len(batch["copies"])
        if self.settings.pooling == "sum":
            return 1 / batch["copies"][owner, None]
        probes = query @ self.key.weight @ self.dense.weight @ self.tag.weight
        terms = atoms @ probes.view(TAG_HOPS + 1, -1).T / math.sqrt(len(query))
        *nearer, scores = terms.split(1, dim=1)
        for term in reversed(nearer):
            scores = hop(scores, batch) + term
        highest = scores.new_full((size, 1), -math.inf)
        highest.scatter_reduce_(0, owner[:, None], scores.detach(), "amax")
        weights = (scores - highest[owner]).exp()
        return weights / sum_by(weights, owner, size)[owner]


class GameNet(GameNetOx):
    """The same network on the adsorbate and only the atoms that it touches."""

    defaults: ClassVar[dict[str, Any]] = GameNetOx.defaults | {
        "graph": {"order": 1, "coordination": False}
    }
