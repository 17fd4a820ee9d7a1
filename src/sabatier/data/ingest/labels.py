"""Adsorption energies in eV per adsorbate, each with its gas reference."""

import numpy as np
import pandas as pd

from sabatier.chemistry.adsorbates import formula_counts
from sabatier.data.cards import EV_PER_UNIT, Reading
from sabatier.data.ingest.joining import method_clash
from sabatier.data.ingest.keys import as_text, column, evaluate
from sabatier.data.ingest.references import Terms, hill, reference_name, reference_terms
from sabatier.data.tables import matching_columns


def note_problems(
    table: pd.DataFrame, rows: np.ndarray | pd.Series, kind: str, text: str | np.ndarray
) -> None:
    """Record a problem for the masked rows that have none yet."""
    if (fresh := np.asarray(rows) & (table["problem"] == "").to_numpy()).any():
        table.loc[fresh, "problem"] = text if isinstance(text, str) else text[fresh]
        table.loc[fresh, "problem_kind"] = kind


def adsorption_labels(
    table: pd.DataFrame,
    values: pd.DataFrame,
    unclear: np.ndarray,
    reading: Reading,
    gases: pd.DataFrame,
) -> None:
    """Fill in `e_ads` and `reference`. `unclear` says why a row's adsorbate was not found."""
    copies = table["copies"].to_numpy()
    adsorbed = copies > 0
    expression, per = reading.adsorption_energy, reading.per
    if reading.hosts:
        # Among a set's own files, a structure with no adsorbate is simply a clean host.
        lacking = values["_host_problem"].to_numpy(object)
        expected = adsorbed | bool(reading.hosts.files)
        note_problems(table, expected & (lacking != ""), "host", lacking)
        clash = values["_host_method"].to_numpy(object)
        note_problems(table, clash != "", "method", clash)

    gas_energy = np.full(len(table), np.nan)
    stated = as_text(values["reference"]) if _states_reference(values, reading) else ""
    pairs = pd.DataFrame({"adsorbate": table["adsorbate"], "stated": stated})
    names = np.full(len(table), "", dtype=object)
    for (adsorbate, words), rows in pairs.groupby(["adsorbate", "stated"]).indices.items():
        if adsorbate:
            asked = _asked(reading, adsorbate) or [words]
            terms = reference_terms(adsorbate, asked, list(gases.index))
            names[rows] = reference_name(terms)
            if expression is None:
                gas_energy[rows] = _gas_energy(table, values, rows, adsorbate, terms, gases)
    table["reference"] = names

    if expression is None:
        total = table["e_total"].to_numpy() * table["atoms"].to_numpy()
        subtracted = values["host_energy"].to_numpy() + copies * gas_energy
        label, per = total - subtracted * EV_PER_UNIT[reading.units], "total"
    else:
        label = evaluate(expression, values) * EV_PER_UNIT[reading.units]
    has_label = ~np.isnan(label)
    unmarked = np.where(unclear == "", "no atom is marked as adsorbate", unclear)
    note_problems(table, has_label & ~adsorbed, "adsorbate", unmarked)
    missing = f"its label ({expression or 'from total energies'}) is missing or not a finite number"
    unusable = adsorbed & ~np.isfinite(label)
    if expression and unusable.any() and matching_columns(values, expression):
        typed = as_text(column(values, expression)).to_numpy(object)
        text = f"its label ({expression}) is '" + typed + "', not a finite number"
        note_problems(table, unusable & (typed != ""), "label", text)
    note_problems(table, unusable, "label", missing)
    _note_fused(table)
    if per is None:
        several = "it holds several adsorbates; say in a card `per: adsorbate` or `per: total`"
        note_problems(table, copies > 1, "coverage", several)
    table["e_ads"] = label / np.maximum(copies, 1) if per == "total" else label


def _note_fused(table: pd.DataFrame) -> None:
    """Among many copies of the usual adsorbate, two that touch spoil the count of them all."""
    for usual in table["adsorbate"][table["adsorbate"] != ""].mode()[:1]:
        one = formula_counts(usual)
        for name in table["adsorbate"][table["pieces"] > table["copies"]].unique():
            counts = formula_counts(name)
            if name != usual and (counts * one.sum() == one * counts.sum()).all():
                rows = (table["adsorbate"] == name) & (table["pieces"] > table["copies"])
                note_problems(table, rows, "adsorbate", f"some of its {usual} are bonded together")


def _states_reference(values: pd.DataFrame, reading: Reading) -> bool:
    """A key `reference` may as well hold a citation, so it must look like a reaction."""
    if reading.reference or "reference" not in values:
        return False
    reaction = r"(gas-phase )?molecule|([-+ \d/.½*]|(?:[HCNOSF]|Cl)[\d₂₃₄]?|\(g\))*"
    return bool(as_text(values["reference"]).drop_duplicates().str.fullmatch(reaction).all())


def _asked(reading: Reading, adsorbate: str) -> list[str]:
    if isinstance(reading.reference, list):
        return reading.reference
    return {hill(formula): words for formula, words in reading.reference.items()}.get(adsorbate, [])


def _gas_energy(
    table: pd.DataFrame,
    values: pd.DataFrame,
    rows: np.ndarray,
    adsorbate: str,
    terms: Terms | None,
    gases: pd.DataFrame,
) -> float:
    chosen = np.isin(np.arange(len(table)), rows)
    if terms is None:
        known = ", ".join(gases.index) or "none"
        fault = f"the gas reference of {adsorbate} is open (gases: {known}); give a `reference`"
        note_problems(table, chosen, "gas", fault)
        return np.nan
    runs = gases.reindex(list(terms))
    for gas in terms:
        if gas not in gases.index:
            note_problems(table, chosen, "gas", f"there is no energy of the gas {gas}")
        elif np.isnan(runs.loc[gas, "energy"]):
            note_problems(table, chosen, "gas", f"the runs of the gas {gas} give no one energy")
        clash = method_clash(values, runs.loc[[gas] * len(table)].reset_index(), f"gas {gas}")
        note_problems(table, chosen & (clash != ""), "method", clash)
    return float(runs["energy"].to_numpy() @ np.array(list(terms.values()), dtype=float))
