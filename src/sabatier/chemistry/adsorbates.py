"""Telling adsorbate atoms from the host, without ever guessing."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from ase import Atoms
from ase.data import atomic_numbers, covalent_radii
from ase.formula import Formula

from sabatier.chemistry.elements import ELEMENTS
from sabatier.chemistry.exposure import buried_atoms, fractional, has_surface
from sabatier.chemistry.structures import MASK_KEY, Structures, formulas
from sabatier.errors import SabatierError
from sabatier.ragged import gather

# Metalloids are not among them: Si, Ge, As, Sb and Te are met as alloy partners.
NON_METALS = "H He C N O F Ne P S Cl Ar Se Br Kr I Xe"
IS_NON_METAL = np.isin(np.arange(ELEMENTS), [atomic_numbers[s] for s in NON_METALS.split()])

MARK_IT = f"mark its atoms in a boolean column '{MASK_KEY}'"


def mark_adsorbates(
    frames: Sequence[Atoms], formula: str | None = None
) -> tuple[Structures, np.ndarray]:
    """Pack `frames` with their adsorbates marked, and say for each why that failed, or ''.

    A frame's own `adsorbate` array comes first, then `formula`. With neither, the adsorbate is a
    molecule, or equal copies of one, on the outside of a metal.
    """
    structures = Structures.from_atoms(frames)
    unmarked = np.array([MASK_KEY not in frame.arrays for frame in frames], dtype=bool)
    structures, problem = infer_adsorbates(structures, unmarked, formula)
    empty = ~unmarked & (structures.count(structures.adsorbate) == 0)
    problem[empty] = f"no adsorbate: the column '{MASK_KEY}' marks no atom"
    return structures, problem


def infer_adsorbates(
    structures: Structures, unmarked: np.ndarray, formula: str | None = None
) -> tuple[Structures, np.ndarray]:
    """Mark the adsorbate of each `unmarked` structure. One with a problem gets no mark."""
    wanted = None if formula is None else formula_counts(formula)
    problem = np.full(len(structures), "", dtype=object)
    rows = np.flatnonzero(unmarked)
    if not len(rows):
        return structures, problem
    atoms, _ = gather(structures.offsets, rows)
    chosen = structures if unmarked.all() else structures.take(rows)
    found, problem[rows] = _infer(chosen, wanted, formula)
    mask = structures.adsorbate.copy()
    mask[atoms] = found
    return replace(structures, adsorbate=mask), problem


def formula_counts(formula: str) -> np.ndarray:
    """Atoms by atomic number in a formula such as 'OH', '*OOH' or 'CH3OH'."""
    counts = np.zeros(ELEMENTS, np.int64)
    try:
        for symbol, count in Formula(formula.strip(" *"), strict=True).count().items():
            counts[atomic_numbers[symbol]] += count
    except ValueError, KeyError, IndexError, OverflowError:
        counts[:] = 0
    if not counts[1:].any():
        raise SabatierError(f"{formula!r} is not a chemical formula such as H, OH or CH3OH")
    return counts


def _infer(
    structures: Structures, wanted: np.ndarray | None, formula: str | None
) -> tuple[np.ndarray, np.ndarray]:
    from sabatier.chemistry.bonds import geometry_problems

    eligible = IS_NON_METAL if wanted is None else wanted > 0
    structures = replace(structures, adsorbate=eligible[structures.numbers])
    count = structures.count(structures.adsorbate)
    problem = geometry_problems(replace(structures, adsorbate=np.zeros_like(structures.adsorbate)))
    broken = problem != ""
    if wanted is None:
        plain = count == 1
        problem[count == 0] = f"no adsorbate: every atom is a metal; if one is adsorbed, {MARK_IT}"
    else:
        held = structures.composition(structures.adsorbate)[:, eligible]
        plain = (held == wanted[eligible]).all(axis=1)
        problem[(held < wanted[eligible]).any(axis=1)] = (
            f"no adsorbate: the structure does not hold {formula}"
        )
    problem[(problem == "") & ~has_surface(structures)] = (
        "no adsorbate: the cell has no vacuum, so this is a bulk crystal"
    )
    problem[plain & ~broken & (count == structures.sizes)] = "there are no host atoms"

    mask = structures.adsorbate.copy()
    rows = np.flatnonzero(~plain & (problem == ""))
    if len(rows):
        unclear = structures.take(rows)
        mask[gather(structures.offsets, rows)[0]], clear = _by_geometry(unclear, wanted)
        names = formulas(unclear.composition(unclear.adsorbate)[~clear])
        problem[rows[~clear]] = [
            f"ambiguous adsorbate: some of {name} may belong to the host; "
            + (MARK_IT if formula else f"give its formula with --adsorbate, or {MARK_IT}")
            for name in names
        ]
    return mask & (problem == "")[structures.owner], problem


def _by_geometry(
    structures: Structures, wanted: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """Which of the marked candidates are the adsorbate, and for which structures that is clear."""
    candidates = structures.keep_atoms(structures.adsorbate)
    fragment, endless = _molecules(candidates)
    _, first_atom = np.unique(fragment, return_index=True)
    owner = candidates.owner[first_atom]
    elements, element = np.unique(candidates.numbers, return_inverse=True)
    content = np.zeros((len(owner), len(elements)), np.int64)
    np.add.at(content, (fragment, element), 1)
    model = content[fragment[candidates.offsets[owner]]] if wanted is None else wanted[elements]
    matches = (content == model).all(axis=1) & ~endless

    def per_structure(fragments: np.ndarray) -> np.ndarray:
        return np.bincount(owner, fragments, len(structures))

    copies, others = per_structure(matches), per_structure(~matches)
    host_atoms = structures.sizes - candidates.sizes
    mask = np.zeros_like(structures.adsorbate)
    mask[structures.adsorbate] = matches[fragment]
    marked = replace(structures, adsorbate=mask)

    # A ligand that outnumbers the metal, as in a phthalocyanine, is part of the catalyst.
    clear = (copies == 1) & (others == 0) & (host_atoms >= candidates.count(candidates.numbers > 1))
    # As many anions as metal atoms make a compound, even a sheet too thin to bury any.
    rows = np.flatnonzero((copies > 1) & (others == 0) & (copies < host_atoms))
    covered = marked.take(rows)
    clear[rows] = covered.count(buried_atoms(covered)) == 0
    if wanted is not None:
        rows = np.flatnonzero((copies == 1) & (others > 0))
        clear[rows] = _outermost(marked.take(rows), wanted)
    return mask, clear


def _molecules(structures: Structures) -> tuple[np.ndarray, np.ndarray]:
    """The covalent fragment of each atom, and which fragments run on through the cell."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    from sabatier.chemistry.bonds import BondRule

    def components(first: np.ndarray, second: np.ndarray, size: int) -> np.ndarray:
        links = coo_array((np.ones(len(first)), (first, second)), (size, size))
        return connected_components(links, directed=False)[1]

    first, second, vector = _bonded(structures, BondRule().covalent_tolerance)
    size = len(structures.numbers)
    fragment = components(first, second, size)
    # In a cell doubled along every axis, a finite molecule becomes eight separate ones.
    crossing = vector - structures.positions[second] + structures.positions[first]
    shift = np.rint(fractional(structures, crossing, structures.owner[first])).astype(np.int64)
    octants, flips = np.arange(8)[:, None], (shift % 2) @ [1, 2, 4]
    doubled = components(
        (8 * first + octants).ravel(), (8 * second + (octants ^ flips)).ravel(), 8 * size
    ).reshape(size, 8)
    endless = np.bincount(fragment, (doubled[:, 1:] == doubled[:, :1]).any(axis=1)) > 0
    return fragment, endless


def _outermost(structures: Structures, wanted: np.ndarray) -> np.ndarray:
    """False where a host atom hangs on fewer bonds than the marked atoms of its element.

    On an oxide, that is an O whose H has hopped to the lattice, and the marked OH is not it.
    """
    from sabatier.chemistry.bonds import BondRule

    first, second, _ = _bonded(structures, BondRule().tolerance)
    mask = structures.adsorbate
    anchors = np.bincount(first, ~mask[second] & (structures.numbers[second] > 1), len(mask))
    fewest = np.full((len(structures), ELEMENTS), np.inf)
    np.minimum.at(fewest, (structures.owner[mask], structures.numbers[mask]), anchors[mask])
    rivals = ~mask & (wanted > 0)[structures.numbers]
    return structures.count(rivals & (anchors < fewest[structures.owner, structures.numbers])) == 0


def _bonded(structures: Structures, tolerance: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    from sabatier.chemistry.neighbours import neighbour_pairs

    radius = covalent_radii[structures.numbers]
    pairs = neighbour_pairs(structures, 2 * radius.max(initial=0) + tolerance, vectors=True)
    near = pairs.distance <= radius[pairs.centre] + radius[pairs.neighbour] + tolerance
    return pairs.centre[near], pairs.neighbour[near], pairs.vector[near]
