"""What chemistry says about a set's adsorption energies: their unit, sign and gas reference."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from sabatier.chemistry.adsorbates import formula_counts
from sabatier.data.gate.checks import MOSTLY, WRONG_UNITS, Check, Name, rows_of
from sabatier.data.ingest.references import HALF_H2, MOLECULE

# The usual range in eV, by adsorbate and reference. The top is near the energy of the unbound
# fragment, and the bottom near its binding on the early transition metals.
WINDOWS = {
    ("H", HALF_H2): (-2.0, 2.0),
    ("O", "1/2 O2"): (-6.5, 3.0),
    ("N", "1/2 N2"): (-3.5, 5.5),
    ("O", "H2O - H2"): (-4.0, 5.6),
    ("HO", "H2O - 1/2 H2"): (-3.0, 3.2),
    ("HO2", "2 H2O - 3/2 H2"): (1.5, 5.8),
}
MARGIN = 1.0  # eV beyond the window, before a row counts against its whole set
HALF_H2_BOND = 2.27  # eV, under PBE
WEAK_BINDERS = ["H2", "N2", "CO2", "N2O"]
FEWEST_ROWS = 3
CLEAR_SIGN = 0.2  # eV; a median nearer to zero says nothing about the sign


def with_windows(table: pd.DataFrame) -> pd.DataFrame:
    """`table` with `low` and `high`, the usual range of each row's adsorption energy."""
    low, high = np.full((2, len(table)), np.nan)
    keys = [table["adsorbate"], table["reference"], table["host_kind"] == "compound"]
    for (adsorbate, reference, compound), rows in table.groupby(keys).indices.items():
        if adsorbate:
            low[rows], high[rows] = _window(adsorbate, reference, compound)
    return table.assign(low=low, high=high)


def _window(adsorbate: str, reference: str, on_compound: bool) -> tuple[float, float]:
    heavy = int(formula_counts(adsorbate)[2:].sum())
    if reference == MOLECULE:
        return -(3.0 if on_compound else 5.0) - 0.5 * max(heavy - 2, 0), 3.0
    return WINDOWS.get((adsorbate, reference), (-6.0 - 2 * heavy, 6.0 + 2 * heavy))


def checks(scope: str, rows: pd.DataFrame) -> Iterator[Check]:
    if rows.empty:
        return
    yield _energy_range(scope, rows)
    if _share_possible(rows, 1.0) < MOSTLY:
        return  # the other checks would only mislead
    yield _energy_size(scope, rows)
    yield _sign(scope, rows)
    if len(hydrogen := rows[rows["adsorbate"] == "H"]):
        yield _hydrogen_reference(scope, hydrogen)


def _place(rows: pd.DataFrame, factor: float = 1.0) -> pd.Series:
    """0 and 1 are the ends of what is possible."""
    low, high = rows["low"] - MARGIN, rows["high"] + MARGIN
    return (rows["e_ads"] * factor - low) / (high - low)


def _share_possible(rows: pd.DataFrame, factor: float) -> float:
    return float(_place(rows, factor).between(0, 1).mean())


def _energy_range(scope: str, rows: pd.DataFrame) -> Check:
    place = _place(rows)
    outside = rows[~place.between(0, 1)]
    evidence = f"all {rows_of(len(rows))} have adsorption energies that are possible in eV"
    mend = ""
    if len(outside):
        row = outside.sort_values("e_ads").iloc[len(outside) // 2]
        evidence = (
            f"{len(outside):,} of {rows_of(len(rows))} have adsorption energies that are "
            f"impossible in eV, such as {row['e_ads']:.4g} for {row['id']}, "
            f"where {row['adsorbate']} usually has {row['low']:g} to {row['high']:g}"
        )
        mend = _mend_range(rows if len(outside) > len(rows) / 2 else outside)
    return Check(scope, "energy_range", evidence, mend, place, low=0, high=1, mostly=MOSTLY)


def _mend_range(rows: pd.DataFrame) -> str:
    energy = rows["e_ads"]
    per_atom = energy * rows["copies"] / rows["atoms"]
    total = "they look like total energies; name the adsorption energy, or give `hosts` and `gases`"
    if per_atom.between(-14, -1.5).mean() > 0.98:
        return total
    if (rows["adsorbate"] == "H").all() and 1.5 < abs(energy.median()) < 4:
        return _mend_hydrogen(energy.median())
    if _share_possible(rows, -1) > MOSTLY:
        return "the sign may be flipped; negative must bind, so write `adsorption_energy: -KEY`"
    # Of the units that fit, the likeliest leaves the labels a typical size for their window.
    typical = (rows["low"] + rows["high"]).abs().median() / 2 + 0.4
    size = max(energy.abs().median(), 1e-9)
    fitting = sorted(
        (unit for unit, factor in WRONG_UNITS.items() if _share_possible(rows, 1 / factor) > 0.95),
        key=lambda unit: abs(np.log(size / WRONG_UNITS[unit] / typical)),
    )
    if not fitting:
        return total
    others = "".join(f" or {unit}" for unit in fitting[1:])
    return f"the unit looks like {fitting[0]}{others}; declare it in a card: `units: {fitting[0]}`"


def _must_bind(rows: pd.DataFrame) -> pd.DataFrame:
    """Adsorptions that are exothermic under any functional: strong binders on groups 3 to 10."""
    adsorbate = rows["adsorbate"]
    molecule = (rows["reference"] == MOLECULE) & ~adsorbate.isin(WEAK_BINDERS) & rows["chemisorbed"]
    strong = (
        (molecule & (adsorbate.isin(["CO", "NO"]) | (rows["site_size"] >= 2)))
        | ((adsorbate == "H") & (rows["site_size"] >= 2))
        | ((adsorbate == "O") & (rows["reference"] == "1/2 O2"))
    )
    reactive = (rows["host_kind"] == "transition metal") & (rows["site_reactivity"] == 1)
    return rows[strong & reactive & (rows["label_kind"] == "energy")]


def _energy_size(scope: str, rows: pd.DataFrame) -> Check:
    """Labels in Ry or Hartree are too small for chemical bonds."""
    mend = (
        "the unit looks like Ry or Hartree; declare it in a card: `units: Ry` or `units: Hartree`"
    )
    bound = rows[rows["chemisorbed"] | (rows["adsorbate"] == "H")]
    strong = _must_bind(rows).query("adsorbate != 'H'")
    # One site can be thermoneutral by chance; many kinds of site cannot.
    varied = len(bound) >= 10 and bound["site"].nunique() >= 3
    if len(strong) >= FEWEST_ROWS:
        sizes, smallest, what = strong["e_ads"].abs(), 0.15, "strong binders on reactive metals"
    elif varied or len(_must_bind(rows)) >= FEWEST_ROWS:
        sizes = bound["e_ads"].abs().nlargest(max(len(bound) // 5, 1))
        smallest, what = 0.08, "the largest fifth of the chemisorption energies"
    else:
        sizes, smallest, what = rows["e_ads"].abs(), 0.0, "the labels"
    evidence = f"{what} have a median size of {sizes.median():.3g} eV"
    if sizes.median() < smallest:
        evidence += ", too small for a chemical bond"
    elif _share_possible(rows, 1 / WRONG_UNITS["Ry"]) >= 0.95:
        return Check(scope, "energy_size", f"{evidence}, which fits Ry as well as eV")
    return Check(scope, "energy_size", evidence, mend, sizes, "median", low=smallest)


def _sign(scope: str, rows: pd.DataFrame) -> Check:
    mend = "the sign is flipped; negative must bind, so write `adsorption_energy: -KEY` in a card"
    binding = _must_bind(rows)["e_ads"]
    if len(binding) >= FEWEST_ROWS and abs(binding.median()) > CLEAR_SIGN:
        evidence = (
            f"{rows_of(len(binding))} that must be exothermic, on metals of groups 3 to 10, "
            f"have a median of {binding.median():+.2f} eV"
        )
        return Check(scope, "sign", evidence, mend, binding, "median", high=0)

    # The oxygen species are left out, since copper and silver hold them as well as platinum does.
    usable = rows[
        (rows["host_kind"] == "transition metal")
        & ~rows["adsorbate"].isin(["O", "HO", "HO2", "O2"])
        & (rows["functional"] != "EMT")
    ]
    reactive = usable[usable["site_reactivity"] == 1].groupby("adsorbate")["e_ads"].median()
    noble = usable[usable["site_reactivity"] == 0]
    weaker = (noble["e_ads"] - reactive.reindex(noble["adsorbate"]).to_numpy()).dropna()
    if len(weaker) >= FEWEST_ROWS and abs(weaker.median()) > CLEAR_SIGN:
        evidence = (
            "Cu, Ag and Au, which bind more weakly than groups 3 to 10, lie "
            f"{weaker.median():+.2f} eV from them over {rows_of(len(weaker))}"
        )
        return Check(scope, "sign", evidence, mend, weaker, "median", low=0)
    if _share_possible(rows, -1) < MOSTLY:
        evidence = "with the other sign, the labels would be impossible"
        return Check(scope, "sign", evidence, mend, _place(rows), "median", low=0, high=1)
    return Check(scope, "sign", "too few rows have a sign that chemistry fixes")


def _hydrogen_reference(scope: str, rows: pd.DataFrame) -> Check:
    name: Name = "hydrogen_reference"
    if len(other := rows[~rows["reference"].isin([HALF_H2, ""])]):
        evidence = f"H is declared against {other['reference'].iloc[0]}, and not {HALF_H2}"
        return Check(scope, name, evidence, _mend_hydrogen(-1), np.ones(1), high=0)
    metals = rows[rows["host_kind"] != "compound"]
    # No metal holds H by more than about 1.2 eV. A reducible oxide can hold it by 2.
    energy, lowest = (metals["e_ads"], -1.4) if len(metals) else (rows["e_ads"], -2.3)
    evidence = f"H has a median of {energy.median():+.2f} eV over {rows_of(len(energy))}"
    if not len(metals) and lowest <= energy.median() < 2 - HALF_H2_BOND:
        return Check(scope, name, f"{evidence} on compounds, which fits either reference")
    mend = _mend_hydrogen(energy.median())
    return Check(scope, name, evidence, mend, energy, "median", low=lowest, high=HALF_H2_BOND)


def _mend_hydrogen(median: float) -> str:
    key = "KEY" if median < 0 else "-KEY"
    return (
        f"H looks referenced to the H atom instead of {HALF_H2}; add half your H2 bond energy "
        f"in a card: `adsorption_energy: {key} + {HALF_H2_BOND}` for PBE"
    )
