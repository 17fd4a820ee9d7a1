"""The paper's method written the obvious way. Speed ratios are taken against this.

ASE's neighbour list and Python loops make the graph. Each atom has 12 padded neighbours, the
concatenated linear map runs on every edge, and every atom goes through every layer.
"""

import numpy as np
import torch
from ase import Atoms
from ase.neighborlist import NeighborList, natural_cutoffs
from torch import Tensor, nn
from torch.nn.functional import softplus

from sabatier.chemistry.elements import binned_properties, orbital_vectors

NEIGHBOURS = 12
Graph = dict[str, Tensor]


def plain_graph(atoms: Atoms) -> Graph:
    """The graph of one structure whose `adsorbate` array is set."""
    marked = atoms.arrays["adsorbate"]
    # ASE adds its default skin of 0.3 Å to each radius.
    search = NeighborList(natural_cutoffs(atoms), self_interaction=False, bothways=True)
    search.update(atoms)
    neighbours = [search.get_neighbors(i)[0] for i in range(len(atoms))]
    orbitals = orbital_vectors()[atoms.numbers]
    features = np.zeros((len(atoms), 1148), np.float32)
    index = np.zeros((len(atoms), NEIGHBOURS), np.int64)
    kinds = np.zeros((len(atoms), NEIGHBOURS, 4), np.float32)
    site = np.zeros(len(atoms), np.float32)
    for i, around in enumerate(neighbours):
        matrix = np.zeros((32, 32))
        for j in around:
            matrix += np.outer(orbitals[i], orbitals[j]) / len(neighbours[j])
        features[i] = np.concatenate(
            [binned_properties()[atoms.numbers[i]], orbitals[i], matrix.ravel()]
        )
        for slot, j in enumerate(around[:NEIGHBOURS]):
            kind = int(marked[i]) + int(marked[j])
            if kind == 2 and atoms.get_distance(i, j, mic=True) >= 1.25:
                kind = 3
            index[i, slot], kinds[i, slot, kind] = j, 1
            if marked[j] and not marked[i]:
                site[i] = 1
    arrays = {"features": features, "index": index, "kinds": kinds, "site": site}
    return {name: torch.from_numpy(values) for name, values in arrays.items()}


def plain_batch(graphs: list[Graph], device: str = "cpu") -> Graph:
    start, shifted, owners = 0, [], []
    for number, graph in enumerate(graphs):
        shifted.append(graph["index"] + start)
        owners.append(torch.full((len(graph["site"]),), number))
        start += len(graph["site"])
    joined = {name: torch.cat([graph[name] for graph in graphs]) for name in graphs[0]}
    joined |= {"index": torch.cat(shifted), "owner": torch.cat(owners)}
    return {name: values.to(device) for name, values in joined.items()}


def gated(values: Tensor) -> Tensor:
    gate, signal = values.chunk(2, dim=-1)
    return torch.sigmoid(gate) * softplus(signal)


class PlainNetwork(nn.Module):
    """BE-OGCNN, or with a `bond_width` BE-iCGCNN."""

    def __init__(self, width: int = 128, bond_width: int | None = None, depth: int = 3) -> None:
        super().__init__()
        self.three_body = bond_width is not None
        bond = bond_width or 4

        def stack(inputs: int, outputs: int) -> nn.ModuleList:
            return nn.ModuleList(nn.Linear(inputs, 2 * outputs) for _ in range(depth))

        self.pairs = stack(2 * width + bond, width)
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(depth))
        if self.three_body:
            self.embedding: nn.Module = nn.Linear(92, width)
            self.bond_embedding = nn.Linear(4, bond)
            self.triples = stack(3 * width + 2 * bond, width)
            self.bond_updates = stack(2 * width + bond, bond)
        else:
            self.embedding = nn.Sequential(
                nn.Linear(1148, width // 2), nn.Softplus(), nn.Linear(width // 2, width)
            )
        self.hidden, self.heads = nn.Linear(width, 128), nn.Linear(128, 3)

    def forward(self, batch: Graph) -> Tensor:
        atoms = self.embedding(batch["features"][:, : 92 if self.three_body else None])
        real = batch["kinds"].sum(dim=-1, keepdim=True)
        bonds = self.bond_embedding(batch["kinds"]) if self.three_body else batch["kinds"]
        for layer, pair in enumerate(self.pairs):
            others = atoms[batch["index"]]
            joined = torch.cat([atoms[:, None].expand_as(others), others, bonds], dim=-1)
            received = (gated(pair(joined)) * real).sum(dim=1)
            if self.three_body:
                first = joined[:, :, None].expand(-1, -1, NEIGHBOURS, -1)
                second = torch.cat([others, bonds], dim=-1)[:, None].expand(-1, NEIGHBOURS, -1, -1)
                same = torch.eye(NEIGHBOURS, device=atoms.device)[..., None]
                distinct = real[:, :, None] * real[:, None] * (1 - same)
                mapped = self.triples[layer](torch.cat([first, second], dim=-1))
                received = received + (gated(mapped) * distinct).sum(dim=(1, 2))
                bonds = bonds + gated(self.bond_updates[layer](joined))
            atoms = atoms + self.norms[layer](received)
        owner, site = batch["owner"], batch["site"]
        size = torch.bincount(owner, site)
        summed = atoms.new_zeros(len(size), atoms.shape[1]).index_add(
            0, owner, atoms * site[:, None]
        )
        heads = self.heads(softplus(self.hidden(summed / size[:, None])))
        return heads.gather(1, size.long().clamp(1, 3)[:, None] - 1)[:, 0]
