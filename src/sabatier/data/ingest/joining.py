"""Adsorption energies from total energies: the clean host and the gases that are subtracted."""

from dataclasses import replace

import numpy as np
import pandas as pd

from sabatier.chemistry.adsorbates import IS_NON_METAL, formula_counts
from sabatier.chemistry.exposure import SMALLEST_VACUUM, vacuum_gaps
from sabatier.chemistry.structures import Structures, formulas
from sabatier.data.cards import Reading
from sabatier.data.ingest.hosts import pair_hosts
from sabatier.data.ingest.keys import evaluate, fill
from sabatier.data.ingest.loading import Loaded
from sabatier.data.ingest.references import hill

SAME_GAS_WITHIN = 0.05  # eV; runs of one formula that differ by more may be isomers


def is_gas(structures: Structures) -> np.ndarray:
    isolated = (vacuum_gaps(structures) > SMALLEST_VACUUM).all(axis=1)
    return isolated & (structures.count(~IS_NON_METAL[structures.numbers]) == 0)


def total_energies(loaded: Loaded, reading: Reading) -> np.ndarray:
    """Per cell, in the card's units."""
    energy = evaluate(reading.total_energy or "energy", loaded.values)
    return energy * loaded.structures.sizes if reading.total_energy_per == "atom" else energy


def join_hosts(loaded: Loaded, hosts: Loaded, reading: Reading) -> Loaded:
    """Add `host_energy` and `_host_problem`, and mark each adsorbate by its difference."""
    assert reading.hosts is not None
    template = " ".join(f"{{{key}}}" for key in reading.hosts.match)
    keys = (list(fill(template, loaded.values)), list(fill(template, hosts.values)))
    formula = reading.adsorbate.formula
    marked = loaded.values["_marked"].to_numpy(bool)
    pairing = pair_hosts(
        loaded.structures,
        marked,
        hosts.structures,
        keys if template else None,
        formula_counts(formula) if formula else None,
    )
    paired = pairing.host >= 0
    energy = np.where(paired, total_energies(hosts, reading)[pairing.host], np.nan)
    partners = hosts.values.reindex(pairing.host).reset_index(drop=True)
    values = loaded.values.assign(
        host_energy=energy,
        _host=partners["file"] + ":" + partners["frame"].astype("Int64").astype(str),
        _host_problem=pairing.problem,
        _host_method=method_clash(loaded.values, partners, "clean host"),
        _marked=marked | paired,
    )
    return Loaded(values, replace(loaded.structures, adsorbate=pairing.adsorbate), loaded.d_band)


def gas_table(gases: Loaded | None, reading: Reading) -> pd.DataFrame:
    """Each gas by its Hill formula. `energy` is NaN where its runs disagree."""
    if isinstance(reading.gases, dict):
        energies = {hill(formula): energy for formula, energy in reading.gases.items()}
        return pd.DataFrame({"energy": pd.Series(energies, dtype=float)})
    if gases is None or not len(gases.structures):
        return pd.DataFrame({"energy": pd.Series(dtype=float)})
    structures = gases.structures
    table = gases.values.assign(
        energy=total_energies(gases, reading),
        _formula=formulas(structures.composition(np.arange(len(structures.numbers)))),
    )
    highest = table.groupby("_formula")["energy"].max()
    lowest = table.sort_values("energy").drop_duplicates("_formula").set_index("_formula")
    return lowest.assign(energy=lowest["energy"].mask(highest - lowest["energy"] > SAME_GAS_WITHIN))


def method_clash(values: pd.DataFrame, partners: pd.DataFrame, partner: str) -> np.ndarray:
    """Why the energy of each row's partner run cannot be subtracted from its own, or ''."""
    clash = np.full(len(values), "", dtype=object)
    compared = {"_cutoff": "cutoff", "_functional": "functional"}
    if partner == "clean host":  # a gas holds none of the metals that +U acts on
        compared["_hubbard_u"] = "+U"
    for key, name in compared.items():
        if key in values and key in partners:
            own, other = values[key], partners[key]
            for row in np.flatnonzero(own.notna() & other.notna() & (own != other)):
                clash[row] = f"its {name} is {own[row]}, but that of its {partner} is {other[row]}"
    if "_converged" in partners:
        clash[partners["_converged"].isin([False])] = f"the run of its {partner} did not converge"
    return clash
