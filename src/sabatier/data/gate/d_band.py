"""Whether d-band centres count from the Fermi level."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from sabatier.data.gate.checks import Check, by_symbol
from sabatier.data.records import Records
from sabatier.ragged import gather

# eV from the Fermi level: the medians of Otsuka et al.'s bulk alloys. Alloying moves a late
# metal's band by a few tenths, and a Fermi energy is several eV.
USUAL_CENTRE = by_symbol(
    Co=-1.3, Ni=-1.2, Cu=-2.0, Rh=-1.5, Pd=-1.5, Ag=-3.5, Ir=-2.0, Pt=-2.1, Au=-3.1
)  # fmt: skip
USUAL_SHIFT = (-2.0, 1.0)  # early metals push a late partner's band far down
POSSIBLE = (-12.0, 6.0)  # for any element in any host


def checks(scope: str, rows: pd.DataFrame, records: Records) -> Iterator[Check]:
    def centres(chosen: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        atoms, _ = gather(records.structures.offsets, chosen.index.to_numpy())
        return records.d_band[atoms], records.structures.numbers[atoms]

    rows = rows[rows["has_d_band"]]
    if rows.empty:
        return
    mend = "give d-band centres in eV, and subtract each run's Fermi energy from them"
    own, numbers = centres(rows[rows["host_kind"] == "transition metal"])
    shift = own - USUAL_CENTRE[numbers]
    if np.isfinite(shift).any():
        evidence = (
            f"the d-band centres of {np.isfinite(shift).sum():,} late-metal atoms lie "
            f"{np.nanmedian(shift):+.2f} eV from their usual place below the Fermi level"
        )
        yield Check(scope, "fermi_level", evidence, mend, shift, "median", *USUAL_SHIFT)
        return
    own, _ = centres(rows)
    evidence = f"the median d-band centre is {np.nanmedian(own):+.2f} eV"
    if POSSIBLE[0] < np.nanmedian(own) < POSSIBLE[1]:
        yield Check(scope, "fermi_level", f"{evidence}, and only alloys of late metals can tell")
    else:
        yield Check(scope, "fermi_level", evidence, mend, own, "median", *POSSIBLE)


def misplaced(table: pd.DataFrame, records: Records) -> np.ndarray:
    """The rows of `table` whose own d-band centres are far from any usual place."""
    structures = records.structures
    known = np.flatnonzero(~np.isnan(records.d_band))
    centre, owner = records.d_band[known], structures.owner[known]
    shift = pd.Series(centre - USUAL_CENTRE[structures.numbers[known]]).groupby(owner).median()
    shift = shift.reindex(table.index).where(table["host_kind"] == "transition metal")
    impossible = table.index.isin(owner[np.abs(centre) > 30])
    return impossible | ((shift < 2 * USUAL_SHIFT[0]) | (shift > 2.5 * USUAL_SHIFT[1])).to_numpy()
