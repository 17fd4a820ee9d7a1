"""Write the package's element table from pymatgen, which prediction then need not import."""

import warnings
from pathlib import Path

import pandas as pd
from ase.data import covalent_radii
from pymatgen.core import Element

TABLE = Path(__file__).parents[1] / "src/sabatier/chemistry/elements.csv"
LAST_ELEMENT = 96  # the last with a measured covalent radius


def describe(element: Element) -> dict[str, float]:
    outer = dict.fromkeys("spdf", 0)
    for subshell in element.electronic_structure.split("."):
        if not subshell.startswith("["):
            outer[subshell[1]] += int(subshell[2:])
    # A filled f shell, and the filled d shell of a p-block element, are core-like.
    valence = outer["s"] + outer["p"] + outer["f"] % 14 + (element.block != "p") * outer["d"]
    return {
        "number": element.Z,
        "group": element.group,
        "period": element.row,
        "block": "spdf".index(element.block),
        "metal": int(element.is_metal),
        "electronegativity": element.X,
        "covalent_radius": covalent_radii[element.Z],
        "calculated_radius": element.atomic_radius_calculated,
        "valence": valence,
        "ionisation_energy": element.ionization_energy,
        "electron_affinity": element.electron_affinity,
        "molar_volume": element.molar_volume,
        "melting_point": element.melting_point,
        "boiling_point": element.boiling_point,
        **outer,
    }


def element_table() -> pd.DataFrame:
    with warnings.catch_warnings(action="ignore"):  # pymatgen warns of each missing value
        rows = [describe(Element.from_Z(number)) for number in range(1, LAST_ELEMENT + 1)]
    return pd.DataFrame(rows).astype(float)


if __name__ == "__main__":
    element_table().to_csv(TABLE, index=False, float_format="%.6g", na_rep="nan")
