"""The options of the commands that build hosts or screen them."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sabatier.errors import SabatierError

if TYPE_CHECKING:
    from ase import Atoms

    from sabatier.chemistry.alloys import Composition, Lattice

ShapeOption = Annotated[
    str | None,
    typer.Option(
        help="truncated-octahedron (the default), octahedron, cuboctahedron, icosahedron, "
        "decahedron, wulff or slab."
    ),
]
AtomsOption = Annotated[
    int | None, typer.Option(help="The particle is the nearest in size that its shape has (201).")
]
FacetOption = Annotated[
    str | None, typer.Option(help="Of a slab: 111 (the default), 211, bcc110, hcp0001 and so on.")
]
SizeOption = Annotated[
    str | None, typer.Option(metavar="X,Y,LAYERS", help="Of a slab, in surface cells (6,6,4).")
]
AdsorbateOption = Annotated[
    str, typer.Option(help="An element, a molecule such as OH, CO or CH3OH, or a structure file.")
]
WindowOption = Annotated[
    str | None,
    typer.Option(
        metavar="LOW,HIGH",
        help="The adsorption energies wanted, in eV. For H: -0.34,-0.14, which is |ΔG| < 0.1.",
    ),
]


def lattice_for(
    composition: Composition,
    shape: str | None,
    atoms: int | None,
    facet: str | None,
    size: str | None,
) -> Lattice:
    from sabatier.chemistry.builders import particle, slab

    shape = shape or ("slab" if facet or size else "truncated-octahedron")
    if shape != "slab":
        if facet or size:
            raise SabatierError("--facet and --size are for slabs; a particle takes --atoms")
        return particle(shape, 201 if atoms is None else atoms)
    if atoms is not None:
        raise SabatierError("--atoms is for particles; a slab takes --size, such as 6,6,4")
    repeats = re.fullmatch(r"\s*(\d{1,9})[ ,x×]+(\d{1,9})[ ,x×]+(\d{1,9})\s*", size or "6,6,4")
    if not repeats:
        raise SabatierError(f"--size takes three whole numbers such as 6,6,4, not {size!r}")
    x, y, layers = map(int, repeats.groups())
    return slab(facet or "111", (x, y, layers), max(composition, key=lambda s: composition[s] or 1))


def read_one(path: Path, frame: int | None = None, mend: str = "") -> Atoms:
    """The only structure in a file, or the one at this index."""
    from collections import deque
    from itertools import islice

    from sabatier.data.frames import read_frames

    frames = read_frames(path)
    if frame is None:
        first, *others = islice(frames, 2)
        if others:
            raise SabatierError(f"{path} holds several structures{mend}")
        return first
    if frame >= 0:
        chosen = list(islice(frames, frame, frame + 1))
    else:
        last = deque(frames, maxlen=-frame)
        chosen = list(last) if len(last) == -frame else []
    if not chosen:
        raise SabatierError(f"{path} has no frame {frame}; the first is 0 and the last is -1")
    return chosen[0]


def adsorbate_from(text: str) -> str | Atoms:
    """A known name comes before a file of that name, such as a folder of results called CO."""
    from sabatier.chemistry.molecules import as_molecule

    try:
        as_molecule(text)
    except SabatierError:
        if not (text and Path(text).exists()) and not Path(text).suffix:
            raise
        return read_one(Path(text))
    return text


def check_out(out: Path, inputs: list[Path]) -> None:
    """Refuse, before any work, a folder where the results would replace something of the user's."""
    from sabatier.screening.dft import FOLDER, is_ours

    if out.exists() and not out.is_dir():
        raise SabatierError(f"--out names a folder, and {out} is a file")
    structures = out / FOLDER
    if structures.exists() and not is_ours(structures):
        raise SabatierError(f"{structures} holds your own files or changes; give another --out")
    for path in inputs:
        if structures.resolve() in path.resolve().parents:
            raise SabatierError(f"the results would replace {path}; give another --out")
