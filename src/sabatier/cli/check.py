from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sabatier.errors import SabatierError

if TYPE_CHECKING:
    from sabatier.data.gate import GateResult

app = typer.Typer(add_completion=False)

SHOWN_ROWS = 10


@app.command()
def check(
    sources: Annotated[
        list[str], typer.Argument(help="Catalogue names, source cards or structure files.")
    ],
    label: Annotated[
        str | None, typer.Option(metavar="KEY", help="A structure file's adsorption-energy key.")
    ] = None,
    functional: Annotated[
        str | None, typer.Option(help="The functional of a structure file's labels.")
    ] = None,
    adsorbate: Annotated[
        str | None,
        typer.Option(metavar="FORMULA", help="The adsorbate, where the file does not mark it."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="A folder for the HTML report and its tables.")
    ] = None,
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Such as gate.max_quarantined=0.3."),
    ] = None,
) -> None:
    """Check DFT data for unit and label faults. The exit status is 1 if the gate stops it."""
    from sabatier.data.gate import GateSettings, run_gate
    from sabatier.data.sources import load_sources
    from sabatier.options import parse_assignments

    if out and out.exists() and not out.is_dir():
        raise SabatierError(f"--out {out} is a file; name a folder")
    asked = parse_assignments(assignments or [])
    settings = GateSettings.parse(asked.pop("gate", {}), "gate")
    if asked:
        raise SabatierError(f"--set {min(asked)}: unknown key; those of `check` start with gate.")
    run_gate(load_sources(sources, label, functional, adsorbate), settings, partial(_report, out))


def _report(out: Path | None, result: GateResult) -> None:
    print(result.summary())
    for finding in result.findings.query("status in ('not checked', 'accepted')").itertuples():
        print(f"{finding.status}: {finding.scope} ({finding.check}): {finding.evidence}")
    bad = result.quarantine if result.passed else result.quarantine[:0]  # a stop gives its cause
    for row in bad.head(SHOWN_ROWS).itertuples():
        print(f"quarantined: {row.id}: {row.reason}")
    if (more := len(bad) - SHOWN_ROWS) > 0:
        print(f"and {more:,} more, which --out DIR lists in DIR/quarantine.csv")
    if out:
        from sabatier.reports.gate import write_gate_report

        write_gate_report(out, result)
        print(f"The report is {out / 'report.html'}")
        _log(out, result)


def _log(out: Path, result: GateResult) -> None:
    """Within a project, the report also goes to its MLflow store."""
    from sabatier.tracking.location import outside_store, project_root

    if outside_store() or (project_root() / ".dvc").is_dir():
        from sabatier.reports.gate import FILES
        from sabatier.tracking.runs import log_run

        name = "passed" if result.passed else "stopped"
        sources = {"scopes": ", ".join(result.findings["scope"].unique())[:500]}
        log_run("sabatier-check", name, sources, result.counts, artifacts=[out / f for f in FILES])
