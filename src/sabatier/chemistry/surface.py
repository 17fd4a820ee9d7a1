"""The surface of a host, as the triangles of atoms on which a rolling probe comes to rest.

The probe is too large for any interstitial hole and small enough to reach the foot of a step.
Each triangle runs anticlockwise as the probe sees it, and its side `3 * triangle + k` leads from
corner `k` to the next. Rolling over a side takes the probe to that side's twin.
"""

from dataclasses import dataclass

import numpy as np
from ase.data import chemical_symbols, covalent_radii
from vesin import NeighborList

from sabatier.chemistry.bonds import OVERLAP_SHARE
from sabatier.chemistry.elements import ELEMENTS, is_metal
from sabatier.chemistry.vacuum import Host
from sabatier.chemistry.vectors import cross, dot, unit
from sabatier.errors import SabatierError
from sabatier.ragged import offsets_of, ranges

# How near the probe's centre comes to an atom, in bond lengths. An octahedral hole takes a probe
# of 0.71, and the foot of a step one of 1. Covalent and ionic frameworks are more open.
PACKED_REACH, OPEN_REACH = 0.85, 1.05
LEAST_METAL_REACH, LEAST_NONMETAL_REACH = 2.0, 2.35  # Å
FIRST_SHELL = 1.27  # bond lengths; between the second neighbours of bcc and those of fcc
# On a perfect square the probe touches four atoms at once. A slight shear picks one diagonal.
SHEAR = np.eye(3) + 1e-5 * np.array([[0.31, 0.87, -0.53], [0.19, -0.71, 0.41], [0.97, -0.23, 0.6]])
OFF_AXIS = np.array([0.4367, -0.7219, 0.5368])  # a direction along which no bond lies
IMAGE_CODE = np.array([4096, 64, 1])  # one integer for a periodic image
BLOCK = 1024  # atoms at a time, which bounds the memory


@dataclass(frozen=True)
class Surroundings:
    """The atoms near each atom that may be exposed, padded with far-away ones."""

    row: np.ndarray  # [atoms] each such atom's row below
    atoms: np.ndarray  # [rows, width]
    vectors: np.ndarray  # [rows, width, 3]


@dataclass(frozen=True)
class Surface:
    atoms: np.ndarray  # [sides] the atom at the corner where each side starts
    corners: np.ndarray  # [sides, 3] its position
    probes: np.ndarray  # [sides, 3] from that corner to the probe
    following: np.ndarray  # [sides] the next side of the same triangle
    twin: np.ndarray  # [sides]
    sweep: np.ndarray  # [sides] the angle through which the probe rolls to the twin
    surroundings: Surroundings


def find_surface(host: Host) -> Surface:
    """Every surface of the host, those of closed cavities included."""
    reach, coordination = _probe_reach(host)
    centre, neighbour, images, vectors = _search(host, 2 * reach.max(), "ijSD")
    # Only atoms with an open shell are tried at first. If that leaves a hole in the surface, or
    # one of them in no triangle, the atoms around are tried as well.
    tried = coordination < 12
    while True:
        pairs = np.flatnonzero(tried[centre])
        surface = _triangulate(
            host, reach, tried, centre[pairs], neighbour[pairs], images[pairs], vectors[pairs]
        )
        at_hole = coordination < 12
        at_hole[surface.atoms] = False
        at_hole[surface.atoms[surface.twin == np.arange(len(surface.twin))]] = True
        around = neighbour[at_hole[centre]] if at_hole.any() else neighbour[:0]
        if tried[around].all():
            return surface
        tried[around] = True


def _search(host: Host, cutoff: float, quantities: str) -> list[np.ndarray]:
    search = NeighborList(cutoff=float(cutoff), full_list=True, sorted=True, n_threads=1)
    centre, neighbour, *rest = search.compute(
        host.positions, host.cell * host.periodic[:, None], host.periodic, quantities
    )
    return [centre.astype(np.int64), neighbour.astype(np.int64), *rest]


def _probe_reach(host: Host) -> tuple[np.ndarray, np.ndarray]:
    """The probe's distance from each atom, and each atom's coordination number.

    Bond lengths are measured for each element, so strain and size mismatch need no setting.
    """
    radius = covalent_radii[host.numbers]
    centre, neighbour, distance = _search(host, 2 * radius.max() + 1.0, "ijd")
    for pair in np.flatnonzero(distance < OVERLAP_SHARE * (radius[centre] + radius[neighbour])):
        first, second = (
            f"{chemical_symbols[host.numbers[atom]]} (atom {atom})"
            for atom in (centre[pair], neighbour[pair])
        )
        raise SabatierError(
            f"overlapping atoms: {first} and {second} are {distance[pair]:.2f} Å apart"
        )
    length = np.full(len(radius), np.inf)
    np.minimum.at(length, centre, distance)
    element = host.numbers[centre]
    for _ in range(2):
        shell = distance < FIRST_SHELL * length[centre]
        total = np.bincount(element, distance * shell, ELEMENTS)
        length = (total / np.maximum(np.bincount(element, shell, ELEMENTS), 1))[host.numbers]
    coordination, metal = np.bincount(centre, shell, len(radius)), is_metal(host.numbers)
    most = np.zeros(ELEMENTS)
    np.maximum.at(most, host.numbers, coordination)
    is_packed = metal & (most[host.numbers] > 5)  # grey tin is not
    reach = np.where(is_packed, PACKED_REACH, OPEN_REACH) * length
    return np.maximum(reach, np.where(metal, LEAST_METAL_REACH, LEAST_NONMETAL_REACH)), coordination


def _triangulate(
    host: Host,
    reach: np.ndarray,
    tried: np.ndarray,
    centre: np.ndarray,
    neighbour: np.ndarray,
    images: np.ndarray,
    vectors: np.ndarray,
) -> Surface:
    image = images @ IMAGE_CODE
    rows = np.cumsum(tried) - 1
    row = rows[centre]
    counts = np.bincount(row, minlength=rows[-1] + 1)
    slot = np.arange(len(row)) - offsets_of(counts)[row]
    shape = (len(counts), max(counts.max(initial=0), 1))

    def padded(values: np.ndarray, fill: float) -> np.ndarray:
        table = np.full((shape[0] * shape[1], *values.shape[1:]), fill, values.dtype)
        table[row * shape[1] + slot] = values
        return table.reshape(*shape, *values.shape[1:])

    # A probe p that touches the centre clears a neighbour at v where p·v <= level.
    sheared = vectors @ SHEAR
    level = (reach[centre] ** 2 + dot(sheared, sheared) - reach[neighbour] ** 2) / 2
    planes = padded(np.column_stack([sheared, -level]), 0.0)

    # Each triangle is found once, from its lowest atom.
    later = np.flatnonzero(tried[neighbour] & ((neighbour - centre) * 2**20 + image > 0))
    bounds = offsets_of(np.bincount(row[later], minlength=len(counts)))
    found = []
    for start in range(0, max(len(counts), 1), BLOCK):
        block = np.arange(bounds[start], bounds[min(start + BLOCK, len(counts))])
        partners = bounds[row[later[block]] + 1] - block - 1
        first, second = later[np.repeat(block, partners)], later[ranges(block + 1, partners)]
        found.append(_resting(first, second, sheared, level, reach[centre[first]], planes, row))
    first, second, probe = (np.concatenate(column) for column in zip(*found, strict=True))

    def per_side(values: np.ndarray) -> np.ndarray:
        sides = np.zeros((len(first), 3, *values.shape[1:]), values.dtype)
        sides[:, 1], sides[:, 2] = values.take(first, axis=0), values.take(second, axis=0)
        return sides.reshape(-1, *values.shape[1:])

    atoms = per_side(neighbour)
    atoms[::3] = centre[first]
    following = np.arange(1, len(atoms) + 1)
    following[2::3] -= 3
    corners = per_side(sheared)
    probes = probe.repeat(3, axis=0) - corners
    sides = corners.take(following, axis=0) - corners
    twin, sweep = _twins(atoms, per_side(image), following, sides, probes)
    corners = per_side(vectors) + host.positions.take(atoms[::3].repeat(3), axis=0)
    surroundings = Surroundings(rows, padded(neighbour, 0), padded(vectors, 1e3))
    return Surface(atoms, corners, probes, following, twin, sweep, surroundings)


def _resting(
    first: np.ndarray,
    second: np.ndarray,
    vectors: np.ndarray,
    level: np.ndarray,
    reach: np.ndarray,
    planes: np.ndarray,
    row: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Of these triples, those that hold a probe clear of all other atoms, and the probe."""
    u, w = vectors.take(first, axis=0), vectors.take(second, axis=0)
    uu, ww, uw = dot(u, u), dot(w, w), dot(u, w)
    area = np.maximum(uu * ww - uw * uw, 1e-9)
    along_u = (level[first] * ww - level[second] * uw) / area
    along_w = (level[second] * uu - level[first] * uw) / area
    rise = (reach**2 - along_u * level[first] - along_w * level[second]) / area
    fits = np.flatnonzero((rise > 0) & (area > 1e-3))
    first, second, u, w = first[fits], second[fits], u.take(fits, axis=0), w.take(fits, axis=0)
    foot = along_u[fits, None] * u + along_w[fits, None] * w
    lift = np.sqrt(rise[fits, None]) * cross(u, w)
    probes = np.ones((len(fits), 2, 4))
    probes[:, 0, :3], probes[:, 1, :3] = foot + lift, foot - lift
    blocked = probes @ planes.take(row[first], axis=0).transpose(0, 2, 1) > 1e-10
    triple, below = np.nonzero(~blocked.any(axis=2))
    first, second = first[triple], second[triple]
    return np.where(below, second, first), np.where(below, first, second), probes[triple, below, :3]


def _twins(
    atoms: np.ndarray,
    image: np.ndarray,
    following: np.ndarray,
    sides: np.ndarray,
    probes: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Pair the sides. A bond of a sheet has four, so they are put in order around the bond."""
    ends = atoms[following]
    step = (ends - atoms) * 2**20 + image[following] - image
    forward = step > 0
    bond = np.minimum(atoms, ends) * 2**40 + np.abs(step)
    axis = unit(sides) * np.sign(step)[:, None]
    angle = np.arctan2(
        cross(probes, axis) @ OFF_AXIS, probes @ OFF_AXIS - dot(probes, axis) * (axis @ OFF_AXIS)
    )
    order = np.lexsort((angle, bond))
    starts = np.flatnonzero(np.diff(bond[order], prepend=-1))
    after = np.arange(1, len(order) + 1)
    after[starts - 1] = np.roll(starts, 1)
    paired = forward[order] & ~forward[order[after]]
    out, back = order[paired], order[after[paired]]
    twin, sweep = np.arange(len(atoms)), np.zeros(len(atoms))
    twin[out], twin[back] = back, out
    sweep[out] = sweep[back] = (angle[back] - angle[out]) % (2 * np.pi)
    return twin, sweep
