"""POSCAR through ASE, once its header is known to be safe to act on."""

import io
from typing import IO

from ase import Atoms

from sabatier.data import limits

SYMBOLS_LINE = 5


def parse(stream: IO[str]) -> Atoms:
    from ase.io.vasp import read_vasp

    lines = stream.read().split("\n")
    for line in lines[SYMBOLS_LINE : SYMBOLS_LINE + 2]:  # VASP 4 has counts, and no symbols
        counts = [int(word) for word in line.partition("!")[0].split() if word.isdecimal()]
        limits.check_atoms(sum(counts))
    if len(lines) > SYMBOLS_LINE:
        lines[SYMBOLS_LINE] = " ".join(word.capitalize() for word in lines[SYMBOLS_LINE].split())
    text = io.StringIO("\n".join(lines))
    text.name = getattr(stream, "name", "")  # for symbols from a POTCAR beside the file
    return read_vasp(text)
