"""Ordering a batch by distance from the site, so that each layer computes only what is read."""

import numpy as np

from sabatier.graphs.packed import Graphs
from sabatier.models.network import Batch
from sabatier.ragged import offsets_of, ranges


def shells(graphs: Graphs, depth: int, whole: np.ndarray) -> Batch:
    """Nodes and edges, nearest the site first, out to `depth` hops.

    After layer `k`, only the first `atoms[k]` nodes can still reach the readout, and that layer
    needs only the first `bonds[k]` edges. Graphs masked by `whole` keep all their atoms.
    """
    centre, neighbour = graphs.edges["centre"], graphs.edges["neighbour"]
    hops = graphs.nodes["hops"] * ~whole[graphs.owner]
    atoms = np.cumsum(np.bincount(hops, minlength=depth + 1))[depth::-1]
    order = np.argsort(hops, kind="stable")[: atoms[0]]
    place = np.empty(len(hops), np.int64)
    place[order] = np.arange(len(order))

    degrees = np.bincount(centre, minlength=len(hops))
    updated = order[: atoms[1]]
    edges = ranges(offsets_of(degrees)[updated], degrees[updated])
    return {
        **{name: values[order] for name, values in graphs.nodes.items()},
        "order": order,
        "owner": graphs.owner[order],
        "degree": degrees[updated],
        "centre": place[centre[edges]],
        "neighbour": place[neighbour[edges]],
        "kind": graphs.edges["kind"][edges].astype(np.int64),
        "atoms": atoms.tolist(),
        "bonds": offsets_of(degrees[order])[atoms].tolist(),
    }
