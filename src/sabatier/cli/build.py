from pathlib import Path
from typing import Annotated

import typer

from sabatier.cli.hosts import AtomsOption, FacetOption, ShapeOption, SizeOption, lattice_for
from sabatier.errors import SabatierError

app = typer.Typer(add_completion=False)


@app.command()
def build(
    elements: Annotated[
        str, typer.Option(help="Pt,Ni,Cu for equal parts, or amounts such as Pt3Ni. Core first.")
    ],
    out: Annotated[
        Path | None, typer.Option(help="A file such as particle.xyz or POSCAR. Default: stdout.")
    ] = None,
    shape: ShapeOption = None,
    atoms: AtomsOption = None,
    facet: FacetOption = None,
    size: SizeOption = None,
    arrangement: Annotated[str, typer.Option(help="random, core-shell or ordered.")] = "random",
    seed: Annotated[int, typer.Option(min=0, help="For the places of the elements.")] = 0,
) -> None:
    """Write an alloy particle or slab to screen."""
    import sys

    import ase.io
    from ase.io.formats import UnknownFileTypeError, filetype, ioformats

    from sabatier.chemistry.alloys import parse_composition
    from sabatier.files import replacing
    from sabatier.progress import say
    from sabatier.screening.dft import boxed, write_poscar

    composition = parse_composition(elements)
    host = lattice_for(composition, shape, atoms, facet, size).alloy(composition, arrangement, seed)
    if out is None:
        ase.io.write(sys.stdout, host, format="extxyz")
        return
    try:
        kind = filetype(out.name, read=False)
    except UnknownFileTypeError:
        kind = ""
    if kind not in ioformats or not ioformats[kind].can_write:
        raise SabatierError(f"{out} names no structure format; try .xyz, .cif, .traj or POSCAR")
    with replacing(out) as scratch:
        if kind == "vasp":
            write_poscar(scratch, boxed([host])[0])
        else:
            ase.io.write(scratch, host if kind == "extxyz" else boxed([host])[0], format=kind)
    say(f"Wrote {host.get_chemical_formula()} ({len(host):,} atoms) to {out}")
