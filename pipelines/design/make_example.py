"""Write synthetic_example.csv: made-up formulas plus noise, shaped like a table of DFT results."""

from pathlib import Path

import numpy as np
import pandas as pd
from ase.data import atomic_numbers

from sabatier.chemistry.elements import element_property
from sabatier.data.tables import write_csv

METALS = ["Ti", "V", "Cr", "Mn", "Fe", "Co", "Ni", "Cu", "Zn", "Mo", "Ru", "Rh", "Pd", "Ag", "Pt"]
PARTNERS = ["B", "C", "N", "O", "F", "Si", "P", "S", "Cl", "As", "Se", "Te"]
SUPPORTS = {"support A": 0.0, "support B": 0.3}


def example(rows: int = 80, seed: int = 0) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    grid = pd.MultiIndex.from_product([METALS, PARTNERS, SUPPORTS], names=["M", "X", "support"])
    table = grid.to_frame(index=False).iloc[np.sort(random.permutation(len(grid))[:rows])]
    metal, partner = (table[site].map(atomic_numbers).to_numpy() for site in "MX")
    group, pull = element_property("group")[metal], element_property("electronegativity")
    shift, noise = table["support"].map(SUPPORTS), random.normal(0, 0.1, (3, rows))
    return table.assign(
        E_form=0.6 - 0.9 * (pull[partner] - pull[metal]) + shift + noise[0],
        G_ads=0.3 * (group - 9) + 0.4 * (pull[partner] - 3) - shift + noise[1],
        G_step=0.4 + 0.04 * (group - 9) ** 2 - 0.2 * (pull[partner] - 2.5) + noise[2],
        origin="synthetic",
    ).round(3)


if __name__ == "__main__":
    write_csv(example(), Path(__file__).with_name("synthetic_example.csv"))
