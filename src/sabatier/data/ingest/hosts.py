"""Pairing adsorbed structures with their clean hosts, and taking the difference."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from sabatier.chemistry.adsorbates import IS_NON_METAL
from sabatier.chemistry.exposure import SMALLEST_VACUUM, fractional, vacuum_gaps
from sabatier.chemistry.structures import Structures, formulas

CELL_TOLERANCE = 0.02  # Å
FURTHEST_RELAXATION = 2.0  # Å; an atom further from its place belongs to another arrangement
LIKELIEST = 3


@dataclass(frozen=True)
class Pairing:
    host: np.ndarray  # [structures] index among the hosts, or -1
    adsorbate: np.ndarray  # [atoms] the given mask, completed by the differences
    problem: np.ndarray  # [structures] why there is no host, or ''


def pair_hosts(
    adsorbed: Structures,
    marked: np.ndarray,
    hosts: Structures,
    keys: tuple[list[str], list[str]] | None,
    formula: np.ndarray | None,
) -> Pairing:
    """Find each structure's host among those with its key, or with its metals if there are none.

    Formula and in-plane cell must fit. Of several that do, the one with the fewest atoms and then
    the closest positions is taken. Rows that are not `marked` get the difference as their mask.
    """
    everything = adsorbed.composition(np.arange(len(adsorbed.numbers)))
    given = adsorbed.composition(adsorbed.adsorbate)
    clean = hosts.composition(np.arange(len(hosts.numbers)))
    movable = IS_NON_METAL | (False if formula is None else formula > 0) | given.any(axis=0)
    own_keys, host_keys = keys or (formulas(everything * ~movable), formulas(clean * ~movable))
    # Many hosts share a formula, so each formula is judged once.
    candidates: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index, (key, name) in enumerate(zip(host_keys, formulas(clean), strict=True)):
        candidates[key][name].append(index)
    kinds = {key: list(map(np.array, by_name.values())) for key, by_name in candidates.items()}
    in_plane = vacuum_gaps(hosts) <= SMALLEST_VACUUM
    in_plane = in_plane[:, :, None] & in_plane[:, None]
    own_edges, host_edges = _edges(adsorbed.cells), _edges(hosts.cells)
    own_pattern, host_pattern = _pattern(adsorbed, ~movable), _pattern(hosts, ~movable)

    chosen, mask = np.full(len(adsorbed), -1), adsorbed.adsorbate.copy()
    problem = np.full(len(adsorbed), "", dtype=object)
    for row, key in enumerate(own_keys):
        listed = np.array([kind[0] for kind in kinds.get(key, [])], dtype=np.int64)
        extra = everything[row] - clean[listed]
        possible = _is_adsorbate(extra, given[row] if marked[row] else None, formula, movable)
        fits = np.concatenate([listed[:0], *(kinds[key][k] for k in np.flatnonzero(possible))])
        unequal = (np.abs(host_edges[fits] - own_edges[row]) > CELL_TOLERANCE) & in_plane[fits]
        same = fits[~unequal.any(axis=(1, 2))]
        if not len(same):
            problem[row] = _mismatch(adsorbed, row, hosts, fits, listed if keys else None, key)
            continue
        same = same[hosts.sizes[same] == hosts.sizes[same].min()]
        atoms = slice(adsorbed.offsets[row], adsorbed.offsets[row + 1])
        extra = everything[row] - clean[same[0]]
        if keys and len(same) == 1 and (marked[row] or not (extra * clean[same[0]]).any()):
            chosen[row], surplus = same[0], (extra > 0)[adsorbed.numbers[atoms]]
        else:
            likeness = np.abs(host_pattern[same] - own_pattern[row]).sum(axis=1)
            host, moves, surplus = _closest(adsorbed, row, hosts, same[np.argsort(likeness)])
            if not keys and moves.max() > FURTHEST_RELAXATION:
                problem[row] = f"no clean {_name(hosts, host)} has its atoms in the same places"
                continue
            chosen[row] = host
        if not marked[row]:
            mask[atoms] = surplus
    return Pairing(chosen, mask, problem)


def _pattern(structures: Structures, counted: np.ndarray) -> np.ndarray:
    """A few structure factors, which tell the arrangements of one alloy apart cheaply."""
    waves = np.array([[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, -1, 0]]).T
    place = np.nan_to_num(fractional(structures, structures.positions, structures.owner))
    weight = np.sin(structures.numbers * 2.4) * counted[structures.numbers]
    pattern = np.zeros((len(structures), waves.shape[1]), complex)
    np.add.at(pattern, structures.owner, weight[:, None] * np.exp(2j * np.pi * place @ waves))
    return pattern


def _closest(
    adsorbed: Structures, row: int, hosts: Structures, likeliest_first: np.ndarray
) -> tuple[int, np.ndarray, np.ndarray]:
    """The host that fits best, with its `_overlay`. The unlikely ones are tried only if need be."""
    for tried in (likeliest_first[:LIKELIEST], likeliest_first):
        overlays = [(host, *_overlay(adsorbed, row, hosts, host)) for host in tried]
        best = min(overlays, key=lambda overlay: np.square(overlay[1]).sum())
        if best[1].max() <= FURTHEST_RELAXATION or len(likeliest_first) <= LIKELIEST:
            break
    return best


def _is_adsorbate(
    extra: np.ndarray, given: np.ndarray | None, formula: np.ndarray | None, movable: np.ndarray
) -> np.ndarray:
    """Which rows of surplus atoms could be the adsorbate."""
    possible = (extra.min(axis=1) >= 0) & (extra.max(axis=1) > 0)
    if given is not None:
        return possible & (extra == given).all(axis=1)
    if formula is not None:
        return possible & (extra == extra.sum(axis=1)[:, None] // formula.sum() * formula).all(
            axis=1
        )
    return possible & ~extra[:, ~movable].any(axis=1)


def _edges(cells: np.ndarray) -> np.ndarray:
    """[cells, 3, 3]: lengths of the edges and half face diagonals, which no rotation changes."""
    return np.linalg.norm(cells[:, :, None] + cells[:, None], axis=3) / 2


def _name(structures: Structures, row: int) -> str:
    return structures.to_atoms(row).get_chemical_formula()


def _mismatch(
    adsorbed: Structures,
    row: int,
    hosts: Structures,
    fits: np.ndarray,
    keyed: np.ndarray | None,
    key: str,
) -> str:
    def described(structures: Structures, index: int) -> str:
        lengths = " × ".join(f"{x:.2f}" for x in np.linalg.norm(structures.cells[index], axis=1))
        return f"{_name(structures, index)} ({lengths} Å)"

    own = described(adsorbed, row)
    if len(fits):
        return (
            f"the in-plane cell of the clean host {described(hosts, fits[0])} is not that of {own}"
        )
    if keyed is not None and not len(keyed):
        return f"no clean host has the key {key!r}"
    if keyed is not None:
        return f"the formula of the clean host {described(hosts, keyed[0])} does not match {own}"
    smaller = np.flatnonzero(hosts.sizes < adsorbed.sizes[row])[:3]
    others = ", ".join(described(hosts, index) for index in smaller)
    return f"no clean host matches the formula of {own}" + (others and f"; there are {others}")


def _overlay(
    adsorbed: Structures, row: int, hosts: Structures, host: int
) -> tuple[np.ndarray, np.ndarray]:
    """How far each host atom is from its partner, and which atoms are left without one."""
    from scipy.optimize import linear_sum_assignment

    own, clean = adsorbed.to_atoms(row), hosts.to_atoms(host)
    cell = own.cell.complete()
    reciprocal = np.linalg.pinv(cell) * own.pbc
    separation = np.nan_to_num(own.positions[:, None] - clean.positions)
    alike = own.numbers[:, None] == clean.numbers

    def assign(shift: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        vectors = separation - shift
        squares = np.square(vectors - np.rint(vectors @ reciprocal) @ cell).sum(axis=2)
        partners, originals = linear_sum_assignment(np.where(alike, squares, 1e12))
        return np.sqrt(squares[partners, originals]), ~np.isin(np.arange(len(own)), partners)

    # A host is often centred again in a taller cell once the adsorbate is on it.
    shifts = [np.zeros(3)]
    anchors = [frame.positions[~IS_NON_METAL[frame.numbers]] for frame in (own, clean)]
    if all(map(len, anchors)):
        drift = np.nan_to_num(anchors[0].mean(axis=0) - anchors[1].mean(axis=0))
        normal = np.linalg.pinv(cell)[:, np.argmax(own.cell.lengths())]
        shifts += [drift, normal * (drift @ normal) / (normal @ normal)]
        shifts = shifts[: 1 if np.linalg.norm(drift) < 0.3 else None]
    return min(map(assign, shifts), key=lambda result: np.square(result[0]).sum())
