"""The geometric half of the LEI descriptor: which elements fill three shells, and how far off."""

from collections.abc import Iterator

import numpy as np

from sabatier.chemistry.bonds import Bonds
from sabatier.chemistry.elements import ELEMENTS
from sabatier.chemistry.structures import Structures
from sabatier.graphs.lei_shells import ShellRule, binding_atoms, shell_pairs
from sabatier.graphs.packed import Graphs
from sabatier.graphs.rule import GraphRule
from sabatier.graphs.voronoi import Surroundings
from sabatier.ragged import gather, offsets_of, owners

ROWS_OF_SHELL = (3, 4, 4)  # a shell with more elements keeps its most frequent ones
SHELL_OF_ROW = np.repeat(np.arange(len(ROWS_OF_SHELL)), ROWS_OF_SHELL)


def members(
    around: Surroundings, bonds: Bonds, rule: ShellRule
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each shell's atoms, with their vectors from the binding atom that the shell surrounds.

    Every periodic image is a member of its own, and is met once by each binding atom.
    """
    structures, pairs = around.structures, around.pairs
    steps = np.sort(np.concatenate(shell_pairs(around, bonds, rule)))
    starts = offsets_of(np.bincount(pairs.centre[steps], minlength=len(structures.numbers)))
    origin = atom = binding_atoms(around, bonds)
    vector, image = np.zeros((len(atom), 3)), np.zeros(len(atom), np.int64)
    seen = np.empty(0, np.complex128)
    for _ in ROWS_OF_SHELL:
        index, offsets = gather(starts, atom)
        step, before = steps[index], owners(offsets)
        origin, atom = origin[before], pairs.neighbour[step]
        vector, image = vector[before] + pairs.vector[step], image[before] + pairs.image[step]
        # A complex number holds the two integers that name a member, and sorts like a pair.
        names, first = np.unique(origin * len(starts) + atom + 1j * image, return_index=True)
        new, seen = first[~np.isin(names, seen)], np.append(seen, names)
        origin, atom, vector, image = origin[new], atom[new], vector[new], image[new]
        yield atom, vector


def build(structures: Structures, bonds: Bonds, rule: ShellRule) -> Graphs:
    around, size = Surroundings.of(structures, rule.reach), len(structures)
    columns: dict[str, list[np.ndarray]] = {"element": [], "count": [], "distance": []}
    for rows, (atom, vector) in zip(ROWS_OF_SHELL, members(around, bonds, rule), strict=True):
        place = structures.owner[atom] * ELEMENTS + structures.numbers[atom]
        counts, lengths = (
            np.bincount(place, weights, size * ELEMENTS).reshape(size, ELEMENTS)
            for weights in (None, np.linalg.norm(vector, axis=1))
        )
        element = np.argsort(-counts, axis=1, kind="stable")[:, :rows]
        count, length = (np.take_along_axis(values, element, 1) for values in (counts, lengths))
        columns["element"].append(element * (count > 0))
        columns["count"].append(count / np.maximum(bonds.copies, 1)[:, None])
        columns["distance"].append(length / np.maximum(count, 1))
    binding, anchor = binding_atoms(around, bonds), np.zeros(size, np.int64)
    np.maximum.at(anchor, structures.owner[binding], structures.numbers[binding])
    table = {f"row_{name}": np.hstack(parts) for name, parts in columns.items()}
    none = np.zeros(size + 1, np.int64)
    return Graphs({}, {}, table | {"anchor": anchor}, none, none)


LEI_DESCRIPTOR = GraphRule("lei", build, ShellRule)
