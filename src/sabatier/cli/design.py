"""`sabatier design`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from sabatier.errors import SabatierError

if TYPE_CHECKING:
    from sabatier.screening.design.settings import DesignSettings

app = typer.Typer(add_completion=False)
SHOWN_PROBLEMS = 10
Texts = list[str] | None


@app.command()
def design(
    table: Annotated[Path | None, Argument(help="CSV or Excel, one row a catalyst.")] = None,
    sites: Annotated[Texts, Option(help="The element columns, such as M1,M2.")] = None,
    target: Annotated[
        Texts, Option(help="A criterion: 'Ef<0', '-2<G<0' or '|G|<0.2'. Give one a target.")
    ] = None,
    category: Annotated[Texts, Option(help="A column of labels, such as the support.")] = None,
    sheet: Annotated[Texts, Option(help="A sheet to read. By default, all of them.")] = None,
    pool_sheets: Annotated[
        bool, Option("--pool-sheets", help="The sheets are parts of one table, not a category.")
    ] = False,
    elements: Annotated[
        Texts, Option(help="What to try on a site, as M1=Fe,Co,Ni. By default, the table's.")
    ] = None,
    symmetric: Annotated[bool, Option("--symmetric", help="A-B is the same as B-A.")] = False,
    preset: Annotated[str | None, Option(help="A published case: cobalt-phosphide.")] = None,
    blank: Annotated[
        bool, Option("--blank", help="Write the preset's empty table to TABLE, and stop.")
    ] = False,
    compare: Annotated[
        bool, Option("--compare", help="Also compare the paper's 14 regressors (about a minute).")
    ] = False,
    batch: Annotated[int | None, Option(help="How many to propose for DFT (10).")] = None,
    seed: Annotated[int | None, Option(help="For the splits and the batch (0).")] = None,
    params: Annotated[
        Path | None, Option(help="A YAML file with these settings under `design`.")
    ] = None,
    out: Annotated[Path, Option(help="The folder for the results.")] = Path("design"),
    register: Annotated[
        str | None,
        Option(help="Log the results in --out to MLflow, and register them as sabatier-NAME."),
    ] = None,
) -> None:
    """Rank untried substitutions by their probability of meeting all criteria."""
    from sabatier.options import read_yaml
    from sabatier.screening.design.settings import DesignSettings

    given: dict[str, object] = {
        "table": table,
        "sites": [name for names in sites or [] for name in _split(names)],
        "targets": target,
        "categories": category,
        "sheets": sheet,
        "pool_sheets": pool_sheets,
        "elements": {s: _split(e) for s, _, e in (text.partition("=") for text in elements or [])},
        "symmetric": symmetric,
        "preset": preset,
        "compare": compare,
    }
    given = {key: value for key, value in given.items() if value}
    given |= {
        key: value for key, value in {"batch": batch, "seed": seed}.items() if value is not None
    }
    if register and not given and not params:
        _register(out, register)
        return
    if not table and not params:
        raise SabatierError("name a table: sabatier design TABLE --sites M1,M2 --target 'Ef<0'")
    stored = read_yaml(params).get("design") if params else {}
    if not isinstance(stored, dict):
        raise SabatierError(f"{params} has no settings under `design`")
    settings = DesignSettings.parse(stored | given, str(params or "design")).with_preset()
    if blank:
        _write_blank(settings)
        return
    _run(settings, out)
    if register:
        _register(out, register)


def _split(names: str) -> list[str]:
    return [name.strip() for name in names.split(",") if name.strip()]


def _write_blank(settings: DesignSettings) -> None:
    from sabatier.data.tables import write_csv
    from sabatier.progress import say
    from sabatier.screening.design.presets import find_preset

    if settings.preset is None or settings.table.suffix.lower() != ".csv":
        raise SabatierError("--blank needs --preset, and a TABLE that ends in .csv")
    if settings.table.exists():
        raise SabatierError(f"{settings.table} exists; name a new file for the blank table")
    write_csv(find_preset(settings.preset).blank_table(seed=settings.seed), settings.table)
    say(f"Wrote {settings.table}. Fill in each target, or the energies that give it.")


def _register(out: Path, name: str) -> None:
    from sabatier.progress import say
    from sabatier.tracking.design import register_design

    say(f"Registered {register_design(out, name)}")


def _run(settings: DesignSettings, out: Path) -> None:
    from sabatier.files import filling
    from sabatier.progress import say
    from sabatier.screening.design.table import read_design_table

    reading = read_design_table(settings)
    lines = reading.problem_lines()
    for line in [*reading.notes, *lines[:SHOWN_PROBLEMS]]:
        say(line)
    if len(lines) > SHOWN_PROBLEMS:
        say(f"and {len(lines) - SHOWN_PROBLEMS} more rows; see {out / 'row_problems.csv'}")
    if out.is_file():
        raise SabatierError(f"--out names a folder, and {out} is a file")

    from sabatier.reports.design import readable, write_design_report
    from sabatier.screening.design.study import run_design

    result = run_design(settings, reading)
    with filling(out) as folder:
        result.save(folder)
        write_design_report(result, folder / "report.html")
        if settings.table.resolve() in [(out / f.name).resolve() for f in folder.iterdir()]:
            raise SabatierError(f"the results would replace {settings.table}; give another --out")
    summary = result.summary()
    say(
        f"{summary['rows']:.0f} rows used, {summary['known_hits']:.0f} of them hits; "
        f"{summary['candidates']:,.0f} untried combinations."
    )
    if len(result.batch):
        say(f"Calculate these next ({summary['expected_hits_in_batch']:.1f} hits expected):")
        print(readable(result, result.batch).to_string(index=False))
    say(f"Report: {out / 'report.html'}")
