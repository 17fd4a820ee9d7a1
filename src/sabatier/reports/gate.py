"""The gate's report: what was checked, what failed, and which rows were set aside."""

from pathlib import Path

from sabatier.data.gate import GateResult
from sabatier.data.tables import write_csv
from sabatier.files import filling, write_json
from sabatier.reports.page import write_page

FILES = ("report.html", "findings.csv", "quarantine.csv", "suites.json")
SHOWN_ROWS = 200


def write_gate_report(folder: Path, result: GateResult) -> None:
    """Write `FILES`. The last holds Great Expectations' own results."""
    with filling(folder) as scratch:
        page, findings, quarantine, suites = (scratch / name for name in FILES)
        write_page(page, "gate", result=result, shown=SHOWN_ROWS)
        write_csv(result.findings, findings)
        write_csv(result.quarantine, quarantine)
        write_json(suites, result.suites)
