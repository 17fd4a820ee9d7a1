"""BE-CGCNN: gated convolutions over bond kinds, read out at the atoms under the adsorbate."""

from typing import Any, ClassVar, Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn.functional import softplus

from sabatier.chemistry.bonds import BondKind
from sabatier.chemistry.elements import binned_properties
from sabatier.graphs.bond_graph import BOND_GRAPH
from sabatier.graphs.packed import Graphs
from sabatier.models.network import Batch, Network, NetworkSettings, Output, sum_by
from sabatier.models.shells import shells

SITE_SIZES = 3  # separate last layers for 1, 2, and 3 or more bonded atoms


class BondEmbeddedSettings(NetworkSettings):
    head_width: int = Field(128, ge=1, le=8192)
    layer_norm: bool = True  # on each atom's summed messages; the paper's equations have none
    readout: Literal["adsorbate", "graph"] = "adsorbate"  # 'graph' is the original OGCNN's mean


def gated(values: Tensor) -> Tensor:
    """σ(z W_f + b_f) ⊙ softplus(z W_s + b_s), given both linear maps side by side."""
    gate, signal = values.chunk(2, dim=-1)
    return torch.sigmoid(gate) * softplus(signal)


class PairMap(nn.Module):
    """A linear map of v_i ⊕ v_j ⊕ u_ij, with its atom parts applied per atom, not per bond."""

    def __init__(self, width: int, bond_width: int, out: int) -> None:
        super().__init__()
        self.centre = nn.Linear(width, out)
        self.neighbour = nn.Linear(width, out, bias=False)
        self.bond = nn.Linear(bond_width, out, bias=False)

    def forward(self, atoms: Tensor, bonds: Tensor, batch: Batch, layer: int) -> Tensor:
        count = batch["bonds"][layer]
        mapped = self.centre(atoms[: batch["atoms"][layer]]).index_select(
            0, batch["centre"][:count]
        )
        mapped += self.neighbour(atoms).index_select(0, batch["neighbour"][:count])
        return mapped.addmm_(bonds[:count], self.bond.weight.T)


class Convolution(nn.Module):
    def __init__(self, settings: BondEmbeddedSettings, bond_width: int = len(BondKind)) -> None:
        super().__init__()
        self.pair = PairMap(settings.width, bond_width, 2 * settings.width)
        self.norm = nn.LayerNorm(settings.width) if settings.layer_norm else nn.Identity()

    def messages(self, atoms: Tensor, bonds: Tensor, batch: Batch, layer: int) -> Tensor:
        sent = gated(self.pair(atoms, bonds, batch, layer))
        return sum_by(sent, batch["centre"][: len(sent)], batch["atoms"][layer])

    def forward(
        self, atoms: Tensor, bonds: Tensor, batch: Batch, layer: int
    ) -> tuple[Tensor, Tensor]:
        received = self.norm(self.messages(atoms, bonds, batch, layer))
        return atoms[: len(received)] + received, bonds


class BECGCNN(Network):
    Settings = BondEmbeddedSettings
    graph_rule = BOND_GRAPH
    multi_task = True
    defaults: ClassVar[dict[str, Any]] = {"train": {"epochs": 100, "learning_rate": 2e-3}}
    presets: ClassVar[dict[str, dict[str, Any]]] = {
        "paper": {
            "graph": {"covalent_length": 1.25},
            "model": {"width": 1536, "layer_norm": False},
            "train": {
                "epochs": 100,
                "batch_size": 32,
                "learning_rate": 5e-4,
                "schedule": "exponential",
                "weight_decay": 0,
            },
        }
    }
    properties: Tensor

    def __init__(self, settings: BondEmbeddedSettings) -> None:
        super().__init__(settings)
        self.feature_width = settings.head_width
        self.register_buffer("properties", torch.tensor(binned_properties()), persistent=False)
        self.embedding = self.make_embedding()
        self.layers = nn.ModuleList(self.make_layer(k) for k in range(1, settings.depth + 1))
        self.hidden = nn.Linear(settings.width, settings.head_width)
        self.energy = nn.Linear(settings.head_width, SITE_SIZES)
        self.d_band, self.total_energy = (
            nn.Sequential(
                nn.Linear(settings.width, settings.head_width),
                nn.Softplus(),
                nn.Linear(settings.head_width, 1),
            )
            for _ in range(2)
        )

    def make_embedding(self) -> nn.Module:
        return nn.Linear(self.properties.shape[1], self.settings.width)

    def make_layer(self, layer: int) -> nn.Module:
        return Convolution(self.settings)

    def embed(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The first atom and bond features."""
        atoms = self.embedding(self.properties[batch["elements"]]).index_select(0, batch["element"])
        return atoms, batch["kinds"]

    def reach(self) -> int | None:
        return self.settings.depth if self.settings.readout == "adsorbate" else None

    def collate(self, graphs: Graphs, auxiliary: bool = False) -> Batch:
        whole = graphs.graphs.get("auxiliary", np.full(len(graphs), auxiliary))
        batch = shells(graphs, self.settings.depth, whole | (self.settings.readout == "graph"))
        batch["elements"], batch["element"] = np.unique(batch["number"], return_inverse=True)
        batch["kinds"] = np.eye(len(BondKind), dtype=np.float32)[batch["kind"]]
        contacts = np.bincount(graphs.owner, graphs.nodes["contacts"], len(graphs))
        site_size = np.rint(contacts / np.maximum(graphs.graphs["copies"], 1)).astype(np.int64)
        owner = batch["owner"]
        return batch | {
            "auxiliary": auxiliary,
            "size": len(graphs.owner),
            "site_size": site_size.clip(1, SITE_SIZES) - 1,
            "site_share": batch["contacts"] / np.maximum(contacts, 1)[owner],
            "graph_share": 1 / np.diff(graphs.node_offsets)[owner],
        }

    def forward(self, batch: Batch) -> Output:
        atoms, bonds = self.embed(batch)
        for number, layer in enumerate(self.layers, start=1):
            atoms, bonds = layer(atoms, bonds, batch, number)

        def mean(share: str) -> Tensor:
            weighted = atoms * batch[share][: len(atoms), None]
            return sum_by(weighted, batch["owner"][: len(atoms)], len(batch["site_size"]))

        at_site = self.settings.readout == "adsorbate"
        features = softplus(self.hidden(mean("site_share" if at_site else "graph_share")))
        energy = self.energy(features).gather(1, batch["site_size"][:, None] * at_site)
        output = Output(energy.T, features[None])
        if not batch["auxiliary"]:
            return output
        d_band = sum_by(self.d_band(atoms), batch["order"][: len(atoms)], batch["size"])
        total_energy = self.total_energy(mean("graph_share"))
        return output._replace(d_band=d_band.T, total_energy=total_energy.T)
