from pathlib import Path
from typing import Annotated

import typer

from sabatier.cli import hosts
from sabatier.cli.common import FunctionalOption, ModelOption
from sabatier.cli.scaling import AddressOption, WorkersOption
from sabatier.errors import SabatierError

app = typer.Typer(add_completion=False)
SHOWN = 10


@app.command()
def search(
    elements: Annotated[str, typer.Option(help="The metals to mix, such as Pt,Ni,Cu.")],
    atoms: hosts.AtomsOption = None,
    adsorbate: hosts.AdsorbateOption = "H",
    out: Annotated[Path, typer.Option(help="The folder for the results.")] = Path("search"),
    window: hosts.WindowOption = None,
    candidates: Annotated[int, typer.Option(min=1, max=1_000_000, help="Alloys to try.")] = 500,
    min_share: Annotated[
        float, typer.Option(min=0, max=1, help="Of every element; 0.05 for high-entropy alloys.")
    ] = 0.0,
    arrangement: Annotated[
        list[str] | None, typer.Option(help="Only random, core-shell or ordered alloys.")
    ] = None,
    shortlist: Annotated[int, typer.Option(min=1, max=999, help="Structures for DFT.")] = 10,
    shape: hosts.ShapeOption = None,
    facet: hosts.FacetOption = None,
    size: hosts.SizeOption = None,
    seed: Annotated[int, typer.Option(min=0, help="For the search and the atoms' places.")] = 0,
    model: ModelOption = None,
    functional: FunctionalOption = None,
    workers: WorkersOption = None,
    address: AddressOption = None,
) -> None:
    """Search alloy compositions and arrangements for the most sites in an energy window.

    Writes candidates.csv, report.html and a short list for DFT. If it is interrupted, the same
    command resumes it.
    """
    from sabatier.chemistry.alloys import ARRANGEMENTS, parse_composition
    from sabatier.screening.search.proposals import Space
    from sabatier.screening.window import Window

    composition = parse_composition(elements)
    if len(composition) < 2 or any(composition.values()):
        raise SabatierError("--elements takes two or more metals with no amounts, such as Pt,Ni,Cu")
    chosen = [name.strip() for names in arrangement or ARRANGEMENTS for name in names.split(",")]
    lattice = hosts.lattice_for(composition, shape, atoms, facet, size)
    space = Space(lattice, list(composition), list(dict.fromkeys(chosen)), min_share, seed)
    wanted = Window.parse(window) if window else None
    molecule = hosts.adsorbate_from(adsorbate)
    hosts.check_out(out, [Path(adsorbate)])

    import sabatier
    from sabatier.data.csv_writer import write_csv
    from sabatier.files import filling
    from sabatier.progress import say
    from sabatier.reports.screening import extrapolation_note
    from sabatier.reports.search import readable, write_search_report
    from sabatier.screening.dft import write_structures
    from sabatier.screening.search.next_runs import next_runs
    from sabatier.screening.search.run import make_judge, run_search

    judge = make_judge(sabatier.load(model).bundle, space, molecule, wanted, functional)
    ranking = run_search(judge, candidates, out, workers, address)
    runs = next_runs(judge, ranking, shortlist)
    with filling(out) as folder:
        write_csv(ranking, folder / "candidates.csv")
        write_csv(runs.table.round(6), folder / "shortlist.csv")
        write_structures(folder, runs.hosts, runs.placed)
        write_search_report(judge, ranking, runs.table, folder / "report.html")
    say(
        f"{len(ranking):,} alloys of {len(lattice):,} atoms, by their share of sites between "
        f"{judge.window.low:g} and {judge.window.high:g} eV:"
    )
    print(readable(ranking[:SHOWN]).to_string(index=False, float_format="{:.3f}".format))
    if note := extrapolation_note(ranking["extrapolation"], judge.bundle, "alloys"):
        say(note)
    say(f"Report: {out / 'report.html'}")
