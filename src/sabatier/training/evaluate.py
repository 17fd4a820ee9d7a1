"""Predictions beside labels, for any rows of a record set."""

import numpy as np
import pandas as pd

from sabatier.data.records import Records
from sabatier.graphs.packed import Graphs
from sabatier.graphs.rule import build_graphs
from sabatier.models.bundle import Bundle
from sabatier.training.metrics import metrics
from sabatier.training.targets import source_of_rows


def evaluate(
    bundle: Bundle, records: Records, rows: np.ndarray, graphs: Graphs | None = None
) -> pd.DataFrame:
    """The table of those `rows` that have an adsorption energy, with `energy_eV` and `sigma_eV`.

    Every such row is scored, also outside the domain. `graphs` are those of all `records`.
    """
    rows = rows[records.table["e_ads"].notna().to_numpy()[rows]]
    table = records.table.iloc[rows].reset_index(drop=True)
    if not len(rows):
        return table.assign(energy_eV=np.nan, sigma_eV=np.nan, extrapolation="")
    if graphs is None:
        structures = records.structures.take(rows)
        graphs = build_graphs(structures, bundle.network.graph_rule, bundle.graph_settings)
    else:
        graphs = graphs.take(rows)
    source = source_of_rows(table, bundle.manifest.sources)
    trained = {known.functional for known in bundle.manifest.sources}
    for functional in set(table["functional"][source < 0]):
        nearest = bundle.source_for(graphs.graphs, functional if functional in trained else None)
        source = np.where((source < 0) & (table["functional"] == functional), nearest, source)
    scores = bundle.score(graphs, source)
    return table.assign(**{k: scores[k] for k in ("energy_eV", "sigma_eV", "extrapolation")})


def summarise(predictions: pd.DataFrame) -> dict[str, float]:
    """The metrics of a table from `evaluate`."""
    return metrics(*(predictions[name].to_numpy() for name in ("e_ads", "energy_eV", "sigma_eV")))
