from pathlib import Path
from typing import Annotated, Literal

import typer

from sabatier.cli.common import FunctionalOption, ModelOption
from sabatier.cli.hosts import AdsorbateOption, WindowOption, adsorbate_from, check_out, read_one

app = typer.Typer(add_completion=False)


@app.command()
def screen(
    file: Annotated[Path, typer.Argument(help="A clean particle or slab that ASE can read.")],
    model: ModelOption = None,
    adsorbate: AdsorbateOption = "H",
    out: Annotated[Path, typer.Option(help="The folder for the results.")] = Path("screen"),
    window: WindowOption = None,
    best: Annotated[int, typer.Option(min=0, max=999, help="Structures to write for DFT.")] = 10,
    side: Annotated[Literal["upper", "lower", "both"], typer.Option(help="Of a slab.")] = "upper",
    binding_atom: Annotated[
        str | None, typer.Option(help="An element or an index. Default: each reactive atom.")
    ] = None,
    all_orientations: Annotated[
        bool, typer.Option("--all-orientations", help="List each one, not only a site's best.")
    ] = False,
    frame: Annotated[
        int | None, typer.Option(help="In a file with several: 0 is the first, -1 the last.")
    ] = None,
    functional: FunctionalOption = None,
) -> None:
    """Find and score every adsorption site of a particle or slab.

    Writes sites.csv, report.html and the best placed structures. If the model cannot answer, the
    column `problem` names the cause and the exit status is 1.
    """
    from sabatier.screening.window import Window

    wanted = Window.parse(window) if window else None
    check_out(out, [file, Path(adsorbate)])
    host = read_one(file, frame, "; choose one with --frame, such as --frame=-1 for the last")
    molecule = adsorbate_from(adsorbate)

    import sabatier
    from sabatier.data.csv_writer import write_csv
    from sabatier.files import filling
    from sabatier.progress import say
    from sabatier.reports.screening import best_table, extrapolation_note, write_screening_report
    from sabatier.screening.dft import write_structures
    from sabatier.screening.screen import NO_ROOM, screen
    from sabatier.screening.shortlist import best_rows, for_dft

    result = screen(
        sabatier.load(model).bundle,
        host,
        molecule,
        functional=functional,
        side=side,
        binding_atom=binding_atom,
        all_orientations=all_orientations,
    )
    wanted = wanted or result.near_optimal
    rows = best_rows(result, best, wanted)
    clean, placed = for_dft(result, rows)
    shown = best_table(result, rows, wanted)
    with filling(out) as folder:
        write_csv(result.table.round(6), folder / "sites.csv")
        write_structures(folder, {"host": clean}, dict(zip(shown["name"], placed, strict=True)))
        write_screening_report(result, wanted, shown, file.name, folder / "report.html")

    counts = ", ".join(f"{count:,} {kind}" for kind, count in result.sites.counts().items())
    say(f"{len(result.sites):,} sites on {host.get_chemical_formula()}: {counts}.")
    if rows:
        print(shown.to_string(index=False, float_format="{:.3f}".format))
    problems = result.table["problem"].value_counts().drop("", errors="ignore")
    for problem, count in problems[:5].items():
        say(f"No energy for {count:,} of them: {problem}.")
    if note := extrapolation_note(result.table["extrapolation"], result.bundle):
        say(note)
    say(f"Report: {out / 'report.html'}")
    if set(problems.index) - {NO_ROOM}:
        raise typer.Exit(1)
