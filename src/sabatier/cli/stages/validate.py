"""The gate: stop on a unit or label fault, and set bad rows aside."""

from contextlib import suppress

from sabatier.cli.stages import layout
from sabatier.cli.stages.logbook import log_gate
from sabatier.data.gate import GateResult, GateSettings, run_gate
from sabatier.data.records import Records
from sabatier.data.tables import write_csv
from sabatier.errors import SabatierError
from sabatier.files import write_json
from sabatier.progress import say
from sabatier.reports.gate import write_gate_report


def run() -> None:
    asked = layout.given(layout.read_params()["gate"])
    settings = GateSettings.parse(asked, f"{layout.PARAMS}: gate")
    result = run_gate(Records.load(layout.RECORDS), settings, _report)
    result.records.save(layout.CHECKED)
    write_csv(result.quarantine, layout.QUARANTINE)


def _report(result: GateResult) -> None:
    write_gate_report(layout.GATE_REPORT, result)
    write_json(layout.COUNTS, result.counts)
    say(f"{result.summary()} The report is {layout.GATE_REPORT / 'report.html'}")
    if not result.passed:  # the stage register, which logs a report that passed, will not run
        with suppress(SabatierError, OSError):
            log_gate("stopped")
