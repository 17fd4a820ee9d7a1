"""Energies of many placements of one adsorbate on one host, each equal to `predict`'s."""

from dataclasses import replace

import numpy as np
from ase import Atoms
from scipy.sparse import csr_array, eye_array

from sabatier.chemistry.bonds import Bonds, find_bonds
from sabatier.chemistry.contacts import find_contacts
from sabatier.chemistry.structures import Structures
from sabatier.graphs.bond_graph import adjacency
from sabatier.graphs.packed import Arrays
from sabatier.graphs.rule import ATOMS_PER_CHUNK
from sabatier.graphs.traits import host_traits
from sabatier.models.bundle import Bundle
from sabatier.progress import track
from sabatier.ragged import offsets_of, ranges
from sabatier.screening.predict import predict_structures, unanswered


def score_placements(
    bundle: Bundle,
    host: Atoms,
    numbers: np.ndarray,
    positions: np.ndarray,
    functional: str | None = None,
) -> Arrays:
    """Result columns for an adsorbate of these `numbers` at each of `positions` [P, atoms, 3]."""
    packed = Structures.from_atoms([host])
    packed = replace(packed, adsorbate=np.zeros(len(host), bool))
    bonds = find_bonds(packed, bundle.graph_settings)
    whole = host_traits(packed)
    counts = np.bincount(numbers, minlength=whole["host_counts"].shape[1])[None]
    traits = whole | {"adsorbate_counts": counts, "copies": np.ones(1, np.int64)}
    problem = bonds.problem[0] or bundle.manifest.domain.problems(traits)[0]
    if problem or not len(positions):
        return unanswered(np.full(len(positions), problem, dtype=object))
    return _site_by_site(bundle, packed, bonds, numbers, positions, functional)


def _site_by_site(
    bundle: Bundle,
    host: Structures,
    bonds: Bonds,
    numbers: np.ndarray,
    positions: np.ndarray,
    functional: str | None,
) -> Arrays:
    """One graph for each placement, cut down to the atoms that the network can see."""
    size, reach = len(host.numbers), bundle.network.reach()
    links = adjacency(bonds.centre, bonds.neighbour, size) + eye_array(size)
    step = max(1, ATOMS_PER_CHUNK // (size if reach is None else min(size, 300)))
    contacts = find_contacts(host, numbers, positions, bundle.graph_settings)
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
