"""Labels in the standardised form that the networks learn."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sabatier.data.records import Records
from sabatier.errors import SabatierError
from sabatier.models.sources import Source

SOURCE_KEY = ["source", "functional", "label_kind"]


@dataclass(frozen=True)
class Targets:
    """One value for each record, or each atom of one. NaN masks a missing label."""

    source: np.ndarray
    energy: np.ndarray
    total_energy: np.ndarray
    d_band: np.ndarray


def find_sources(table: pd.DataFrame) -> list[Source]:
    """The sources of these adsorption rows, in order of appearance."""
    functionals = set(table["functional"])
    if "EMT" in functionals and len(functionals) > 1:
        raise SabatierError("EMT energies are never trained together with DFT energies")
    sources = []
    for (name, functional, kind), rows in table.groupby(SOURCE_KEY, sort=False):
        references = dict(sorted(zip(rows["adsorbate"], rows["reference"], strict=True)))
        sources.append(
            Source(
                name=name,
                functional=functional,
                label_kind=kind,
                references=references,
                labels=len(rows),
            )
        )
    return sources


def source_of_rows(table: pd.DataFrame, sources: list[Source]) -> np.ndarray:
    """Each row's own source, or -1 if it is not among `sources`."""
    keys = pd.MultiIndex.from_tuples([(s.name, s.functional, s.label_kind) for s in sources])
    return keys.get_indexer(pd.MultiIndex.from_frame(table[SOURCE_KEY])).astype(np.int64)


def fit_reference(counts: np.ndarray, energy: np.ndarray, ridge: float) -> np.ndarray:
    """An energy for each element, with the constant in the place of atomic number 0."""
    present = np.flatnonzero(counts.any(axis=0))
    mean = counts[:, present].mean(axis=0)
    centred = counts[:, present] - mean
    normal = centred.T @ centred + ridge * np.eye(len(present))
    reference = np.zeros(counts.shape[1])
    reference[present] = np.linalg.solve(normal, centred.T @ (energy - energy.mean()))
    reference[0] = energy.mean() - mean @ reference[present]
    return reference


def spread(values: np.ndarray) -> float:
    """The standard deviation of the known values, or 1 where they have none."""
    known = values[np.isfinite(values)]
    return float(known.std()) if len(known) > 1 and known.std() > 1e-6 else 1.0


def auxiliary_targets(records: Records, training: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Total energies and d-band centres of the rows masked by `training`, standardised.

    Total energies are taken relative to each source's own elemental energies, since those
    differ between codes and functionals by more than any alloying effect.
    """
    structures, table = records.structures, records.table
    shares = structures.composition(np.arange(len(structures.numbers))) / structures.sizes[:, None]
    total = np.where(training, table["e_total"].to_numpy(float), np.nan)
    for rows in table.groupby(SOURCE_KEY).indices.values():
        known = rows[np.isfinite(total[rows])]
        if len(known):
            reference = fit_reference(shares[known], total[known], ridge=1e-3)
            total[known] -= shares[known] @ reference + reference[0]
    d_band = np.where(training[structures.owner], records.d_band, np.nan)
    if np.isfinite(d_band).any():
        d_band = (d_band - np.nanmean(d_band)) / spread(d_band)
    return total / spread(total), d_band
