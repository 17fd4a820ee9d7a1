"""The gate: stop on a unit or label fault, and set bad rows aside."""

from sabatier.cli.stages import layout
from sabatier.data.gate import GateSettings, run_gate
from sabatier.data.records import Records
from sabatier.data.tables import write_csv
from sabatier.progress import say


def run() -> None:
    asked = layout.given(layout.read_params()["gate"])
    settings = GateSettings.parse(asked, f"{layout.PARAMS}: gate")
    result = run_gate(Records.load(layout.RECORDS), settings, layout.GATE_REPORT)
    result.records.save(layout.CHECKED)
    write_csv(result.quarantine, layout.QUARANTINE)
    say(result.summary())
