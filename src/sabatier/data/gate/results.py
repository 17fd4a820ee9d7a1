"""The gate's settings, and what it returns."""

from dataclasses import dataclass
from typing import Annotated, Any

import pandas as pd
from pydantic import BeforeValidator, Field

from sabatier.data.gate.checks import Name
from sabatier.data.records import Records
from sabatier.errors import SabatierError
from sabatier.options import Options

PASSED, FAILED, NOT_CHECKED, ACCEPTED = "passed", "failed", "not checked", "accepted"


class GateSettings(Options):
    max_quarantined: float = Field(0.2, ge=0, le=1)  # the share of one set's rows
    # Checks whose failure the user has looked into. They are still run and reported.
    accept: Annotated[
        tuple[Name, ...],
        BeforeValidator(lambda names: [names] if isinstance(names, str) else names),
    ] = ()


@dataclass(frozen=True)
class GateResult:
    records: Records  # those that may be trained on
    quarantine: pd.DataFrame  # id, source, set, origin, kind, reason
    counts: dict[str, int]  # read = filtered + merged + quarantined + kept
    findings: pd.DataFrame  # scope, check, status, evidence, mend
    suites: list[dict[str, Any]]  # Great Expectations' own results

    @property
    def faults(self) -> pd.DataFrame:
        failed = self.findings[self.findings["status"] == FAILED]
        # Wrong units make every row an outlier, which is not a second fault.
        return failed[~(failed["scope"].duplicated(keep=False) & (failed["check"] == "bad_rows"))]

    @property
    def passed(self) -> bool:
        return self.faults.empty

    def summary(self) -> str:
        counts = self.counts
        kinds = ", ".join(f"{n:,} {k}" for k, n in self.quarantine["kind"].value_counts().items())
        left_out = [
            (counts["filtered"], "outside the element filter"),
            (counts["merged"], "merged as duplicates"),
            (counts["quarantined"], f"quarantined ({kinds})"),
        ]
        reasons = "".join(f"; {count:,} {why}" for count, why in left_out if count)
        statuses = self.findings["status"].value_counts()
        checks = ", ".join(
            f"{statuses[status]} {status}"
            for status in (FAILED, ACCEPTED, PASSED, NOT_CHECKED)
            if status in statuses
        )
        return (
            f"Kept {counts['kept']:,} of {counts['read']:,} structures{reasons}. Checks: {checks}."
        )


class GateStop(SabatierError):
    """A check of a whole source failed."""

    def __init__(self, result: GateResult) -> None:
        self.result = result
        faults = [
            f"\n- {row.scope} ({row.check}): {row.evidence}.\n  Likely mend: {row.mend}."
            for row in result.faults.itertuples()
        ]
        super().__init__(f"the data did not pass the gate.{''.join(faults)}")
