"""Voronoi cells of chosen atoms, without tessellating the whole structure."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.spatial import ConvexHull

from sabatier.chemistry.neighbours import Pairs, neighbour_pairs
from sabatier.chemistry.structures import Structures
from sabatier.ragged import gather, offsets_of, owners, ranges

REACH = 6.0  # Å; a cell is cut by every periodic image this close to its atom
NO_FACET = 1e-5  # steradians; a smaller angle is rounding, as where cells meet only in a corner
# In the dual these are four walls a vast way off. They close a cell that is open to the vacuum.
FAR_WALLS = 1e-7 * np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]])


def solid_angles(vectors: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The solid angle of each point's facet on the cell of the origin, for ragged sets of points.

    Inverting the points in the unit sphere turns the cell into their convex hull, and a facet's
    solid angle into the angular defect at its vertex. This holds for unbounded facets too.
    """
    cells = len(offsets) - 1
    starts = offsets + len(FAR_WALLS) * np.arange(cells + 1)
    real = ranges(starts[:-1], np.diff(offsets))
    dual = np.empty((starts[-1], 3))
    dual[real] = vectors / np.einsum("ij,ij->i", vectors, vectors)[:, None]
    dual[starts[1:, None] - 1 - np.arange(len(FAR_WALLS))] = FAR_WALLS
    hulls = [ConvexHull(dual[a:b], qhull_options="QJ").simplices + a for a, b in pairwise(starts)]
    corners = np.concatenate([np.empty((0, 3), np.int64), *hulls])
    sides = dual[corners[:, [1, 2, 0]]] - dual[corners]
    twice_area = np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1)
    angles = np.arctan2(twice_area[:, None], -np.einsum("tci,tci->tc", sides, sides[:, [2, 0, 1]]))
    defect = np.zeros(len(dual))
    defect[corners] = 2 * np.pi
    return (defect - np.bincount(corners.ravel(), angles.ravel(), len(dual)))[real]


@dataclass(frozen=True)
class Surroundings:
    """The periodic images around every atom. A pair is named by its index in `pairs`."""

    structures: Structures
    pairs: Pairs

    @classmethod
    def of(cls, structures: Structures, reach: float = REACH) -> Self:
        return cls(structures, neighbour_pairs(structures, reach, vectors=True))

    @cached_property
    def starts(self) -> np.ndarray:
        return offsets_of(np.bincount(self.pairs.centre, minlength=len(self.structures.numbers)))

    def around(self, atoms: np.ndarray) -> np.ndarray:
        """The pairs centred on these atoms."""
        return gather(self.starts, atoms)[0]

    def hosts_around(self, atoms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The pairs from these atoms to host atoms, and each atom's offset among them."""
        pairs, offsets = gather(self.starts, atoms)
        host = ~self.structures.adsorbate[self.pairs.neighbour[pairs]]
        return pairs[host], offsets_of(host)[offsets]

    def with_facet(self, chosen: np.ndarray) -> np.ndarray:
        """Those of the `chosen` pairs, in rising order, whose two atoms share a facet."""
        doubtful = chosen[self._midpoint_is_hidden(chosen)]
        pairs, offsets = gather(self.starts, np.unique(self.pairs.centre[doubtful]))
        angles = solid_angles(self.pairs.vector[pairs], offsets)
        absent = doubtful[angles[np.searchsorted(pairs, doubtful)] < NO_FACET]
        return np.setdiff1d(chosen, absent, assume_unique=True)

    def _midpoint_is_hidden(self, chosen: np.ndarray) -> np.ndarray:
        """Whether a third atom is nearer a pair's midpoint. If none is, a facet passes there."""
        centre, distance, vector = self.pairs.centre, self.pairs.distance, self.pairs.vector
        atoms, cell = np.unique(centre[chosen], return_inverse=True)
        longest = np.zeros(len(atoms))
        np.maximum.at(longest, cell, distance[chosen])
        pairs, offsets = gather(self.starts, atoms)
        near = distance[pairs] <= longest[owners(offsets)]
        index, offsets = gather(offsets_of(near)[offsets], cell)
        third, asked = pairs[near][index], owners(offsets)
        along = np.einsum("ij,ij->i", vector.take(third, 0), vector.take(chosen[asked], 0))
        hides = (along > distance[third] ** 2 - 1e-6) & (third != chosen[asked])
        return np.bincount(asked[hides], minlength=len(chosen)) > 0
