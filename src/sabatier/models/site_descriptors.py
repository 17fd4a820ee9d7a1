"""The fixed descriptors that SiteNet's Gaussian process compares, at three levels of detail."""

from typing import NamedTuple

import numpy as np

from sabatier.graphs.host_description import PROPERTIES, element_vectors
from sabatier.graphs.packed import Graphs
from sabatier.graphs.site_graph import SITE_BLOCKS, SITE_COUNTS

FINGERPRINT = 64
COUNTS = len(SITE_COUNTS)


class Block(NamedTuple):
    """Columns that share one fitted length scale."""

    values: np.ndarray
    weight: float | list[float]  # the inverse length scale that fitting starts from
    is_host_property: bool = False


class Level(NamedTuple):
    """Items of one kind. A graph's covariance is the mean over its items."""

    blocks: list[Block]
    owner: np.ndarray


def describe(graphs: Graphs, source_codes: np.ndarray) -> list[Level]:
    """Each contact, each binding atom, and each adsorbate as a whole."""
    context, numbers, owner = graphs.nodes["context"], graphs.nodes["number"], graphs.owner
    is_adsorbate = graphs.nodes["host_atom"] < 0
    centre, neighbour = graphs.edges["centre"], graphs.edges["neighbour"]
    contact = ~graphs.edges["covalent"] & is_adsorbate[centre]
    above, below = centre[contact], neighbour[contact]
    binding, size = np.unique(above, return_counts=True)
    vectors = element_vectors()

    def site(rows: np.ndarray, name: str) -> np.ndarray:
        start = COUNTS + SITE_BLOCKS.index(name) * PROPERTIES
        return context[rows, start : start + PROPERTIES]

    def shared(rows: np.ndarray) -> list[Block]:
        return [
            Block(vectors[numbers[rows]], 0.3),
            Block(molecule if is_one_host else molecule[owner[rows]], 0.15),
            Block(source_codes[owner[rows]], 0.3),
        ]

    is_one_host = "one_host" in graphs.graphs  # then all hold the same adsorbate, in one row
    molecule = _fingerprints(graphs.take(np.arange(1)) if is_one_host else graphs)
    own, sizes = vectors[numbers[below]], np.repeat(size, size)[:, None].astype(np.float32)
    mates = np.where(sizes > 1, (site(above, "mean") * sizes - own) / np.maximum(sizes - 1, 1), own)
    around = context[below]
    contacts = [
        Block(np.hstack([context[above, 1:5], around[:, :2]]), [0.65] * 4 + [0.33, 0.45]),
        Block(own, 0.2, True),
        Block(mates, 0.1, True),
        Block(around[:, 2 : 2 + PROPERTIES], 0.1, True),
        Block(around[:, 2 + PROPERTIES : 2 + 2 * PROPERTIES], 0.03, True),
        Block(around[:, 2 + 2 * PROPERTIES : 2 + 3 * PROPERTIES], 0.03, True),
        Block(site(above, "whole") + site(above, "mean") - own, 0.1, True),
    ]
    weights = {"mean": 0.2, "buried_ring": 0.03, "beneath": 0.03}
    sites = [
        Block(context[binding, 1:COUNTS], [0.65] * 4 + [0.33, 0.45, 0.33]),
        *(Block(site(binding, name), weights.get(name, 0.1), True) for name in SITE_BLOCKS),
    ]
    copies = np.maximum(graphs.graphs["copies"], 1)[:, None]
    touches = _sum_by(vectors[numbers[above]][:, :4], owner[above], len(graphs)) / copies
    touch_count = np.bincount(owner[above], minlength=len(graphs))[:, None]
    whole = [
        Block(molecule, 0.15),
        Block(np.hstack([touches / 2, touch_count / copies]), 0.05),
        Block(_sum_by(own, owner[above], len(graphs)) / np.maximum(touch_count, 1), 0.15, True),
        Block(source_codes, 0.3),
    ]
    return [
        Level(contacts + shared(above), owner[above]),
        Level(sites + shared(binding), owner[binding]),
        Level(whole, np.arange(len(graphs))),
    ]


def _sum_by(values: np.ndarray, owner: np.ndarray, count: int) -> np.ndarray:
    return np.column_stack([np.bincount(owner, column, count) for column in values.T])


def _fingerprints(graphs: Graphs) -> np.ndarray:
    """Hashed counts of one adsorbate's atoms: by element, and by element with its bonded atoms."""
    numbers, covalent = graphs.nodes["number"], graphs.edges["covalent"]
    centre, neighbour = graphs.edges["centre"][covalent], graphs.edges["neighbour"][covalent]
    bonded = np.bincount(centre, numbers[neighbour] ** 3 + 100, len(numbers)).astype(np.int64)
    atoms = np.flatnonzero(graphs.nodes["host_atom"] < 0)
    kinds = np.concatenate([numbers[atoms], numbers[atoms] + 128 * (bonded[atoms] + 1)])
    slots = (kinds * 2654435761 % 2**32 * FINGERPRINT) >> 32
    cells = np.tile(graphs.owner[atoms], 2) * FINGERPRINT + slots
    # Hydrogens are many and follow from the rest, so they count for less.
    weights = np.tile(np.where(numbers[atoms] == 1, 0.3, 1.0), 2)
    counts = np.bincount(cells, weights, len(graphs) * FINGERPRINT).reshape(-1, FINGERPRINT)
    return (counts / np.maximum(graphs.graphs["copies"], 1)[:, None]).astype(np.float32)
