"""What a check is: measured values, the bounds that they should keep, and what to tell the user."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd
from ase.data import chemical_symbols

from sabatier.data.cards import EV_PER_UNIT

Name = Literal[
    "functional",
    "cutoff",
    "hubbard_u",
    "label_kind",
    "gas_reference",
    "energy_range",
    "energy_size",
    "sign",
    "hydrogen_reference",
    "total_energy_field",
    "total_energy_scale",
    "total_energy_per_atom",
    "fermi_level",
    "overlap",
    "functional_offset",
    "bad_rows",
]

ACROSS = "across sources"
MOSTLY = 0.75  # of a set's rows; where more are wrong, the fault is the set's and not the rows'

# What a label is multiplied by when it is in another unit but claims to be in eV.
WRONG_UNITS = {unit: 1 / factor for unit, factor in EV_PER_UNIT.items() if unit != "eV"}


@dataclass(frozen=True)
class Check:
    """With no `values` nothing can be decided, and `evidence` says why."""

    scope: str
    name: Name
    evidence: str
    mend: str = ""
    values: np.ndarray | pd.Series = field(default_factory=lambda: np.empty(0))
    statistic: Literal["each", "median", "distinct"] = "each"  # what must lie within the bounds
    low: float | None = None
    high: float | None = None
    mostly: float = 1.0  # for 'each': the share that must


def one_value(scope: str, name: Name, values: pd.Series, what: str, mend: str) -> Check:
    """Expect all the known `values` to be the same."""
    known = values[values.notna() & (values != "")]
    if known.empty:
        return Check(scope, name, f"no row records its {what}")
    counts = known.value_counts()
    listed = ", ".join(f"{value} ({rows_of(count)})" for value, count in counts.head(6).items())
    return Check(scope, name, f"{what}: {listed}", mend, known, "distinct", high=1)


def by_symbol(**values: float) -> np.ndarray:
    """An array by atomic number, with NaN for the other elements."""
    return np.array([values.get(symbol, np.nan) for symbol in chemical_symbols])


def scope_of(source: object, name: object) -> str:
    return str(source) if source == name else f"{source} / {name}"


def rows_of(count: int) -> str:
    return f"{count:,} row{'' if count == 1 else 's'}"
