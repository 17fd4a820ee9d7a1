"""BE-iCGCNN: BE-CGCNN with bond updates and three-body terms (equations 2 to 5 of the paper)."""

import numpy as np
from pydantic import Field
from torch import Tensor, nn

from sabatier.chemistry.bonds import BondKind
from sabatier.graphs.packed import Graphs
from sabatier.models.be_cgcnn import BECGCNN, BondEmbeddedSettings, Convolution, PairMap, gated
from sabatier.models.network import Batch, sum_by
from sabatier.ragged import offsets_of, ranges


class ThreeBodySettings(BondEmbeddedSettings):
    width: int = Field(32, ge=1, le=8192)
    bond_width: int = Field(16, ge=1, le=8192)


class ThreeBodyConvolution(Convolution):
    def __init__(self, settings: ThreeBodySettings, is_last: bool) -> None:
        super().__init__(settings, settings.bond_width)
        width, bond_width = settings.width, settings.bond_width
        # The map of v_i ⊕ v_j ⊕ v_l ⊕ u_ij ⊕ u_il is a sum of one term for each of the two bonds.
        self.first = PairMap(width, bond_width, 2 * width)
        self.second_atom = nn.Linear(width, 2 * width, bias=False)
        self.second_bond = nn.Linear(bond_width, 2 * width, bias=False)
        self.bond_update = None if is_last else PairMap(width, bond_width, 2 * bond_width)

    def messages(self, atoms: Tensor, bonds: Tensor, batch: Batch, layer: int) -> Tensor:
        count, angles = batch["bonds"][layer], batch["angles"][layer]
        second = self.second_atom(atoms).index_select(0, batch["neighbour"][:count])
        second += self.second_bond(bonds[:count])
        mapped = self.first(atoms, bonds, batch, layer).index_select(0, batch["first"][:angles])
        mapped += second.index_select(0, batch["second"][:angles])
        three_body = sum_by(gated(mapped), batch["apex"][:angles], batch["atoms"][layer])
        return super().messages(atoms, bonds, batch, layer) + three_body

    def forward(
        self, atoms: Tensor, bonds: Tensor, batch: Batch, layer: int
    ) -> tuple[Tensor, Tensor]:
        updated, _ = super().forward(atoms, bonds, batch, layer)
        if self.bond_update is None:
            return updated, bonds
        change = gated(self.bond_update(atoms, bonds, batch, layer + 1))
        return updated, bonds[: len(change)] + change


class BEiCGCNN(BECGCNN):
    Settings = ThreeBodySettings

    def __init__(self, settings: ThreeBodySettings) -> None:
        super().__init__(settings)
        self.bond_embedding = nn.Linear(len(BondKind), settings.bond_width, bias=False)

    def make_layer(self, layer: int) -> nn.Module:
        return ThreeBodyConvolution(self.settings, is_last=layer == self.settings.depth)

    def embed(self, batch: Batch) -> tuple[Tensor, Tensor]:
        atoms, kinds = super().embed(batch)
        return atoms, self.bond_embedding(kinds)

    def collate(self, graphs: Graphs, auxiliary: bool = False) -> Batch:
        """Adds each ordered pair of distinct bonds that share a centre."""
        batch = super().collate(graphs, auxiliary)
        centre, degree = batch["centre"], batch["degree"]
        others = degree[centre] - 1
        first = np.repeat(np.arange(len(centre)), others)
        second = ranges(offsets_of(degree)[centre], others)
        second += second >= first
        angles = np.searchsorted(first, batch["bonds"]).tolist()
        return batch | {"first": first, "second": second, "apex": centre[first], "angles": angles}
