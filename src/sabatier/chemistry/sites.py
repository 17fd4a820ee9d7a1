"""Adsorption sites: the corners, edges and faces of a host's outer surface."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from ase import Atoms
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from sabatier.chemistry.elements import is_metal
from sabatier.chemistry.surface import Surface, Surroundings, find_surface
from sabatier.chemistry.vacuum import Host
from sabatier.chemistry.vectors import cross, dot, sum_by, unit
from sabatier.errors import SabatierError
from sabatier.ragged import offsets_of

KINDS = ("top", "bridge", "fcc", "hcp", "fourfold", "hollow")
TOP, BRIDGE, FCC, HCP, FOURFOLD, HOLLOW = range(len(KINDS))
Side = Literal["upper", "lower", "both"]

# The two angles that face a side add up to 180° across a square, 141° on bcc(110), 120° on (111).
DIAGONAL = np.radians(160)
OBTUSE = np.radians(100)
CLOSE_PACKED = np.radians(68.5)  # the median widest angle of the triangles; 70.5° in bcc


@dataclass(frozen=True)
class Sites:
    """One row for each site. In a small cell a site may hold several images of one atom."""

    host: Host
    kind: np.ndarray  # index into KINDS
    atoms: np.ndarray  # [sites, width] padded with -1
    corners: np.ndarray  # [sites, width, 3] where those atoms are; padded with the first
    normal: np.ndarray  # [sites, 3] away from the surface
    surroundings: Surroundings

    def __len__(self) -> int:
        return len(self.kind)

    @property
    def sizes(self) -> np.ndarray:
        return np.count_nonzero(self.atoms >= 0, axis=1)

    @property
    def centres(self) -> np.ndarray:
        weights = (self.atoms >= 0) / self.sizes[:, None]
        return np.einsum("sa,sax->sx", weights, self.corners)

    def counts(self) -> dict[str, int]:
        return {KINDS[kind]: int(n) for kind, n in enumerate(np.bincount(self.kind)) if n}


def find_sites(atoms: Atoms, side: Side = "upper") -> Sites:
    """Every exposed site of a particle, a wire, or the chosen side of a slab."""
    if side not in ("upper", "lower", "both"):
        raise SabatierError(f"the side must be upper, lower or both, not {side!r}")
    host = Host.from_atoms(atoms)
    surface = find_surface(host)
    if not len(surface.atoms):
        raise SabatierError(
            "the host has no surface: that takes three neighbouring atoms which are not in a "
            "line. Are its coordinates in Å?"
        )
    sides = surface.corners.take(surface.following, axis=0) - surface.corners
    axis = unit(sides)
    areas = cross(sides[::3], sides[1::3]) / 2
    # The angle that faces each side lies between the other two.
    facing = np.arccos(np.clip(-dot(axis, axis.take(surface.following, axis=0)), -1, 1))
    facing = facing[surface.following]
    outer = _outer(host, surface, areas, side).repeat(3)
    face, corners, inner = _join_triangles(surface, facing)

    each = np.arange(len(sides))
    tops, top_normal = _tops(surface, axis, outer)
    bridges = np.flatnonzero(outer & ~inner & (each < surface.twin))
    rim = np.flatnonzero(outer & ~inner)
    rim = rim[np.argsort(face[rim // 3], kind="stable")]
    faces, sizes = np.unique(face[rim // 3], return_counts=True)
    face_normal = unit(sum_by(face, areas)[faces])
    # A face of several triangles may be folded, and then only the probe shows where the room is.
    toward = unit(sum_by(face[rim // 3], surface.probes.take(rim, axis=0))[faces])
    face_normal[sizes > 3] = unit(toward + face_normal / 2)[sizes > 3]

    first_face = len(tops) + len(bridges)
    members = np.full((first_face + len(faces), sizes.max(initial=2)), -1)
    members[:first_face, 0] = np.concatenate([tops, bridges])
    members[len(tops) : first_face, 1] = surface.following[bridges]
    slot = np.arange(len(rim)) - offsets_of(sizes)[:-1].repeat(sizes)
    members[first_face + np.arange(len(faces)).repeat(sizes), slot] = rim

    kind = np.where(sizes == 4, FOURFOLD, HOLLOW)
    triangles = faces[sizes == 3]
    if len(triangles) and np.median(facing.reshape(-1, 3)[triangles].max(axis=1)) < CLOSE_PACKED:
        kind[sizes == 3] = _stacking(host, surface, triangles, face_normal[sizes == 3])
    kind = np.concatenate([np.full(len(tops), TOP), np.full(len(bridges), BRIDGE), kind])
    normal = np.concatenate([top_normal, _mid_roll(surface, axis, bridges), face_normal])

    if host.form == "slab" and side != "both" and abs(areas[outer[::3]].sum(axis=0) @ host.up) < 1:
        # A pore joins the two sides into one surface.
        keep = normal @ host.up * (1 if side == "upper" else -1) > -0.1
        kind, members, normal = kind[keep], members[keep], normal[keep]
    return Sites(
        host,
        kind,
        np.where(members < 0, -1, surface.atoms[members]),
        corners.take(np.where(members < 0, members[:, :1], members), axis=0),
        normal,
        surface.surroundings,
    )


def _outer(host: Host, surface: Surface, areas: np.ndarray, side: Side) -> np.ndarray:
    """Which triangles face the vacuum, and not a closed cavity or a slab's other side."""
    size = len(areas)
    links = (np.ones(3 * size), surface.twin // 3, np.arange(0, 3 * size + 1, 3))
    _, piece = connected_components(csr_array(links, (size, size)), directed=False)
    if host.form != "slab":
        open_axes = host.lattice[~host.periodic].T
        spans = (surface.corners[::3] - surface.corners[0]) @ open_axes
        volume = np.bincount(piece, dot(spans, areas @ open_axes))
        return volume[piece] > -1  # a cavity's is negative, and a flat flake's is zero
    cover = np.bincount(piece, np.abs(areas @ host.up))
    spanning = cover[piece] >= min(0.9 * abs(np.linalg.det(host.lattice)), cover.max())
    heights = (surface.corners[::3] + surface.probes[::3])[spanning] @ host.up
    upper, lower = (piece == piece[spanning][end] for end in (heights.argmax(), heights.argmin()))
    return {"upper": upper, "lower": lower, "both": upper | lower}[side]


def _join_triangles(
    surface: Surface, facing: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Join triangles across diagonals into squares and rings.

    Returns each triangle's face, the corners moved so that a face lies in one periodic image,
    and which sides are inside a face. A triangle joins only across its longest side, so that no
    face runs on for ever.
    """
    twin, size = surface.twin, len(facing) // 3
    longest = facing.reshape(-1, 3).argmax(axis=1) + 3 * np.arange(size)
    wide = facing[longest]
    diagonals = longest[(wide + facing[twin[longest]] > DIAGONAL) | (wide > OBTUSE)]
    diagonals = np.concatenate([diagonals, twin[diagonals]])
    seam = surface.corners.take(surface.following[twin], axis=0) - surface.corners
    seam[twin == np.arange(len(twin))] = 0
    face, move = np.arange(size), np.zeros((size, 3))
    while len(step := diagonals[face[twin[diagonals] // 3] < face[diagonals // 3]]):
        face[step // 3] = face[twin[step] // 3]
        move[step // 3] = move[twin[step] // 3] + seam[step]
    move = move.repeat(3, axis=0)
    mismatch = move.take(twin, axis=0) + seam - move
    inner = (face[twin // 3] == face.repeat(3)) & (dot(mismatch, mismatch) < 1e-6)
    inner &= twin != np.arange(len(twin))
    return face, surface.corners + move, inner


def _tops(surface: Surface, axis: np.ndarray, outer: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One corner for each exposed patch of an atom, and the mean direction of that patch."""
    around = surface.following[surface.twin]
    patch, jump = np.arange(len(around)), around
    for _ in range(5):
        patch, jump = np.minimum(patch, patch[jump]), jump[jump]
    # Stokes's theorem gives the mean direction from the arcs that the probe rolls along.
    toward = unit(surface.probes)
    cosine = dot(toward, axis)[:, None]
    arcs = cosine * cross(axis, toward.take(around, axis=0) - toward)
    arcs += (1 - cosine**2) * surface.sweep[:, None] * axis
    tops = np.flatnonzero(outer & (patch == np.arange(len(patch))))
    tops = tops[np.argsort(surface.atoms[tops], kind="stable")]
    return tops, -unit(sum_by(patch, arcs)[tops])


def _mid_roll(surface: Surface, axis: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """The probe's direction from each side, halfway through its roll over that side."""
    axis, half = axis.take(sides, axis=0), surface.sweep[sides, None] / 2
    onward = unit(cross(axis, surface.probes.take(sides, axis=0)))
    return np.cos(half) * cross(onward, axis) + np.sin(half) * onward


def _stacking(
    host: Host, surface: Surface, triangles: np.ndarray, normal: np.ndarray
) -> np.ndarray:
    """hcp over an atom, fcc over a gap in the next layer, and hollow with no such layer."""
    atoms = surface.atoms.reshape(-1, 3)[triangles]
    corners = surface.corners.reshape(-1, 3, 3)[triangles]
    u, w = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    square = 2 / 3 * (dot(u, u) + dot(w, w) - dot(u, w))  # of the mean side
    beneath = (u + w) / 3 - 0.8 * np.sqrt(square)[:, None] * normal
    near = surface.surroundings
    offsets = near.vectors.take(near.row[atoms[:, 0]], axis=0) - beneath[:, None]
    nearest = np.sqrt(dot(offsets, offsets).min(axis=1) / square)
    kind = np.where(nearest < 0.3, HCP, FCC)
    return np.where((nearest < 0.8) & is_metal(host.numbers[atoms]).all(axis=1), kind, HOLLOW)
