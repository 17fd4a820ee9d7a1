"""Energies of many placements of one adsorbate on one host, each equal to `predict`'s."""

import numpy as np
from ase.data import covalent_radii
from scipy.sparse import csr_array, eye_array
from scipy.sparse.csgraph import connected_components

from sabatier.chemistry.bonds import OVERLAP_SHARE, BondRule, Bonds, find_bonds
from sabatier.chemistry.contacts import Contacts, find_contacts
from sabatier.chemistry.structures import Structures
from sabatier.graphs.bond_graph import adjacency
from sabatier.graphs.host_description import HostDescription, describe_hosts
from sabatier.graphs.packed import Arrays, Graphs
from sabatier.graphs.rule import ATOMS_PER_CHUNK
from sabatier.graphs.site_graph import SITE_GRAPH, Adsorbates, site_graphs
from sabatier.graphs.traits import coordination_bits, host_traits
from sabatier.models.bundle import Bundle
from sabatier.progress import track
from sabatier.ragged import offsets_of, ranges
from sabatier.screening.predict import predict_structures, unanswered

PLACED_ATOMS_PER_PASS = 2048


def score_placements(
    bundle: Bundle,
    host: Structures,
    numbers: np.ndarray,
    positions: np.ndarray,
    functional: str | None = None,
) -> Arrays:
    """Result columns for an adsorbate of these `numbers` at each of `positions` [P, atoms, 3]."""
    bonds = find_bonds(host, bundle.graph_settings)
    whole = host_traits(host)
    counts = np.bincount(numbers, minlength=whole["host_counts"].shape[1])[None]
    traits = whole | {"adsorbate_counts": counts, "copies": np.ones(1, np.int64)}
    problem = bonds.problem[0] or bundle.manifest.domain.problems(traits)[0]
    if problem or not len(positions):
        return unanswered(np.full(len(positions), problem, dtype=object))
    contacts = find_contacts(host, numbers, positions, bundle.graph_settings)
    covalent = _shared_bonds(host, numbers, positions, bundle.graph_settings)
    if bundle.network.graph_rule is not SITE_GRAPH or covalent is None:
        return _site_by_site(bundle, host, bonds, contacts, numbers, positions, functional)

    result = unanswered(np.full(len(positions), ""))
    sound, faulty = np.flatnonzero(contacts.sound), np.flatnonzero(~contacts.sound)
    description = describe_hosts(host, bonds)
    source = bundle.source_for(traits, functional)
    # Orientations with the same bonds have the same graph.
    _, first, same = np.unique(contacts.patterns(len(numbers))[sound], True, True)
    distinct = np.sort(sound[first])
    step = max(1, PLACED_ATOMS_PER_PASS // len(numbers))
    for start in range(0, len(distinct), step):
        rows = distinct[start : start + step]
        graphs, bits = _graphs_on_one_host(
            description, contacts.take(rows, len(numbers)), numbers, covalent
        )
        scores = bundle.score(graphs, source, traits | {"site_coordinations": bits})
        for name, values in scores.items():
            result[name][rows] = values
    for column in result.values() if len(distinct) < len(sound) else ():
        column[sound] = column[sound[first[same]]]
    if len(faulty):  # `predict` words their problems
        theirs = contacts.take(faulty, len(numbers))
        refused = _site_by_site(bundle, host, bonds, theirs, numbers, positions[faulty], functional)
        result["problem"][faulty] = refused["problem"]
    return result


def _shared_bonds(
    host: Structures, numbers: np.ndarray, positions: np.ndarray, rule: BondRule
) -> np.ndarray | None:
    """[2, bonds] within the adsorbate, if it is one rigid piece that never meets its own image."""
    if len(numbers) == 1 and not host.pbc.any():
        return np.empty((2, 0), np.int64)
    spans = np.linalg.norm(positions[:, :, None] - positions[:, None], axis=-1)
    reciprocal = np.linalg.pinv(host.cells[0] * host.pbc[0][:, None])
    needed = spans.max() + 2 * covalent_radii[numbers].max() + rule.covalent_tolerance
    if needed * np.linalg.norm(reciprocal, axis=0).max() >= 1 or np.ptp(spans, axis=0).max() > 1e-6:
        return None
    radii = np.add.outer(covalent_radii[numbers], covalent_radii[numbers])
    distance = spans[0] + np.diag(np.full(len(numbers), np.inf))
    covalent = rule.is_covalent(distance, distance - radii)
    is_whole = len(numbers) == 1 or connected_components(covalent)[0] == 1
    return (
        np.argwhere(covalent).T if is_whole and (distance >= OVERLAP_SHARE * radii).all() else None
    )


def _graphs_on_one_host(
    host: HostDescription, contacts: Contacts, numbers: np.ndarray, covalent: np.ndarray
) -> tuple[Graphs, np.ndarray]:
    """The site graph of each placement, and the coordination numbers that it touches."""
    count, size = len(contacts.sound), len(numbers)
    first, second = (covalent[:, None] + size * np.arange(count)[:, None]).reshape(2, -1)
    adsorbates = Adsorbates(
        np.tile(numbers, count),
        np.repeat(np.arange(count), size),
        (first, second),
        (contacts.placed, contacts.host, contacts.image),
    )
    graphs = site_graphs(host, adsorbates, np.empty((0, 2), np.int64), count)
    graphs.graphs.update(copies=np.ones(count, np.int64), one_host=np.ones(count, bool))
    touched = host.coordination[contacts.host].astype(np.int64)
    return graphs, coordination_bits(touched, contacts.placed // size, count)


def _site_by_site(
    bundle: Bundle,
    host: Structures,
    bonds: Bonds,
    contacts: Contacts,
    numbers: np.ndarray,
    positions: np.ndarray,
    functional: str | None,
) -> Arrays:
    """One graph for each placement, cut down to the atoms that the network can see."""
    size, reach = len(host.numbers), bundle.network.reach()
    links = adjacency(bonds.centre, bonds.neighbour, size) + eye_array(size)
    step = max(1, ATOMS_PER_CHUNK // (size if reach is None else min(size, 300)))
    ends = contacts.placed // len(numbers), contacts.host
    touched = csr_array((np.ones(len(contacts.host)), ends), (len(positions), size))
    whole, results = host_traits(host), []
    for start in track(range(0, len(positions), step), "Scoring sites"):
        rows = slice(start, start + step)
        seen = touched[rows]
        if reach is None or not contacts.sound[rows].all():
            seen = csr_array(np.ones(seen.shape))
        for _ in range(reach or 0):
            seen = seen @ links
        placed = _placed_structures(host, seen, numbers, positions[rows])
        results.append(predict_structures(bundle, placed, functional, whole_host=whole))
    return {name: np.concatenate([result[name] for result in results]) for name in results[0]}


def _placed_structures(
    host: Structures, kept: csr_array, numbers: np.ndarray, positions: np.ndarray
) -> Structures:
    """For each row of `kept`, those host atoms and then the adsorbate."""
    count, size = positions.shape[:2]
    kept.sort_indices()
    offsets = offsets_of(np.diff(kept.indptr) + size)
    marked = np.zeros(offsets[-1], bool)
    marked[ranges(offsets[1:] - size, np.full(count, size))] = True
    all_numbers, all_positions = np.empty(len(marked), np.int64), np.empty((len(marked), 3))
    all_numbers[marked], all_numbers[~marked] = np.tile(numbers, count), host.numbers[kept.indices]
    all_positions[marked] = positions.reshape(-1, 3)
    all_positions[~marked] = host.positions[kept.indices]
    cells, pbc = (np.repeat(values, count, axis=0) for values in (host.cells, host.pbc))
    return Structures(all_numbers, all_positions, marked, offsets, cells, pbc)
