"""SiteNet's graph: the adsorbate and the host atoms that it touches, each with its surroundings.

A structure with no adsorbate keeps all its atoms, for the d-band and total-energy heads.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from sabatier.chemistry.bonds import BondKind, BondRule, Bonds
from sabatier.chemistry.structures import Structures
from sabatier.graphs.host_description import (
    BULK_COORDINATION,
    PROPERTIES,
    SURROUNDINGS,
    HostDescription,
    describe_hosts,
    element_vectors,
)
from sabatier.graphs.packed import Graphs
from sabatier.graphs.rule import GraphRule
from sabatier.ragged import offsets_of, ranges

# The context of an adsorbate atom: these counts, then these blocks of element properties.
SITE_COUNTS = (
    "binds",
    "top",
    "hollow",
    "fourfold",
    "atom_beneath",
    "mean_cn",
    "mean_gcn",
    "min_cn",
)
SITE_BLOCKS = ("mean", "highest", "lowest", "ring", "buried_ring", "beneath", "whole")
CONTEXT = max(SURROUNDINGS, len(SITE_COUNTS) + len(SITE_BLOCKS) * PROPERTIES)


class Adsorbates(NamedTuple):
    """The adsorbate atoms of many graphs, in order of their graph, and their bonds."""

    numbers: np.ndarray
    owner: np.ndarray
    bonds: tuple[np.ndarray, np.ndarray]  # covalent, in both directions
    contacts: tuple[np.ndarray, np.ndarray, np.ndarray]  # atom (sorted), host atom, image


def describe_sites(host: HostDescription, adsorbates: Adsorbates) -> np.ndarray:
    """[adsorbate atoms, CONTEXT]: the site under each atom; zeros for one that touches nothing."""
    atom, touched, _ = adsorbates.contacts
    context = np.zeros((len(adsorbates.numbers), CONTEXT), np.float32)
    if not len(atom):
        return context
    starts = np.flatnonzero(np.diff(atom, prepend=-1))
    binding, size = atom[starts], np.diff(starts, append=len(atom))
    site = np.repeat(np.arange(len(size)), size)
    own = element_vectors().take(host.numbers[touched], axis=0)
    around = host.surroundings.take(touched, axis=0)
    pooling = csr_array(
        ((1 / size).astype(np.float32)[site], np.arange(len(site)), offsets_of(size))
    )
    mean, mean_around = pooling @ own, pooling @ around
    ring_site, ring_atom, shared = _ring(host, site, adsorbates)
    ring_properties = element_vectors().take(host.numbers[ring_atom], axis=0)
    ring_starts = offsets_of(np.bincount(ring_site, minlength=len(size)))
    weights = csr_array((shared, np.arange(len(shared)), ring_starts), (len(size), len(shared)))

    def difference(weight: np.ndarray) -> np.ndarray:
        """How the weighted mean of the ring differs from the site; 0 where no atom has weight."""
        total = np.bincount(ring_site, weight, len(size))
        weights.data = (weight / np.maximum(total, 1e-9)[ring_site]).astype(np.float32)
        return weights @ ring_properties - mean * (total > 0)[:, None]

    # [slot, site, property], where a smaller site repeats its last atom
    members = own.take(starts + np.minimum(np.arange(size.max())[:, None], size - 1), axis=0)
    is_beneath = shared >= 3
    is_buried = host.coordination[ring_atom] >= BULK_COORDINATION
    context[binding] = np.column_stack(
        [
            np.ones(len(size), np.float32),
            size == 1,
            size >= 3,
            size >= 4,
            np.bincount(ring_site[is_beneath], minlength=len(size)) > 0,
            mean_around[:, :2],
            np.minimum.reduceat(around[:, 0], starts),
            mean,
            members.max(axis=0),
            members.min(axis=0),
            difference(shared**2),
            difference(shared * (is_buried + 1e-3)),
            difference(is_beneath),
            mean_around[:, -PROPERTIES:],
        ]
    )
    return context


def _ring(
    host: HostDescription, site: np.ndarray, adsorbates: Adsorbates
) -> tuple[np.ndarray, ...]:
    """The neighbours of each site's atoms: site, atom, and how many of the site's atoms it touches.

    Periodic images count apart, so a repeated cell has the same ring.
    """
    _, touched, image = adsorbates.contacts
    degree = np.diff(host.links.indptr)[touched]
    bonds = ranges(host.links.indptr[touched], degree)
    sites = np.concatenate([site, np.repeat(site, degree)])
    atoms = np.concatenate([touched, host.links.indices[bonds]])
    images = np.concatenate([image, np.repeat(image, degree) + host.image[bonds]])
    key = sites * len(host.numbers) + atoms
    if images.any():
        distinct, images = np.unique(images, return_inverse=True)
        key = key * len(distinct) + images
    # As `np.unique` would, but its stable sort takes several times as long.
    key, origin = np.divmod(np.sort(key * len(key) + np.arange(len(key))), len(key))
    starts = np.flatnonzero(np.diff(key, prepend=-1))
    first, shared = origin[starts], np.diff(starts, append=len(key))
    outside = first >= len(site)  # the site's own atoms come first in the list
    return sites[first[outside]], atoms[first[outside]], shared[outside]


def site_graphs(
    host: HostDescription, adsorbates: Adsorbates, clean: np.ndarray, count: int
) -> Graphs:
    """`count` graphs, each with its host atoms first. `clean` lists (graph, host atom) to add."""
    atom, touched, _ = adsorbates.contacts
    stride = len(host.numbers)
    wanted = np.concatenate([adsorbates.owner[atom] * stride + touched, clean @ [stride, 1]])
    kept, contact_node = np.unique(wanted, return_inverse=True)
    host_owner, host_atom = np.divmod(kept, stride)
    owner = np.concatenate([host_owner, adsorbates.owner])
    place = np.empty(len(owner), np.int64)
    place[np.argsort(owner, kind="stable")] = np.arange(len(owner))
    host_place, adsorbate_place = place[: len(kept)], place[len(kept) :]

    nodes = {
        "number": np.empty(len(owner), np.int64),
        "host_atom": np.full(len(owner), -1),
        "context": np.zeros((len(owner), CONTEXT), np.float32),
    }
    nodes["number"][place] = np.concatenate([host.numbers[host_atom], adsorbates.numbers])
    nodes["host_atom"][host_place] = host_atom
    nodes["context"][host_place, :SURROUNDINGS] = host.surroundings.take(host_atom, axis=0)
    nodes["context"][adsorbate_place] = describe_sites(host, adsorbates)

    above, below = adsorbate_place[atom], host_place[contact_node[: len(atom)]]
    first, second = (adsorbate_place[ends] for ends in adsorbates.bonds)
    centre = np.concatenate([above, below, first])
    order = np.argsort(centre, kind="stable")
    edges = {
        "centre": centre[order],
        "neighbour": np.concatenate([below, above, second])[order],
        "covalent": order >= 2 * len(atom),
    }
    return Graphs.pack(nodes, edges, {}, offsets_of(np.bincount(owner, minlength=count)))


def build(structures: Structures, bonds: Bonds, _: BondRule) -> Graphs:
    marked = structures.adsorbate
    index = np.cumsum(marked) - 1
    outgoing = np.flatnonzero(marked[bonds.centre])
    covalent = outgoing[bonds.kind[outgoing] == BondKind.COVALENT]
    contact = outgoing[bonds.kind[outgoing] == BondKind.CHEMISORPTION]
    adsorbates = Adsorbates(
        structures.numbers[marked],
        structures.owner[marked],
        (index[bonds.centre[covalent]], index[bonds.neighbour[covalent]]),
        (index[bonds.centre[contact]], bonds.neighbour[contact], bonds.image[contact]),
    )
    clean = np.flatnonzero((bonds.copies == 0)[structures.owner])
    kept = np.column_stack([structures.owner[clean], clean])
    return site_graphs(describe_hosts(structures, bonds), adsorbates, kept, len(structures))


SITE_GRAPH = GraphRule("sites", build)
