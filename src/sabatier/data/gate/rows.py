"""The faults of single rows, which are quarantined, and the duplicates, which are merged."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from sabatier.data.gate import d_band, total_energy
from sabatier.data.gate.checks import Check, rows_of, scope_of
from sabatier.data.ingest.labels import note_problems
from sabatier.data.records import PARTS, Records

LABELS = ["e_ads", "e_total"]
SAME_LABEL = 0.01  # eV; files round differently
# A graph does not fix the geometry: it is the same for a molecule's conformers.
SAME_GRAPH_H, SAME_GRAPH = 0.25, 0.6  # eV
FEWEST_FOR_STATISTICS = 20

MENDS = {
    "adsorbate": "mark the adsorbate, with --adsorbate FORMULA or the card's `adsorbate`",
    "conflict": "the rows may come from two functionals, or some hold free energies",
    "coverage": "write a card, and say with `per` what its labels count",
    "desorbed": "check that the right atoms are marked as adsorbate, and that lengths are in Å",
    "gas": "add the gas runs, or their energies as `gases` in a card",
    "host": "compute each clean host in the cell and size of its adsorbed structure",
    "label": "check the label's key, and that the table names the structures as their files do",
    "leakage": "put equal structures in one part",
    "method": "compute the hosts and gases with the settings of the adsorbed structures",
    "outlier": "the rows may be in two units, or be paired with the wrong hosts",
    "overlap": "check that lengths are in Å, and that coordinates are Cartesian",
    "unconverged": "finish those runs, or leave them out",
}


def merge_duplicates(table: pd.DataFrame) -> tuple[pd.DataFrame, int]:
    """One sound row for each source and geometry, with the labels of all its copies.

    A copy that the source puts in another part stays, for `note_leakage` to report.
    """
    sound = table[table["problem"] == ""]
    rows = sound[sound.duplicated(["source", "geometry_hash"], keep=False)]
    rows = rows.assign(twin=rows.groupby(["source", "geometry_hash"]).ngroup(), rank=_rank(rows))
    rows = rows.sort_values(["rank", "has_d_band"], ascending=False, kind="stable")
    table.loc[rows.index, LABELS] = rows.groupby("twin")[LABELS].transform("first")
    spare = rows.duplicated("twin") & ((rows["part"] == "") | rows.duplicated(["twin", "part"]))
    return table.drop(rows.index[spare]), int(spare.sum())


def note_outliers(table: pd.DataFrame, records: Records) -> None:
    """An adsorption energy must be unusual both for chemistry and for its own set, or absurd."""
    sound = table["problem"] == ""
    energy = table["e_ads"].where(sound)
    peers = table.groupby(["source", "set", "adsorbate"], sort=False).ngroup()
    away = (energy - energy.groupby(peers).transform("median")).abs()
    sigma = 1.4826 * away.groupby(peers).transform("median")
    many = energy.groupby(peers).transform("count") >= FEWEST_FOR_STATISTICS
    excess = np.maximum(table["low"] - energy, energy - table["high"])
    odd = (excess > 2) | ((excess > 0) & (away > 3 * sigma)) | (many & (away > 2.5 + 6 * sigma))
    _note(table, odd, "outlier", "its adsorption energy of {e_ads:.4g} eV is an outlier")

    copied = total_energy.repeats_adsorption_energy(table) & (table["functional"] != "EMT")
    _note(table, copied, "label", "its total energy repeats its adsorption energy")
    odd = pd.Series(False, table.index)
    for _, rows in table[sound & table["e_total"].notna()].groupby(["source", "set"]):
        if len(rows) >= FEWEST_FOR_STATISTICS:
            shares = total_energy.element_shares(records.structures, rows.index.to_numpy())
            left = np.abs(total_energy.residuals(shares, rows["e_total"].to_numpy()))
            odd[rows.index] = left > 2.5 + 10 * np.median(left)
    _note(table, odd, "outlier", "its total energy of {e_total:.4g} eV per atom is an outlier")
    _note(table, d_band.misplaced(table, records), "outlier", "its d-band centres are outliers")


def note_unequal_copies(table: pd.DataFrame) -> None:
    for label in LABELS:
        _note_conflicts(table, "geometry", label, SAME_LABEL)


def note_unequal_graphs(table: pd.DataFrame) -> None:
    tolerance = np.where(table["adsorbate"] == "H", SAME_GRAPH_H, SAME_GRAPH)
    _note_conflicts(table, "graph", "e_ads", tolerance)


def _note_conflicts(
    table: pd.DataFrame, what: str, label: str, tolerance: float | np.ndarray
) -> None:
    """Equal structures whose labels disagree. Where most of them agree, those stay."""
    keys = ["source", f"{what}_hash"]
    rows = table[[*keys, label]].assign(tolerance=tolerance)
    rows = rows[(table["problem"] == "") & table[label].notna()]
    rows = rows[rows.duplicated(keys, keep=False)]
    twin = rows.groupby(keys).ngroup()
    labels = rows[label].groupby(twin)
    spread = labels.transform("max") - labels.transform("min")
    close = (rows[label] - labels.transform("median")).abs() <= rows["tolerance"] / 2
    agreed = close & (close.groupby(twin).transform("mean") > 0.5)
    spread = spread[(spread > rows["tolerance"]) & ~agreed]
    table.loc[spread.index, "problem_kind"] = "conflict"
    table.loc[spread.index, "problem"] = [
        f"rows with an equal {what} have conflicting labels, {gap:.3f} eV apart" for gap in spread
    ]


def note_leakage(table: pd.DataFrame) -> None:
    """Where the sources fix equal structures in two parts, the one further from the test goes."""
    rank = _rank(table).where((table["problem"] == "") & (table["part"] != ""))
    latest = rank.groupby(table["graph_hash"]).transform("max")
    reason = "leakage: it is in {part}, and an equal graph is held out in another part"
    _note(table, rank < latest, "leakage", reason)


def quarantine_checks(table: pd.DataFrame, allowed: float) -> Iterator[Check]:
    for (source, name), rows in table.groupby(["source", "set"], sort=False):
        bad = rows[rows["problem"] != ""]
        evidence, mend = f"{len(bad):,} of {rows_of(len(rows))} are bad", ""
        if len(bad):
            kinds = bad["problem_kind"].value_counts()
            example = bad[bad["problem_kind"] == kinds.index[0]].iloc[0]
            evidence += (
                f" ({', '.join(f'{count:,} {kind}' for kind, count in kinds.items())}), "
                f"such as {example['id']}: {example['problem']}"
            )
            mend = MENDS.get(str(kinds.index[0]), "mend those rows, or leave them out")
        flags = (rows["problem"] != "") * 1.0
        yield Check(
            scope_of(source, name), "bad_rows", evidence, mend, flags, high=0, mostly=1 - allowed
        )


def _rank(table: pd.DataFrame) -> pd.Series:
    return pd.Series(pd.Index(PARTS).get_indexer(table["part"]), table.index)


def _note(table: pd.DataFrame, rows: pd.Series | np.ndarray, kind: str, reason: str) -> None:
    """Record a problem whose `reason` may name the row's columns in braces."""
    chosen, text = np.asarray(rows), np.full(len(table), "", dtype=object)
    values = table.loc[chosen, [*LABELS, "part"]].to_dict("records")
    text[chosen] = [reason.format_map(row) for row in values]
    note_problems(table, chosen, kind, text)
