"""Whether a set's total energies are what they claim to be: eV, per atom, and total."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from sabatier.chemistry.elements import ELEMENTS
from sabatier.chemistry.structures import Structures
from sabatier.data.gate.checks import MOSTLY, WRONG_UNITS, Check, Name, by_symbol, rows_of

# eV per atom of the bulk metals under PBE, in codes that count from the free atoms (VASP, GPAW).
BULK_ENERGY = by_symbol(
    Sc=-6.3, Ti=-7.8, V=-9.0, Cr=-9.5, Mn=-9.1, Fe=-8.3, Co=-7.0, Ni=-5.5, Cu=-3.8,
    Y=-6.4, Zr=-8.5, Nb=-10.1, Mo=-10.9, Tc=-10.3, Ru=-9.2, Rh=-7.3, Pd=-5.2, Ag=-2.7,
    La=-4.9, Hf=-9.9, Ta=-11.8, W=-13.0, Re=-12.4, Os=-11.2, Ir=-8.8, Pt=-6.1, Au=-3.2,
)  # fmt: skip
USUAL_RATIO = (0.4, 1.4)  # to those energies; the smallest clusters come near the lower end
OWN_ZERO = re.compile("vdw|beef|opt|scan|vv10", re.IGNORECASE)  # these shift each element's energy
SAMPLE = 5_000  # rows that a fit needs at most
PER_CELL = "they are per cell; write `total_energy_per: cell` in the card"
PER_ATOM = "they are per atom; write `total_energy_per: atom` in a card"


def checks(scope: str, rows: pd.DataFrame, structures: Structures) -> Iterator[Check]:
    if rows.empty:
        return
    both = rows[rows["e_ads"].notna()]
    copied = repeats_adsorption_energy(both)
    if len(both):
        evidence = f"the total energy repeats the adsorption energy in {rows_of(copied.sum())}"
        mend = "name the true total energy in a card, or write `total_energy: null`"
        yield Check(
            scope, "total_energy_field", evidence, mend, copied * 1.0, high=0, mostly=MOSTLY
        )
    if len(both) and copied.mean() > 1 - MOSTLY:
        return
    sample = rows.iloc[:: len(rows) // SAMPLE + 1]
    shares = element_shares(structures, sample.index.to_numpy())
    yield _scale(scope, sample, shares)
    yield _per_atom(scope, sample, shares)


def repeats_adsorption_energy(rows: pd.DataFrame) -> np.ndarray:
    labels = rows["e_ads"].to_numpy() * np.stack([np.ones(len(rows)), rows["copies"]])
    totals = rows["e_total"].to_numpy() * np.stack([np.ones(len(rows)), rows["atoms"]])
    return np.isclose(labels[:, None], totals, rtol=1e-3, atol=1e-5).any(axis=(0, 1))


def element_shares(structures: Structures, rows: np.ndarray) -> csr_array:
    """[rows, atomic number]: the share of each structure's atoms."""
    chosen = structures.take(rows)
    entries = (1 / chosen.sizes[chosen.owner], (chosen.owner, chosen.numbers))
    return csr_array(entries, shape=(len(rows), ELEMENTS))


def residuals(shares: csr_array, energy: np.ndarray) -> np.ndarray:
    """What one energy for each element leaves unexplained, by a fit that outliers do not move."""
    design = shares[:, np.unique(shares.indices)].toarray()
    left = energy - np.median(energy)
    for _ in range(8):
        weight = 1 / np.maximum(np.abs(left), 1e-9 + np.median(np.abs(left)))
        weighted = design.T * weight
        left = energy - design @ np.linalg.lstsq(weighted @ design, weighted @ energy)[0]
    return left


def _scale(scope: str, rows: pd.DataFrame, shares: csr_array) -> Check:
    """Compare with the metals' own energies, and look for a factor that explains a gap."""
    metal = ((rows["host_kind"] == "transition metal") & (rows["functional"] != "EMT")).to_numpy()
    # An adsorbate's atoms bring about -5 eV each.
    expected = (shares @ np.nan_to_num(BULK_ENERGY, nan=-5.0))[metal]
    rows = rows[metal]
    if rows.empty:
        return Check(scope, "total_energy_scale", "it needs DFT energies of transition metals")
    ratio = rows["e_total"].to_numpy() / expected
    usual = (ratio > USUAL_RATIO[0]) & (ratio < USUAL_RATIO[1])
    evidence = f"total energies are {np.median(ratio):.3g} times those of the bulk metals"
    mend = ""
    if usual.mean() < MOSTLY:
        mend = _explain(rows[~usual], ratio[~usual], expected[~usual])
        evidence = (
            f"{rows_of((~usual).sum())} have a median total energy of "
            f"{rows['e_total'][~usual].median():.4g} eV per atom, "
            f"where the bulk metals have {np.median(expected[~usual]):.1f}"
        )
        if not mend:
            return Check(scope, "total_energy_scale", f"{evidence}; the code may have its own zero")
    low, high = USUAL_RATIO
    return Check(scope, "total_energy_scale", evidence, mend, ratio, "each", low, high, MOSTLY)


def _explain(rows: pd.DataFrame, ratio: np.ndarray, expected: np.ndarray) -> str:
    atoms = rows["atoms"].to_numpy()
    # Another code's energies can fit a factor by chance, but not across different metals.
    varied = expected.std() > 0.1 * abs(expected.mean())
    shifted = bool(OWN_ZERO.search(rows["functional"].iloc[0]))
    claims_per_atom = (rows["total_energy_per"] == "atom").all()
    guesses = [
        (PER_ATOM, 1 / atoms, not shifted),
        (PER_CELL, atoms, claims_per_atom),
        ("the sign is flipped; write `total_energy: -KEY` in a card", -1.0, not shifted),
        *(
            (
                f"the unit looks like {unit}; declare it in a card",
                factor,
                factor < 1 and not shifted,
            )
            for unit, factor in WRONG_UNITS.items()
        ),
    ]
    misfit = {
        mend: abs(np.log(np.median(mended) / 0.92))
        for mend, factor, safe in guesses
        if (varied or safe) and np.mean(((mended := ratio / factor) > 0.6) & (mended < 1.2)) > 0.9
    }
    if misfit:
        return ". Or ".join(sorted(misfit, key=misfit.__getitem__))
    is_dft = not shifted and rows["functional"].iloc[0] != "unspecified"
    if is_dft and np.median(np.abs(ratio * atoms)) < 0.5 and np.median(atoms) > 8:
        return "they look like adsorption energies; write `total_energy: null` in a card"
    return ""


def _per_atom(scope: str, rows: pd.DataFrame, shares: csr_array) -> Check:
    """In any code, an energy per atom hardly depends on the number of atoms."""
    energy, atoms = rows["e_total"].to_numpy(), rows["atoms"].to_numpy(float)
    name: Name = "total_energy_per_atom"
    if np.mean(energy < 0) < 0.95 or (rows["functional"] == "EMT").any():
        return Check(scope, name, "energies that count from the bulk depend on the size")

    def misfit(values: np.ndarray) -> float:
        return float(np.median(np.abs(residuals(shares, values) / values.clip(max=-1e-12))))

    as_given = misfit(energy)
    others = {PER_CELL: misfit(energy / atoms), PER_ATOM: misfit(energy * atoms)}
    mend = min(others, key=others.__getitem__)
    if max(as_given, others[mend]) < 0.01 or 1 / 3 < (as_given + 1e-9) / (others[mend] + 1e-9) < 3:
        return Check(scope, name, "the sizes vary too little to tell per atom from per cell")
    evidence = (
        f"one energy for each element fits the total energies to {as_given:.2%} as declared, "
        f"and to {others[mend]:.2%} with per atom and per cell exchanged"
    )
    return Check(scope, name, evidence, mend, np.array([as_given]), high=others[mend])
