"""Substituents: how a cell names one, and the numbers that describe it."""

from functools import cache

import numpy as np
from ase.data import atomic_names, chemical_symbols

from sabatier.chemistry.elements import element_property
from sabatier.data.cells import name_key

PAPER_FEATURES = {
    "r": "atomic radius",
    "Ndp": "d and p electrons",
    "Nd": "d electrons",
    "chi": "electronegativity",
    "EA": "electron affinity",
    "IE": "ionisation energy",
}
PAPER_UNITS = ["Å", "electrons", "electrons", "Pauling", "eV", "eV"]

# Spellings that a chemist could as well mean as a molecule, or as "not available".
_MOLECULES = {"CO", "CS", "HF", "HO", "PO"}
_NO_VALUE = {"NA", "na"}
_NUMBERS = {
    name.casefold(): number
    for names in (chemical_symbols, atomic_names)
    for number, name in enumerate(names)
    if number
}


@cache
def paper_features() -> np.ndarray:
    """[element, 6], in the order of `PAPER_FEATURES`."""
    value = element_property
    calculated = value("calculated_radius")  # tells Co, Ni, Cu and Zn apart, but lacks La and Ce
    return np.column_stack(
        [
            np.where(np.isnan(calculated), value("covalent_radius"), calculated),
            value("d") + value("p"),
            value("d"),
            value("electronegativity"),
            value("electron_affinity"),
            value("ionisation_energy"),
        ]
    )


@cache
def kernel_features() -> np.ndarray:
    """[element, 8]. The boiling point and the unpaired d electrons stand for bond strength."""
    value = element_property
    names = ["group", "period", "electronegativity", "covalent_radius", "ionisation_energy"]
    names += ["electron_affinity", "boiling_point"]
    return np.column_stack([*map(value, names), np.minimum(value("d"), 10 - value("d"))])


def parse_elements(cells: list[str]) -> tuple[np.ndarray, dict[int, str]]:
    """Atomic numbers, with 0 and a reason by position for each cell that names no element."""
    known = np.isfinite(np.hstack([paper_features(), kernel_features()])).all(axis=1)
    in_capitals = all(cell.isupper() for cell in cells if cell) and any(
        len(cell) == 2 and cell not in _MOLECULES | _NO_VALUE for cell in cells
    )
    numbers, problems = np.zeros(len(cells), dtype=int), {}
    for at, cell in enumerate(cells):
        number = _NUMBERS.get(name_key(cell).rstrip("."), 0)
        if not number:
            problems[at] = f"is {cell!r}, not an element" if cell else "is empty"
        elif cell in _NO_VALUE or (cell in _MOLECULES and not in_capitals):
            problems[at] = f"is {cell!r}, which is ambiguous; write {cell.title()} for the element"
        elif not known[number]:
            problems[at] = f"is {chemical_symbols[number]}, whose properties are not all tabulated"
        else:
            numbers[at] = number
    return numbers, problems
