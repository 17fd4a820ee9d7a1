import time
from pathlib import Path
from typing import Annotated

import typer

from sabatier.cli.common import SetOption
from sabatier.cli.scaling import AddressOption, WorkersOption
from sabatier.errors import SabatierError

app = typer.Typer(add_completion=False)


@app.command()
def study(
    name: Annotated[
        str, typer.Argument(help="A folder of pipelines/, such as data-efficiency or geometry.")
    ],
    preset: Annotated[
        str | None, typer.Option(help="quick or paper. Default: the one that the file names.")
    ] = None,
    params: Annotated[
        Path | None, typer.Option(help="Default: pipelines/NAME/params.yaml.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="Default: outputs/, beside the parameter file.")
    ] = None,
    assignments: SetOption = None,
    workers: WorkersOption = None,
    address: AddressOption = None,
) -> None:
    """Train a study's models, and write its tables and figures. A stopped study resumes."""
    from sabatier.options import parse_assignments
    from sabatier.progress import say
    from sabatier.training.presets import read_params
    from sabatier.training.studies.runner import run_plan
    from sabatier.training.studies.table import study_class

    start = time.monotonic()
    kind = study_class(name)
    params = params or Path("pipelines", name, "params.yaml")
    out = out or params.parent / "outputs"
    chosen = kind.parse(
        read_params(params, preset, parse_assignments(assignments or [])), str(params)
    )
    if out.exists() and not out.is_dir():
        raise SabatierError(f"--out {out} is a file; name a folder")
    plan = chosen.plan()
    results = run_plan(plan, out / "finished", workers, address)
    summary = chosen.summarise(results)
    summary.notes[:0] = plan.notes

    from sabatier.reports.study import readable, write_summary
    from sabatier.tracking.studies import log_study

    write_summary(out, kind.title, summary, runs=results.scores)
    print(readable(next(iter(summary.tables.values()))).to_string(index=False))
    say(f"Wrote {out / 'report.html'}")
    log_study(name, chosen.model_dump(mode="json"), out, time.monotonic() - start)
