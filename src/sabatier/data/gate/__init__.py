"""The quality gate: no inconsistent label reaches training.

A fault of a whole source stops everything. A few bad rows are quarantined. Exact duplicates are
merged, and are no fault.
"""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from sabatier.data.gate import adsorption, d_band, methods, overlap, rows, total_energy
from sabatier.data.gate.checks import Check, scope_of
from sabatier.data.gate.results import GateResult, GateSettings, GateStop
from sabatier.data.gate.suites import run_suites
from sabatier.data.ingest.labels import note_problems
from sabatier.data.records import Records
from sabatier.data.survey import surveyed
from sabatier.errors import SabatierError

__all__ = ["GateResult", "GateSettings", "GateStop", "run_gate"]

QUARANTINE = {"id": "id", "source": "source", "set": "set", "origin": "origin"}
QUARANTINE |= {"problem_kind": "kind", "problem": "reason"}


def run_gate(
    records: Records, settings: GateSettings, report: Callable[[GateResult], object] | None = None
) -> GateResult:
    """Check `records`, and raise `GateStop` on a fault. `report` gets the result either way."""
    records = surveyed(records)
    has_d_band = records.structures.count(np.isfinite(records.d_band)) > 0
    table = records.table.assign(has_d_band=has_d_band)[~records.table["filtered"]]
    if table.empty:
        raise SabatierError(f"the element filter leaves none of the {len(records):,} structures")
    table = adsorption.with_windows(table)
    note_problems(table, np.isinf(table[rows.LABELS]).any(axis=1), "label", "a label is infinite")
    checks = list(_source_checks(table[table["problem"] == ""], records))

    rows.note_outliers(table, records)
    rows.note_unequal_copies(table)
    table, merged = rows.merge_duplicates(table)
    rows.note_unequal_graphs(table)
    rows.note_leakage(table)
    bad = table["problem"] != ""
    checks += overlap.checks(table, bad)
    checks += rows.quarantine_checks(table, settings.max_quarantined)
    findings, suites = run_suites(checks, settings.accept)

    kept = table.index[~bad].to_numpy()
    passed = Records(records.table.assign(**table[rows.LABELS]), records.structures, records.d_band)
    result = GateResult(
        records=passed if len(kept) == len(records) else passed.take(kept),
        quarantine=table.loc[bad, list(QUARANTINE)].rename(columns=QUARANTINE),
        counts={
            "read": len(records),
            "filtered": int(records.table["filtered"].sum()),
            "merged": merged,
            "quarantined": int(bad.sum()),
            "kept": len(kept),
        },
        findings=findings,
        suites=suites,
    )
    if report:
        report(result)
    if not result.passed:
        raise GateStop(result)
    return result


def _source_checks(sound: pd.DataFrame, records: Records) -> Iterator[Check]:
    yield from methods.checks(sound)
    for (source, name), part in sound.groupby(["source", "set"], sort=False):
        scope = scope_of(source, name)
        yield from adsorption.checks(scope, part[part["e_ads"].notna()])
        yield from total_energy.checks(scope, part[part["e_total"].notna()], records.structures)
        yield from d_band.checks(scope, part, records)
