"""BE-OGCNN: BE-CGCNN whose atoms start from their orbital field (equations 6 to 8 of the paper)."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from sabatier.chemistry.elements import binned_properties, orbital_vectors
from sabatier.graphs.packed import Graphs
from sabatier.models.be_cgcnn import BECGCNN
from sabatier.models.network import Batch

SLOTS = orbital_vectors().shape[1]


class OrbitalEncoderDecoder(nn.Module):
    """1,148 inputs → half the width → the width.

    The inputs are 92 property bins, the atom's own 32 orbital slots, and the 32 × 32 orbital
    matrix. The elements of a batch fill only a few slots, and the rest are never multiplied.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        latent = max(width // 2, 1)
        self.element = nn.Linear(binned_properties().shape[1] + SLOTS, latent)
        self.orbitals = nn.Parameter(torch.empty(SLOTS * SLOTS, latent).uniform_(-0.1, 0.1))
        self.decoder = nn.Linear(latent, width)

    def forward(self, batch: Batch) -> Tensor:
        latent = self.element(batch["element_inputs"]).index_select(0, batch["element"])
        latent.addmm_(batch["orbital_matrix"], self.orbitals.index_select(0, batch["slots"]))
        return self.decoder(softplus(latent))


class BEOGCNN(BECGCNN):
    def make_embedding(self) -> nn.Module:
        return OrbitalEncoderDecoder(self.settings.width)

    def embed(self, batch: Batch) -> tuple[Tensor, Tensor]:
        return self.embedding(batch), batch["kinds"]

    def reach(self) -> int | None:
        # The field reads one more shell, and that shell's coordination numbers another.
        convolved = super().reach()
        return convolved and convolved + 2

    def collate(self, graphs: Graphs, auxiliary: bool = False) -> Batch:
        batch = super().collate(graphs, auxiliary)
        own, field = orbital_vectors()[batch["elements"]], batch.pop("orbital_field")
        rows, columns = np.flatnonzero(own.any(axis=0)), np.flatnonzero(field.any(axis=0))
        matrix = own[:, rows][batch["element"], :, None] * field[:, None, columns]
        return batch | {
            "element_inputs": np.hstack([binned_properties()[batch["elements"]], own]),
            "orbital_matrix": matrix.reshape(len(field), len(rows) * len(columns)),
            "slots": (rows[:, None] * SLOTS + columns).ravel(),
        }
