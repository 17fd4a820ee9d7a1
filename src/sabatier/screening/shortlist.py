"""The rows of a screening that are most worth a DFT run."""

import numpy as np
from ase import Atoms

from sabatier.chemistry.placement import Neighbourhoods, are_alike, signatures
from sabatier.screening.dft import boxed
from sabatier.screening.screen import Screening
from sabatier.screening.window import Window

ROWS_PER_STEP = 256
SAME_ENERGY = 1e-4  # eV


def best_rows(screening: Screening, count: int, window: Window | None) -> list[int]:
    """The nearest to the middle of the window, or without one the most strongly bound.

    Of placements that the host's symmetry makes equal, only the first is listed.
    """
    energy = screening.energy
    order = np.argsort(
        (np.abs(energy - window.middle) if window else energy).round(5), kind="stable"
    )
    order = order[np.isfinite(energy[order])]
    near = Neighbourhoods(screening.sites.host, screening.molecule)
    chosen: dict[int, np.ndarray] = {}
    for start in range(0, len(order), ROWS_PER_STEP):
        rows = order[start : start + ROWS_PER_STEP]
        positions = screening.placed.positions[rows, None]
        marks = signatures(screening.molecule, positions, *near.around(positions[:, 0, 0]))[:, 0]
        for row, mark in zip(rows.tolist(), marks, strict=True):
            if len(chosen) >= count:
                return list(chosen)
            if not any(
                abs(energy[row] - energy[other]) < SAME_ENERGY and are_alike(mark, known)
                for other, known in chosen.items()
            ):
                chosen[row] = mark
    return list(chosen)


def for_dft(screening: Screening, rows: list[int]) -> tuple[Atoms, list[Atoms]]:
    """The clean host, and the structure of each row with its prediction, all in one cell."""
    host, *placed = boxed([screening.host, *map(screening.structure, rows)])
    for atoms, (_, row) in zip(placed, screening.table.iloc[rows].iterrows(), strict=True):
        atoms.info = {
            "site": int(row["site"]),
            "kind": row["kind"],
            "predicted_eV": round(row["energy_eV"], 6),
            "sigma_eV": round(row["sigma_eV"], 6),
        }
    return host, placed
