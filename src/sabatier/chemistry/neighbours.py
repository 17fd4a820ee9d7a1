"""Pairs of atoms within a distance, periodic images included."""

from dataclasses import dataclass

import numpy as np
from vesin import NeighborList

from sabatier.chemistry.structures import Structures

# A lattice shift as one integer. Codes add as their shifts do.
IMAGE_CODE = np.array([1, 1 << 20, 1 << 40])


@dataclass(frozen=True)
class Pairs:
    """Both directions of each pair, sorted by `centre`. Each periodic image is its own pair."""

    centre: np.ndarray  # index among all packed atoms
    neighbour: np.ndarray
    distance: np.ndarray
    image: np.ndarray  # the neighbour's lattice shift, by `IMAGE_CODE`
    vector: np.ndarray  # [pairs, 3] from centre to neighbour; empty unless asked for


def neighbour_pairs(
    structures: Structures, cutoff: float | np.ndarray, vectors: bool = False
) -> Pairs:
    """All pairs closer than `cutoff`, which is one length or one for each structure."""
    search = NeighborList(cutoff=1.0, full_list=True, sorted=True, n_threads=1)
    found: list[list[np.ndarray]] = [
        [np.empty((0, 2), np.int64)],
        [np.empty(0)],
        [np.empty((0, 3), np.int32)],
        [np.empty((0, 3))],
    ]
    bounds = structures.offsets.tolist()
    for row, reach in enumerate(np.broadcast_to(cutoff, len(structures)).tolist()):
        start, stop = bounds[row], bounds[row + 1]
        if start == stop:
            continue
        search.cutoff = reach
        pairs, *measures = search.compute(
            points=structures.positions[start:stop],
            box=structures.cells[row],
            periodic=structures.pbc[row],
            quantities="PdSD" if vectors else "PdS",
        )
        for column, values in zip(found, [pairs + start, *measures], strict=False):
            column.append(values)
    pairs, distance, shift, vector = (np.concatenate(column) for column in found)
    image = shift @ IMAGE_CODE if shift.any() else np.zeros(len(shift), np.int64)
    return Pairs(pairs[:, 0].copy(), pairs[:, 1].copy(), distance, image, vector)
