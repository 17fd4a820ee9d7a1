"""Where a structure has vacuum, and which of its atoms are shut away from it."""

import numpy as np

from sabatier.chemistry.structures import Structures

SMALLEST_VACUUM = 4.0  # Å between layers of nuclei; the widest spacing inside a solid is less
SURROUNDING_REACH = 4.0  # Å
# The mean direction to the host atoms in reach has a length of about 0.5 on a flat surface,
# 0.35 in a fourfold hollow, and under 0.15 just below the top layer.
BURIED_BELOW = 0.2


def fractional(structures: Structures, vectors: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Vectors in units of the periodic cell vectors of their `rows`; 0 along other axes."""
    return np.einsum("ax,akx->ak", vectors, _reciprocal(structures)[rows])


def vacuum_gaps(structures: Structures) -> np.ndarray:
    """[structures, 3]: the widest empty layer across each axis, in Å; inf if not periodic."""
    gaps = np.full((len(structures), 3), np.inf)
    filled = structures.sizes > 0
    if not filled.any():
        return gaps
    starts, lasts = structures.offsets[:-1][filled], structures.offsets[1:][filled] - 1
    scaled = fractional(structures, structures.positions, structures.owner)
    scaled = np.nan_to_num(scaled, posinf=0, neginf=0)
    # Adding twice the owner lets one sort order the atoms within every structure.
    levels = np.sort((scaled - np.floor(scaled)).T + 2 * structures.owner)
    steps = np.diff(levels, append=0)
    steps[:, lasts] = levels[:, starts] + 1 - levels[:, lasts]
    spacing = np.linalg.norm(_reciprocal(structures)[filled], axis=2)
    gaps[filled] = np.maximum.reduceat(steps, starts, axis=1).T / np.maximum(spacing, 1e-12)
    return np.where(structures.pbc, gaps, np.inf)


def has_surface(structures: Structures) -> np.ndarray:
    """False for bulk crystals."""
    return vacuum_gaps(structures).max(axis=1) > SMALLEST_VACUUM


def buried_atoms(structures: Structures) -> np.ndarray:
    """[atoms]: the adsorbate atoms that have host atoms on all sides."""
    from sabatier.chemistry.neighbours import neighbour_pairs

    pairs = neighbour_pairs(structures, SURROUNDING_REACH, vectors=True)
    outward = structures.adsorbate[pairs.centre] & ~structures.adsorbate[pairs.neighbour]
    centre = pairs.centre[outward]
    pull = np.zeros_like(structures.positions)
    np.add.at(pull, centre, pairs.vector[outward] / (pairs.distance[outward, None] + 1e-9))
    return np.linalg.norm(pull, axis=1) < BURIED_BELOW * np.bincount(centre, minlength=len(pull))


def _reciprocal(structures: Structures) -> np.ndarray:
    cells = np.nan_to_num(structures.cells, posinf=0, neginf=0) * structures.pbc[:, :, None]
    metric = cells @ cells.transpose(0, 2, 1)
    damping = 1e-12 * (1 + np.trace(metric, axis1=1, axis2=2))[:, None, None]  # for flat cells
    return np.linalg.inv(metric + damping * np.eye(3)) @ cells
