"""CIF through ASE's parser, without its symmetry search where the file lists every atom."""

import io
import re
import warnings
from typing import Any

import numpy as np
from ase import Atoms
from ase.data import atomic_numbers

from sabatier.data.limits import Refused, check_atoms


def parse(text: str) -> list[Atoms]:
    from ase.io.cif import CIFBlock, parse_cif

    with warnings.catch_warnings():
        # ASE drops a short row, or merges atoms on one site, with only a warning.
        warnings.simplefilter("ignore")
        warnings.filterwarnings("error", "(?s).*(Wrong number|Incomplete|are equivalent)")
        blocks = parse_cif(io.BytesIO(text.encode("latin-1", "replace")))
        respelled = (CIFBlock(block.name, _with_symbols(dict(block))) for block in blocks)
        return [_structure(block) for block in respelled if block.has_structure()]


def _with_symbols(tags: dict[str, Any]) -> dict[str, Any]:
    """ASE would read the type 'PT' as phosphorus."""

    def respell(name: object) -> object:
        letters = re.split("[^A-Za-z]", str(name))[0].capitalize()
        return letters if letters in atomic_numbers else name

    if names := tags.get("_atom_site_type_symbol") or tags.get("_atom_site_label"):
        tags["_atom_site_type_symbol"] = [respell(name) for name in names]
    return tags


def _structure(block: Any) -> Atoms:
    symbols = block.get_symbols()
    check_atoms(len(symbols))
    for site, share in enumerate(block.get("_atom_site_occupancy") or []):
        if not isinstance(share, str) and share < 0.99:  # '.' and '?' stand for the default, 1
            label = block.get("_atom_site_label", symbols)[site]
            raise Refused(
                f"site {site} ({label}) has mixed or partial occupancy ({symbols[site]} {share}); "
                "give one ordered arrangement"
            )
    if not _lists_every_atom(block):
        frame = block.get_atoms(fractional_occupancies=False)
        return Atoms(frame.numbers, frame.positions, cell=frame.cell, pbc=frame.pbc)
    frame = block.get_unsymmetrized_structure()
    frame.pbc = frame.cell.rank == 3
    return frame


def _lists_every_atom(block: Any) -> bool:
    stated = [
        str(value).replace(" ", "").replace("+", "").lower()
        for tag, values in block.items()
        if re.search("_xyz$|_name_h-m|_it_number|_int_tables_number", tag)
        for value in np.ravel(values)
    ]
    return set(stated) <= {"x,y,z", "p1", "1"}
