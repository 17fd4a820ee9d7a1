"""The modified Voronoi tessellation of Li et al., and the shells of host atoms that it gives."""

import numpy as np
from pydantic import Field

from sabatier.chemistry.bonds import BondKind, BondRule, Bonds
from sabatier.graphs.voronoi import NO_FACET, REACH, Surroundings, solid_angles
from sabatier.ragged import gather, offsets_of, owners, ranges

SHELLS = 3
CLEARANCE = 1.0  # Å; a mirror image nearer to a real atom would only hide it, as at a buried site


class ShellRule(BondRule):
    """A neighbour counts if its facet has this share of the cell's widest solid angle."""

    mirror: bool = True  # close the adsorbate's cell with the pseudo-surface
    first_share: float = Field(0.5, ge=0, le=1)
    outer_share: float = Field(0.2, ge=0, le=1)
    reach: float = Field(REACH, ge=5, le=15)  # Å of periodic images around each atom


def binding_atoms(around: Surroundings, bonds: Bonds) -> np.ndarray:
    """The adsorbate atoms that touch the host."""
    ends = np.unique(bonds.centre[bonds.kind == BondKind.CHEMISORPTION])
    return ends[around.structures.adsorbate[ends]]


def host_neighbours(
    around: Surroundings, atoms: np.ndarray, share: float, mirror: bool = False
) -> np.ndarray:
    """The pairs from `atoms` to their Voronoi neighbours in the host."""
    pairs, offsets = around.hosts_around(atoms)
    vectors, cell = around.pairs.vector[pairs], owners(offsets)
    angles = (_mirrored_angles if mirror else solid_angles)(vectors, offsets)
    widest = np.zeros(len(atoms))
    np.maximum.at(widest, cell, angles)
    # Symmetric sites put facets exactly on the limit, where rounding must not decide.
    return pairs[(angles > NO_FACET) & (angles > share * widest[cell] - NO_FACET)]


def _mirrored_angles(vectors: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Solid angles of the real atoms, once each is also reflected through the cell's centre."""
    cell = owners(offsets)
    others, starts = gather(offsets, cell)
    image = owners(starts)
    apart = vectors.take(image, 0) + vectors.take(others, 0)
    clashes = image[np.einsum("ij,ij->i", apart, apart) < CLEARANCE**2]
    clear = np.bincount(clashes, minlength=len(vectors)) == 0
    extra = np.bincount(cell[clear], minlength=len(offsets) - 1)
    both = offsets_of(np.diff(offsets) + extra)
    real = ranges(both[:-1], np.diff(offsets))
    points = np.empty((both[-1], 3))
    points[real], points[ranges(both[1:] - extra, extra)] = vectors, -vectors[clear]
    return solid_angles(points, both)[real]


def shell_pairs(around: Surroundings, bonds: Bonds, rule: ShellRule) -> list[np.ndarray]:
    """For each shell, the pairs that lead to it from the atoms first met in the one before."""
    found = [host_neighbours(around, binding_atoms(around, bonds), rule.first_share, rule.mirror)]
    done = np.zeros(len(around.structures.numbers), bool)
    for _ in range(SHELLS - 1):
        front = np.unique(around.pairs.neighbour[found[-1]])
        front = front[~done[front]]
        done[front] = True
        found.append(host_neighbours(around, front, rule.outer_share))
    return found
