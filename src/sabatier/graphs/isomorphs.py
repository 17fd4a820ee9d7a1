"""GAME-Net's duplicate filter: isomorphic graphs whose energies agree."""

import networkx as nx
import numpy as np

from sabatier.graphs.packed import Graphs

SAME_ENERGY = 0.01  # eV


def isomorphic_duplicates(graphs: Graphs, energy: np.ndarray, system: np.ndarray) -> np.ndarray:
    """Which GAME-Net graphs repeat an earlier kept one of the same `system` and energy."""
    kept: dict[tuple, list[int]] = {}
    duplicate = np.zeros(len(graphs), bool)
    sizes = np.diff(graphs.node_offsets), np.diff(graphs.edge_offsets)
    for row, key in enumerate(zip(system, *sizes, strict=True)):
        earlier = kept.setdefault(key, [])
        close = (other for other in earlier if abs(energy[other] - energy[row]) < SAME_ENERGY)
        duplicate[row] = any(_isomorphic(graphs, row, other) for other in close)
        if not duplicate[row]:
            earlier.append(row)
    return duplicate


def _isomorphic(graphs: Graphs, *rows: int) -> bool:
    first, second = (_coloured(graphs.take(np.array([row]))) for row in rows)
    return nx.vf2pp_is_isomorphic(first, second, node_label="colour")


def _coloured(one: Graphs) -> nx.MultiGraph:
    """Nodes are coloured by their features and surroundings, which spares most of the search."""
    links: nx.MultiGraph = nx.MultiGraph()
    features = zip(*(values.tolist() for values in one.nodes.values()), strict=True)
    links.add_nodes_from((node, {"own": str(own)}) for node, own in enumerate(features))
    ends = zip(one.edges["centre"].tolist(), one.edges["neighbour"].tolist(), strict=True)
    links.add_edges_from((first, second) for first, second in ends if first <= second)
    hashes = nx.weisfeiler_lehman_subgraph_hashes(nx.Graph(links), node_attr="own")
    nx.set_node_attributes(links, {node: found[-1] for node, found in hashes.items()}, "colour")
    return links
