"""The quality gate: no inconsistent label reaches training."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import Field

from sabatier.data.gate.duplicates import merge_duplicates
from sabatier.data.records import Records
from sabatier.data.survey import surveyed
from sabatier.errors import SabatierError
from sabatier.options import Options


class GateSettings(Options):
    max_quarantined: float = Field(0.2, ge=0, le=1)  # the share of a set's rows


@dataclass(frozen=True)
class GateResult:
    records: Records  # those that passed
    quarantine: pd.DataFrame  # id, source, set, origin, kind, reason
    counts: dict[str, int]  # read, filtered, merged, quarantined, kept
    findings: pd.DataFrame  # source, check, status, evidence, mend

    def summary(self) -> str:
        return ", ".join(f"{count:,} {name}" for name, count in self.counts.items()) + "."


def run_gate(records: Records, settings: GateSettings, report: Path | None = None) -> GateResult:
    records = surveyed(records)
    table = records.table
    bad = (table["problem"] != "") & ~table["filtered"]
    share = bad.groupby([table["source"], table["set"]]).mean()
    if share.max() > settings.max_quarantined:
        raise SabatierError(f"{share.idxmax()}: too many bad rows: {table['problem'][bad].iloc[0]}")
    sound = records.take(np.flatnonzero(~bad & ~table["filtered"]))
    kept = merge_duplicates(sound)
    counts = {"read": len(table), "filtered": int(table["filtered"].sum())}
    counts |= {"merged": len(sound) - len(kept), "quarantined": int(bad.sum()), "kept": len(kept)}
    quarantine = table.loc[bad, ["id", "source", "set", "origin", "problem_kind", "problem"]]
    quarantine = quarantine.rename(columns={"problem_kind": "kind", "problem": "reason"})
    findings = pd.DataFrame(columns=["source", "check", "status", "evidence", "mend"])
    if report:
        report.mkdir(parents=True, exist_ok=True)
        (report / "report.html").write_text(quarantine.to_html())
    return GateResult(kept, quarantine, counts, findings)
