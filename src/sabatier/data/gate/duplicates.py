"""Merging the rows that repeat one calculation."""

from dataclasses import replace

import numpy as np
import pandas as pd

from sabatier.data.records import PARTS, Records

SAME_LABEL = 1e-3  # eV; files round differently
LABELS = ["e_ads", "e_total"]


def merge_duplicates(records: Records) -> Records:
    """One row for each source and geometry whose labels agree, with the labels of them all."""
    table = records.table
    twin = table.groupby(["source", "functional", "geometry_hash"], sort=False).ngroup()
    repeated = twin.duplicated(keep=False)
    if not repeated.any():
        return records
    has_d_band = records.structures.count(np.isfinite(records.d_band)) > 0
    rank = pd.Index(PARTS).get_indexer(table["part"])
    rows = table.assign(twin=twin, has_d_band=has_d_band, rank=rank)[repeated]
    labels = rows.groupby("twin")[LABELS]
    rows = rows[~(labels.transform("max") - labels.transform("min") > SAME_LABEL).any(axis=1)]
    rows = rows.sort_values(["rank", "has_d_band"], ascending=False, kind="stable")
    table = table.copy()
    table.loc[rows.index, LABELS] = rows.groupby("twin")[LABELS].transform("first")
    dropped = rows.index[rows["twin"].duplicated()]
    return replace(records, table=table).take(np.flatnonzero(~table.index.isin(dropped)))
