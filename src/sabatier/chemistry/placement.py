"""Putting an adsorbate on every site of a host, in each distinct orientation that fits."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from ase.data import covalent_radii
from scipy.spatial import KDTree

from sabatier.chemistry.bonds import BondRule
from sabatier.chemistry.elements import is_metal
from sabatier.chemistry.molecules import Molecule, Pose
from sabatier.chemistry.sites import Sites
from sabatier.chemistry.vacuum import Host
from sabatier.chemistry.vectors import cross, dot, unit

# Gaps are distances less the two covalent radii, in Å. These are usual for DFT on metals, by the
# number of atoms in the site.
HYDROGEN_GAPS = np.array([0, -0.11, 0.09, 0.20, 0.30])
HEAVY_GAPS = np.array([0, -0.15, 0.00, 0.05, 0.15])
LONE_PAIR_GAP = 0.25  # more for an atom that has no free valence
TOUCHING, APART = 0.1, BondRule().tolerance + 0.05  # the least gap with a bond, and without one
SATURATED_GAP = 1.2  # of a carbon with four neighbours
LOWEST_HEIGHT = 0.55  # Å over the site's atoms, however wide the hollow
MOST_LIFT = 2.5  # Å; a molecule that has to rise further does not fit
SPARE_LIFT = 0.15  # Å; one that stands on an atom keeps the orientations that sit lowest
STRAY = 0.4  # Å by which a binding atom may be nearer to another atom than to its site's
TURNS = 6  # about a top or threefold site; bridges and squares have four
SIGNATURE_REACH, SAME_SIGNATURE = 6.0, 3e-3
DISTANCES_PER_BLOCK = 200_000


@dataclass(frozen=True)
class Placements:
    """In order of their site. A site where the molecule does not fit has none."""

    site: np.ndarray
    pose: np.ndarray  # index into the poses that were asked for
    turn: np.ndarray  # degrees about the site's normal
    positions: np.ndarray  # [placements, atoms, 3]


def place(sites: Sites, molecule: Molecule, poses: list[Pose]) -> Placements:
    anchors = {atom: _anchors(sites, molecule, atom) for atom in {pose.atom for pose in poses}}
    if len(molecule.numbers) == 1:
        zeros = np.zeros(len(sites), np.int64)
        return Placements(np.arange(len(sites)), zeros, zeros, anchors[0][:, None])

    turned = [
        (index, turn)
        for index, pose in enumerate(poses)
        for turn in range(TURNS if np.abs(pose.positions[:, :2]).max() > 0.01 else 1)
    ]
    pose, turn = np.array(turned).T
    shapes = np.array([poses[index].positions for index in pose])
    binding = np.array([poses[index].atom for index in pose])
    starts = np.stack([anchors[atom] for atom in binding], axis=1)
    turns = np.where(sites.sizes % 2, TURNS, 4)[:, None]
    degrees = 360 * turn // turns
    forward, normal = _forward(sites)[:, None], sites.normal[:, None]
    angles = np.radians(degrees)[..., None]
    forward = np.cos(angles) * forward + np.sin(angles) * cross(normal, forward)
    frames = np.stack(np.broadcast_arrays(forward, cross(normal, forward), normal), axis=2)
    positions = starts[:, :, None] + shapes @ frames

    hydrogen, saturated = molecule.numbers == 1, molecule.bonded.sum(axis=1) >= 4
    gaps = np.select(
        [molecule.is_reactive, saturated & ~hydrogen], [TOUCHING, SATURATED_GAP], APART
    )
    clearance = np.tile(molecule.radii + gaps, (len(pose), 1))
    is_anchored = ~saturated[binding]  # those are at their own bond length already
    clearance[is_anchored, binding[is_anchored]] = molecule.radii[binding[is_anchored]] - 0.2

    stands = np.array([poses[index].name != "flat" for index in pose])
    rivals = (binding[:, None] == binding) & stands[:, None] & stands

    near = Neighbourhoods(sites.host, molecule)
    kept = (turn < turns) & _misses_own_images(sites.host, molecule, positions)
    step = max(1, DISTANCES_PER_BLOCK // (clearance.size * 64))
    for start in range(0, len(sites), step):
        rows = slice(start, start + step)
        numbers, points = near.around(starts[rows, 0])
        lift = _lift(positions[rows], normal[rows, 0], clearance, numbers, points)
        positions[rows] += lift[..., None, None] * normal[rows, None]
        held = positions[rows, np.arange(len(pose)), binding][:, :, None]
        own, nearest = (
            np.sqrt(_squared_distances(held, some).min(axis=(2, 3)))
            for some in (sites.corners[rows], points)
        )
        # At a step it may end up nearer to other atoms. That will do only if nothing else fits.
        kept[rows] &= lift <= MOST_LIFT
        stays = kept[rows] & (own <= nearest + STRAY)
        kept[rows] &= stays | ~stays.any(axis=1, keepdims=True)
        least = np.where(rivals & kept[rows, None], lift[:, None], np.inf).min(axis=2)
        kept[rows] &= lift <= least + SPARE_LIFT
        marks = signatures(molecule, positions[rows], numbers, points)
        twins = are_alike(marks[:, :, None], marks[:, None]) & kept[rows, None]
        kept[rows] &= ~np.tril(twins, -1).any(axis=2)
    site, choice = np.nonzero(kept)
    return Placements(site, pose[choice], degrees[kept], positions[kept])


def _anchors(sites: Sites, molecule: Molecule, atom: int) -> np.ndarray:
    """Where the binding atom lies: a bond from each atom of the site, and clear of the others."""
    member, size, normal = sites.atoms >= 0, sites.sizes, sites.normal
    host, radius = sites.host.numbers, molecule.radii[atom]
    gap = (HYDROGEN_GAPS if molecule.numbers[atom] == 1 else HEAVY_GAPS)[np.minimum(size, 4)]
    gap = gap[:, None] * is_metal(host)[sites.atoms] + LONE_PAIR_GAP * (
        molecule.free_valence[atom] == 0
    )
    radii = radius + covalent_radii[host][sites.atoms]
    centres = sites.centres
    spokes = (sites.corners - centres[:, None]) * member[..., None]
    rise = dot(spokes, normal[:, None])
    spokes -= rise[..., None] * normal[:, None]
    squares, lengths = dot(spokes, spokes), (radii + gap) ** 2

    # Toward the smaller atoms, so that each gets its own bond length. Exact for a regular site.
    spread = squares.sum(axis=1) * np.where(size == 2, 2, 1) + 1e-9
    shift = np.einsum("sa,sax->sx", squares - lengths, spokes) / spread[:, None]
    shift *= 0.5 / np.maximum(np.sqrt(dot(shift, shift)), 0.5)[:, None]
    spokes -= shift[:, None]
    squares = dot(spokes, spokes)

    def heights(lengths: np.ndarray) -> np.ndarray:
        return rise + np.sqrt(np.maximum(lengths - squares, 0))

    height = np.maximum((heights(lengths) * member).sum(axis=1) / size, LOWEST_HEIGHT)
    highest = np.where(member, heights((radii + APART - 0.15) ** 2), np.inf).min(axis=1)

    # It rises out of bonding range of other atoms, as far as the site's own bonds allow.
    near, foot = sites.surroundings, centres + shift
    row = near.row[sites.atoms[:, 0]]
    others = near.vectors.take(row, axis=0) + (sites.corners[:, 0] - foot)[:, None]
    levels = (others @ normal[..., None])[..., 0]
    lateral = dot(others, others) - levels**2
    reach = radius + covalent_radii[host][near.atoms].take(row, axis=0)
    site, other = np.nonzero(lateral < (reach + APART) ** 2)
    levels, lateral, reach = levels[site, other], lateral[site, other], reach[site, other]
    clear = levels + np.sqrt((reach + APART) ** 2 - lateral)
    np.maximum.at(height, site, np.where(clear <= highest[site], clear, 0))
    crowded = (levels - height[site]) ** 2 + lateral < (reach - 0.2) ** 2
    np.maximum.at(height, site[crowded], (levels + np.sqrt(np.abs(reach**2 - lateral)))[crowded])
    return foot + height[:, None] * normal


def _forward(sites: Sites) -> np.ndarray:
    """A direction along the surface: to a corner of the site, or to a top's nearest neighbour."""
    near = sites.surroundings
    vectors = near.vectors[near.row[sites.atoms[:, 0]]]
    flatness = dot(vectors, vectors) + 2 * dot(vectors, sites.normal[:, None]) ** 2
    nearest = vectors[np.arange(len(sites)), flatness.argmin(axis=1)]
    toward = np.where(sites.sizes[:, None] == 1, nearest, sites.corners[:, 0] - sites.centres)
    return unit(toward - dot(toward, sites.normal)[:, None] * sites.normal)


@dataclass(frozen=True)
class Neighbourhoods:
    """The host's atoms, periodic images included, that a molecule at some point can feel."""

    host: Host
    molecule: Molecule

    @property
    def reach(self) -> float:
        return self.molecule.distances.max() + SIGNATURE_REACH + 1

    @cached_property
    def tree(self) -> KDTree:
        shifts = self.host.translations(self.reach + SIGNATURE_REACH)
        return KDTree((shifts[:, None] + self.host.positions).reshape(-1, 3))

    def around(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Atomic numbers [points, atoms] and positions. Further atoms fill up the short rows."""
        count = self.tree.query_ball_point(points, self.reach, return_length=True).max()
        found = self.tree.query(points, max(count, 2))[1]
        return self.host.numbers[found % len(self.host.numbers)], self.tree.data[found]


def _squared_distances(positions: np.ndarray, points: np.ndarray) -> np.ndarray:
    """[sites, orientations, atoms, host atoms]"""
    products = positions.reshape(len(points), -1, 3) @ points.transpose(0, 2, 1)
    squares = dot(positions, positions)[..., None] + dot(points, points)[:, None, None]
    return squares - 2 * products.reshape(squares.shape)


def _lift(
    positions: np.ndarray,
    normal: np.ndarray,
    clearance: np.ndarray,
    numbers: np.ndarray,
    points: np.ndarray,
) -> np.ndarray:
    """How far each orientation must rise along the normal to clear every host atom."""
    levels = dot(positions, normal[:, None, None])[..., None]
    above = dot(points, normal[:, None])[:, None, None] - levels
    least = clearance[..., None] + covalent_radii[numbers][:, None, None]
    overlap = least**2 - _squared_distances(positions, points) + above**2
    half = np.sqrt(np.maximum(overlap, 0))
    # The far wall of a pore is in the way only if the molecule would rise into it.
    in_the_way = (overlap > 0) & (above - half < MOST_LIFT)
    return ((above + half) * in_the_way).max(axis=(2, 3), initial=0)


def signatures(
    molecule: Molecule, positions: np.ndarray, numbers: np.ndarray, points: np.ndarray
) -> np.ndarray:
    """[sites, orientations, 3]: equal for placements that a symmetry maps onto each other."""
    closeness = np.maximum(1 - _squared_distances(positions, points) / SIGNATURE_REACH**2, 0)
    weights = 2 + np.sin(numbers)[:, None, :, None]
    squared = closeness * closeness
    broad, narrow = ((values @ weights)[..., 0] for values in (squared, squared * squared))
    moments = np.stack([broad, narrow, narrow**2], axis=-2)
    return moments @ (2 + np.cos(molecule.numbers))


def are_alike(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Whether signatures agree, as far as coordinates with few decimals can tell."""
    return (np.abs(first - second) <= SAME_SIGNATURE * np.sqrt(first)).all(axis=-1)


def _misses_own_images(host: Host, molecule: Molecule, positions: np.ndarray) -> np.ndarray:
    least = np.add.outer(molecule.radii, molecule.radii) + 2 * APART
    reach = molecule.distances.max() + least.max()
    shifts = host.translations(reach)[1:]
    fits = np.ones(positions.shape[:2], bool)
    for shift in shifts[np.linalg.norm(shifts, axis=1) < reach]:
        spans = positions[:, :, None] + shift - positions[:, :, :, None]
        fits &= (dot(spans, spans) >= least**2).all(axis=(2, 3))
    return fits
