"""Placed structures as files that a DFT code can run."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import ase.io
import numpy as np
from ase import Atoms
from ase.constraints import FixAtoms, FixScaled

from sabatier.chemistry.structures import MASK_KEY
from sabatier.chemistry.vacuum import Host
from sabatier.files import sha256

FOLDER, CHECKSUMS = "structures", "SHA256SUMS"


def boxed(frames: Sequence[Atoms]) -> list[Atoms]:
    """Structures of one host, all in the same periodic cell with vacuum around them."""
    marks = [frame.arrays.get(MASK_KEY, np.zeros(len(frame), bool)) for frame in frames]
    host = Host.from_atoms(frames[0][~marks[0]])
    adsorbates = [frame.positions[mark] for frame, mark in zip(frames, marks, strict=True)]
    cell, move = host.dft_box(np.vstack(adsorbates))
    copies = [frame.copy() for frame in frames]
    for copy, mark in zip(copies, marks, strict=True):
        copy.positions[~mark] = host.positions
        copy.positions += move
        copy.cell, copy.pbc = cell, True
    return copies


def write_poscar(path: Path, atoms: Atoms) -> None:
    """Atoms are grouped by element, in order of first appearance, and fixed ones stay fixed."""
    _, first, element = np.unique(atoms.numbers, return_index=True, return_inverse=True)
    order = np.argsort(first[element], kind="stable")
    fixed = np.zeros((len(atoms), 3), bool)
    for constraint in atoms.constraints:
        if isinstance(constraint, FixAtoms | FixScaled):
            fixed[constraint.index] = getattr(constraint, "mask", True)
    grouped = Atoms(atoms.numbers[order], atoms.positions[order], cell=atoms.cell, pbc=True)
    grouped.constraints = [
        FixScaled(np.flatnonzero((fixed[order] == axes).all(axis=1)), axes)
        for axes in np.unique(fixed[fixed.any(axis=1)], axis=0)
    ]
    ase.io.write(path, grouped, format="vasp", direct=True)


def write_structures(out: Path, hosts: dict[str, Atoms], placed: dict[str, Atoms]) -> None:
    """A POSCAR of each structure, and the placed ones together for `sabatier predict`."""
    folder = out / FOLDER
    folder.mkdir()
    for name, atoms in (hosts | placed).items():
        write_poscar(folder / f"{name}.vasp", atoms)
    if placed:
        frames = [_for_xyz(name, atoms) for name, atoms in placed.items()]
        ase.io.write(folder / "placed.extxyz", frames)
    (folder / CHECKSUMS).write_text("".join(_checksum_lines(folder)), encoding="utf-8")


def is_ours(folder: Path) -> bool:
    """Whether the folder holds nothing but what `write_structures` wrote, so that it may go."""
    if not folder.is_dir():
        return False
    listing = folder / CHECKSUMS
    written = listing.read_bytes().decode(errors="replace") if listing.is_file() else ""
    return all(line in written for line in _checksum_lines(folder))


def _checksum_lines(folder: Path) -> list[str]:
    entries = sorted(folder.iterdir())
    return [
        f"{sha256(entry) if entry.is_file() else 'folder'}  {entry.name}\n"
        for entry in entries
        if entry.name not in (CHECKSUMS, ".DS_Store")
    ]


def _for_xyz(name: str, atoms: Atoms) -> Atoms:
    """Without the host file's own forces and labels, which do not hold for this structure."""
    info: dict[str, Any] = {"id": name, **atoms.info}
    plain = Atoms(atoms.numbers, atoms.positions, cell=atoms.cell, pbc=True, info=info)
    for key in sorted(atoms.arrays.keys() & {MASK_KEY, "initial_magmoms"}):
        plain.new_array(key, atoms.arrays[key])
    plain.constraints = [fixed for fixed in atoms.constraints if isinstance(fixed, FixAtoms)]
    return plain
