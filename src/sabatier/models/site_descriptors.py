"""The fixed descriptors that SiteNet's Gaussian process compares, at four levels of detail."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from sabatier.graphs.host_description import PROPERTIES, element_vectors
from sabatier.graphs.packed import Graphs
from sabatier.graphs.site_graph import SITE_BLOCKS, SITE_COUNTS
from sabatier.hashing import mix
from sabatier.ragged import offsets_of

LEVELS = 4
FINGERPRINT, ATOM_CODE = 256, 16
COUNTS = len(SITE_COUNTS)


class Block(NamedTuple):
    """Columns that share one fitted length scale."""

    values: np.ndarray
    weight: float | list[float]  # the inverse length scale that fitting starts from
    is_host_property: bool = False


class Level(NamedTuple):
    """Items of one kind. A graph's covariance is the weighted sum over its items."""

    blocks: list[Block]
    owner: np.ndarray
    share: np.ndarray


def describe(graphs: Graphs, source_codes: np.ndarray) -> list[Level]:
    """Each contact, each binding atom, the adsorbate on its host, and the adsorbate alone."""
    context, numbers, owner = graphs.nodes["context"], graphs.nodes["number"], graphs.owner
    is_adsorbate = graphs.nodes["host_atom"] < 0
    centre, neighbour = graphs.edges["centre"], graphs.edges["neighbour"]
    contact = ~graphs.edges["covalent"] & is_adsorbate[centre]
    above, below = centre[contact], neighbour[contact]
    binding, size = np.unique(above, return_counts=True)
    vectors = element_vectors()
    over, around, bound = (context.take(rows, axis=0) for rows in (above, below, binding))

    def site(rows: np.ndarray, name: str) -> np.ndarray:
        start = COUNTS + SITE_BLOCKS.index(name) * PROPERTIES
        return rows[:, start : start + PROPERTIES]

    def shared(rows: np.ndarray) -> list[Block]:
        atoms = rows - graphs.node_offsets[1:][owner[rows]] if is_one_host else rows
        if is_one_host and (atoms == atoms[0]).all():
            atoms = atoms[:1]
        return [
            Block(vectors[named.nodes["number"][atoms]], 0.3),
            Block(_directions(kinds[1, atoms], ATOM_CODE), 0.8),
            Block(source_codes[owner[rows]], 0.3),
        ]

    # On one host all graphs end with the same adsorbate's atoms, so the first stands for all.
    is_one_host = "one_host" in graphs.graphs
    named = graphs.take(np.arange(1)) if is_one_host else graphs
    kinds, copies = _atom_kinds(named), np.maximum(graphs.graphs["copies"], 1)[:, None]
    molecule = _fingerprints(named, kinds) / copies[: len(named)]
    own = vectors.take(numbers[below], axis=0)
    sizes = np.repeat(size, size)[:, None].astype(np.float32)
    mates = np.where(sizes > 1, (site(over, "mean") * sizes - own) / np.maximum(sizes - 1, 1), own)
    contacts = [
        Block(np.hstack([over[:, 1:5], around[:, :2]]), [0.65] * 4 + [0.33, 0.45]),
        Block(own, 0.2, True),
        Block(mates, 0.1, True),
        Block(around[:, 2 : 2 + PROPERTIES], 0.1, True),
        Block(around[:, 2 + PROPERTIES : 2 + 2 * PROPERTIES], 0.03, True),
        Block(around[:, 2 + 2 * PROPERTIES : 2 + 3 * PROPERTIES], 0.03, True),
        Block(site(over, "whole") + site(over, "mean") - own, 0.1, True),
    ]
    weights = {"mean": 0.2, "buried_ring": 0.03, "beneath": 0.03}
    sites = [
        Block(bound[:, 1:COUNTS], [0.65] * 4 + [0.33, 0.45, 0.33]),
        *(Block(site(bound, name), weights.get(name, 0.1), True) for name in SITE_BLOCKS),
    ]
    touches = (
        _sum_by(vectors[:, :4].take(numbers[above], axis=0), owner[above], len(graphs)) / copies
    )
    touch_count = np.bincount(owner[above], minlength=len(graphs))[:, None]
    whole = [
        Block(molecule, 0.15),
        Block(np.hstack([touches / 2, touch_count / copies]), 0.05),
        Block(_sum_by(own, owner[above], len(graphs)) / np.maximum(touch_count, 1), 0.15, True),
        Block(source_codes, 0.3),
    ]
    each = np.arange(len(graphs)), np.ones(len(graphs))
    return [
        Level(contacts + shared(above), owner[above], 1 / touch_count[owner[above], 0]),
        Level(sites + shared(binding), owner[binding], 1 / copies[owner[binding], 0]),
        Level(whole, *each),
        Level([Block(molecule, 0.15), Block(source_codes, 0.3)], *each),
    ]


def _sum_by(values: np.ndarray, owner: np.ndarray, count: int) -> np.ndarray:
    return np.column_stack([np.bincount(owner, column, count) for column in values.T])


def _atom_kinds(graphs: Graphs) -> np.ndarray:
    """[3, nodes]: a hash of each atom with what lies within zero, one and two covalent bonds."""
    covalent = graphs.edges["covalent"]
    centre, neighbour = graphs.edges["centre"][covalent], graphs.edges["neighbour"][covalent]
    kinds = [mix(graphs.nodes["number"])]
    for _ in range(2):
        around = mix(kinds[-1])
        np.add.at(around, centre, kinds[-1][neighbour])
        kinds.append(mix(around))
    return np.stack(kinds)


def _directions(kinds: np.ndarray, size: int) -> np.ndarray:
    """A unit vector from the bits of each hash. Those of different kinds are nearly orthogonal."""
    words = mix(kinds[:, None] + np.arange(-(-size // 64), dtype=np.uint64)).astype("<u8")
    bits = np.unpackbits(words.view(np.uint8), axis=1, count=size)
    return (bits.astype(np.float32) - 0.5) * (2 / size**0.5)


def _fingerprints(graphs: Graphs, kinds: np.ndarray) -> np.ndarray:
    """The sum over each graph's adsorbate atoms of the directions of their kinds."""
    atoms = np.flatnonzero(graphs.nodes["host_atom"] < 0)
    distinct, index = np.unique(kinds[:, atoms].T, return_inverse=True)
    # Hydrogens are many and follow from the rest, so they count for less.
    weights = np.where(graphs.nodes["number"][atoms] == 1, np.float32(0.3), np.float32(1))
    starts = len(kinds) * offsets_of(np.bincount(graphs.owner[atoms], minlength=len(graphs)))
    counts = csr_array((weights.repeat(len(kinds)), index.ravel(), starts))
    return counts @ _directions(distinct, FINGERPRINT)
