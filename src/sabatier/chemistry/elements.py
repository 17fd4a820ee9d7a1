"""Element properties from pymatgen, as arrays indexed by atomic number."""

from functools import cache
from pathlib import Path

import numpy as np
from ase.data import chemical_symbols

ELEMENTS = len(chemical_symbols)
ORBITAL_SLOTS = {"s": 2, "p": 6, "d": 10, "f": 14}


@cache
def _table() -> np.ndarray:
    return np.genfromtxt(Path(__file__).with_name("elements.csv"), delimiter=",", names=True)


@cache
def element_property(name: str) -> np.ndarray:
    """A column of elements.csv, with NaN where a value is unknown."""
    values = np.full(ELEMENTS, np.nan)
    values[_table()["number"].astype(int)] = _table()[name]
    values.flags.writeable = False
    return values


def is_metal(numbers: np.ndarray) -> np.ndarray:
    return element_property("metal")[numbers] == 1


def has_open_d_band(numbers: np.ndarray) -> np.ndarray:
    """Transition metals without group 12, for which the d-band model holds."""
    group, block = element_property("group")[numbers], element_property("block")[numbers]
    return (block == 2) & (group >= 3) & (group <= 11)


@cache
def orbital_vectors() -> np.ndarray:
    """[element, 32]: one slot for each filling of each subshell outside the noble-gas core."""
    return np.hstack(
        [
            element_property(subshell)[:, None] == np.arange(1, slots + 1)
            for subshell, slots in ORBITAL_SLOTS.items()
        ]
    ).astype(np.float32)


@cache
def binned_properties() -> np.ndarray:
    """[element, 92]: CGCNN's nine properties, each one-hot over its bins."""

    def one_hot(values: np.ndarray, low: float, high: float, bins: int) -> np.ndarray:
        index = np.clip(np.floor((values - low) / (high - low) * bins), 0, bins - 1)
        return index[:, None] == np.arange(bins)

    value = element_property
    group = np.where(value("block") == 3, 0, value("group"))  # the f block is a group of its own
    return np.hstack(
        [
            one_hot(group, -0.5, 18.5, 19),
            one_hot(value("period"), 0.5, 7.5, 7),
            one_hot(value("electronegativity"), 0.5, 4.0, 10),
            one_hot(value("covalent_radius"), 0.25, 2.5, 10),
            one_hot(value("valence"), 0.5, 12.5, 12),
            one_hot(np.log(value("ionisation_energy")), 1.3, 3.3, 10),
            one_hot(value("electron_affinity"), -3.0, 3.7, 10),
            one_hot(value("block"), -0.5, 3.5, 4),
            one_hot(np.log(value("molar_volume")), 1.5, 4.3, 10),
        ]
    ).astype(np.float32)
