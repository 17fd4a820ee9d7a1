"""What the networks that read distances share: their batch, their triplets and their readout."""

from typing import Any, ClassVar

import numpy as np
from torch import Tensor

from sabatier.chemistry.elements import ELEMENTS
from sabatier.graphs.distance_graph import CUTOFF_GRAPH
from sabatier.graphs.packed import Graphs
from sabatier.models.network import Batch, Network, Output, sum_by
from sabatier.ragged import gather, offsets_of, owners

KINDS = 2 * ELEMENTS  # each element as a host atom, and then as an adsorbate atom
# Sized for a CPU: narrow, shallow, and blind to atoms far from the adsorbate.
LIGHT: dict[str, Any] = {
    "model": {"width": 32, "depth": 2},
    "graph": {"radius": 4.5, "neighbours": 12},
    "train": {"batch_size": 16, "learning_rate": 5e-3},
}


class GeometricNetwork(Network):
    """The energy is a sum over the adsorbate and the atoms that it touches.

    These networks were made for whole-structure energies. An adsorption energy is local, and
    a sum or mean over every atom would change with the size of the host.
    """

    graph_rule = CUTOFF_GRAPH
    distance_insensitive = False
    presets: ClassVar[dict[str, dict[str, Any]]] = {"light": LIGHT}

    def collate(self, graphs: Graphs, auxiliary: bool = False) -> Batch:
        nodes, copies = graphs.nodes, graphs.graphs["copies"]
        return {
            **nodes,
            **graphs.edges,
            "kind": nodes["number"] + ELEMENTS * nodes["adsorbate"],
            "distance": np.linalg.norm(graphs.edges["vector"], axis=1),
            "owner": graphs.owner,
            "size": len(graphs),
            "share": (nodes["site"] / copies[graphs.owner])[:, None],
        }

    def read_out(self, energies: Tensor, features: Tensor, batch: Batch) -> Output:
        """From a column of energies and a row of features for each atom."""
        energy, pooled = (pool(values, batch) for values in (energies, features))
        return Output(energy.T, pooled[None])


def pool(values: Tensor, batch: Batch) -> Tensor:
    return sum_by(values * batch["share"], batch["owner"], batch["size"])


def triplets(batch: Batch) -> Batch:
    """Each path k → j → i that does not turn straight back, as its two edges.

    `cosine` is that of the angle between the two steps, so 1 is a straight line.
    """
    starts = offsets_of(np.bincount(batch["centre"], minlength=len(batch["owner"])))
    first, offsets = gather(starts, batch["neighbour"])
    second = owners(offsets)
    steps = batch["vector"].take(first, 0), batch["vector"].take(second, 0)
    onward = np.einsum("ij,ij->i", *[steps[0] + steps[1]] * 2) > 1e-4
    cosine = np.einsum("ij,ij->i", *steps) / (batch["distance"][first] * batch["distance"][second])
    return {"first": first[onward], "second": second[onward], "cosine": cosine[onward].clip(-1, 1)}
