"""All graphs of a set in flat arrays, so that a batch is one gather."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from sabatier.files import check_format, read_arrays, write_arrays
from sabatier.ragged import gather, offsets_of, owners

FORMAT_VERSION = 1
LEVELS = ("nodes", "edges", "graphs")
ENDS = ("centre", "neighbour")

Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class Graphs:
    """Named arrays with one row per node, per edge and per graph.

    `edges["centre"]` and `edges["neighbour"]` index the packed nodes, and messages flow to the
    centre. A descriptor with no graph has no nodes or edges at all.
    """

    nodes: Arrays
    edges: Arrays
    graphs: Arrays
    node_offsets: np.ndarray
    edge_offsets: np.ndarray

    @classmethod
    def pack(cls, nodes: Arrays, edges: Arrays, graphs: Arrays, node_offsets: np.ndarray) -> Self:
        """Graphs from edges that are in order of their graph."""
        edge_owner = owners(node_offsets)[edges["centre"]]
        edge_offsets = offsets_of(np.bincount(edge_owner, minlength=len(node_offsets) - 1))
        return cls(nodes, edges, graphs, node_offsets, edge_offsets)

    @classmethod
    def concatenate(cls, parts: Iterable[Self]) -> Self:
        """Join parts as they come. Arrays grow in place, so a large set is never held twice."""
        joined: dict[str, Arrays] = {level: {} for level in LEVELS}
        node_counts, edge_counts, nodes = [], [], 0
        for part in parts:
            for level, arrays in joined.items():
                for name, values in getattr(part, level).items():
                    whole = arrays.setdefault(name, values[:0].copy())
                    start = len(whole)
                    whole.resize((start + len(values), *values.shape[1:]), refcheck=False)
                    whole[start:] = values + nodes if level == "edges" and name in ENDS else values
            node_counts.append(np.diff(part.node_offsets))
            edge_counts.append(np.diff(part.edge_offsets))
            nodes += part.node_offsets[-1]
        offsets = (offsets_of(np.concatenate(counts)) for counts in (node_counts, edge_counts))
        return cls(joined["nodes"], joined["edges"], joined["graphs"], *offsets)

    def __len__(self) -> int:
        return len(self.node_offsets) - 1

    @cached_property
    def owner(self) -> np.ndarray:
        """The graph of each node."""
        return owners(self.node_offsets)

    def take(self, rows: np.ndarray) -> Self:
        """The graphs at these indices."""
        node_rows, node_offsets = gather(self.node_offsets, rows)
        edge_rows, edge_offsets = gather(self.edge_offsets, rows)
        nodes, edges, graphs = (
            {name: values.take(chosen, axis=0) for name, values in getattr(self, level).items()}
            for level, chosen in zip(LEVELS, (node_rows, edge_rows, rows), strict=True)
        )
        shift = np.repeat(node_offsets[:-1] - self.node_offsets[rows], np.diff(edge_offsets))
        for end in edges.keys() & ENDS:
            edges[end] += shift
        return type(self)(nodes, edges, graphs, node_offsets, edge_offsets)

    def save(self, path: Path) -> None:
        arrays = {
            f"{level}.{name}": values
            for level in LEVELS
            for name, values in getattr(self, level).items()
        }
        arrays |= {"node_offsets": self.node_offsets, "edge_offsets": self.edge_offsets}
        write_arrays(path, arrays | {"format_version": np.array(FORMAT_VERSION)})

    @classmethod
    def load(cls, path: Path) -> Self:
        arrays = read_arrays(path)
        check_format(int(arrays["format_version"]), FORMAT_VERSION, path)
        nodes, edges, graphs = (
            {
                name.removeprefix(f"{level}."): values
                for name, values in arrays.items()
                if name.startswith(f"{level}.")
            }
            for level in LEVELS
        )
        return cls(nodes, edges, graphs, arrays["node_offsets"], arrays["edge_offsets"])
