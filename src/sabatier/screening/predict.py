"""Energies of adsorbed structures: one row for each, with a number or the reason for none."""

from collections.abc import Iterable, Iterator

import numpy as np
from ase import Atoms

from sabatier.chemistry.bonds import find_bonds
from sabatier.chemistry.structures import Structures
from sabatier.graphs.packed import Arrays
from sabatier.graphs.rule import ATOMS_PER_CHUNK
from sabatier.models.bundle import Bundle


def unanswered(problem: np.ndarray) -> Arrays:
    """Result columns with no number in them yet."""
    numbers = {name: np.full(len(problem), np.nan) for name in ("energy_eV", "sigma_eV")}
    names = ("functional", "reference", "extrapolation")
    text = {name: np.full(len(problem), "", dtype=object) for name in names}
    return {**numbers, **text, "problem": problem.astype(object)}


def predict_structures(
    bundle: Bundle,
    structures: Structures,
    functional: str | None = None,
    problem: np.ndarray | None = None,
    whole_host: Arrays | None = None,
) -> Arrays:
    """Result columns for marked structures. Rows that already have a `problem` are passed over.

    Where the structures are cut from one larger host, `whole_host` holds that host's traits.
    """
    result = unanswered(np.full(len(structures), "") if problem is None else problem)
    rows = np.flatnonzero(result["problem"] == "")
    while len(rows):
        sound = structures.take(rows) if len(rows) < len(structures) else structures
        bonds = find_bonds(sound, bundle.graph_settings)
        traits = {
            "host_counts": sound.composition(~sound.adsorbate),
            "adsorbate_counts": sound.composition(sound.adsorbate),
            "copies": bonds.copies,
        }
        refused = bundle.manifest.domain.problems(traits)
        found = np.where(bonds.problem != "", bonds.problem, refused)
        result["problem"][rows] = found
        if (found != "").any():  # bond the rest again, so that no graph rule meets a faulty one
            rows = rows[found == ""]
            continue
        graphs = bundle.network.graph_rule.apply(sound, bonds, bundle.graph_settings)
        for name, value in (whole_host or {}).items():
            graphs.graphs[name] = np.repeat(value, len(graphs), axis=0)
        scores = bundle.score(graphs, bundle.source_for(graphs.graphs, functional))
        finite = np.isfinite(scores["energy_eV"] + scores["sigma_eV"])
        for name, values in scores.items():
            result[name][rows[finite]] = values[finite]
        result["problem"][rows[~finite]] = "the model gave no finite value"
        break
    return result


def in_chunks(frames: Iterable[Atoms]) -> Iterator[list[Atoms]]:
    """Consecutive frames in groups that bound the memory in use."""
    chunk: list[Atoms] = []
    atoms = 0
    for frame in frames:
        chunk.append(frame)
        atoms += len(frame) + 1
        if atoms >= ATOMS_PER_CHUNK:
            yield chunk
            chunk, atoms = [], 0
    if chunk:
        yield chunk
