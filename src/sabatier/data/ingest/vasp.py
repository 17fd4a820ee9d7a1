"""The last step of a VASP run, with its settings, convergence and d-band centres."""

import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from ase import Atoms

from sabatier.chemistry.elements import has_open_d_band
from sabatier.data.archives import open_text, plain_name
from sabatier.data.frames import frame_batches, naming_faults
from sabatier.data.ingest.methods import functional_name
from sabatier.errors import SabatierError

_DISPERSION = {"1": "D2", "10": "D2", "11": "D3", "12": "D3(BJ)", "13": "D4", "2": "TS", "20": "TS"}
_OUTCAR_TAGS = re.compile(r"\b(GGA|METAGGA|LHFCALC|IVDW|ENCUT|NSW|NELM|IBRION) *= *([^\s;]+)")


def is_output(path: Path) -> bool:
    name = plain_name(path).lower()
    return name.startswith("outcar") or name.endswith("vasprun.xml")


def read_run(path: Path, name: str) -> list[Atoms]:
    """One structure, whose `energy` is extrapolated to zero smearing."""
    is_xml = plain_name(path).lower().endswith(".xml")
    with naming_faults(lambda: name, "VASP output"), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # non-convergence is recorded, and the gate reports it
        return [_read_vasprun(path) if is_xml else _read_outcar(path, name)]


def _read_vasprun(path: Path) -> Atoms:
    from pymatgen.electronic_structure.core import OrbitalType
    from pymatgen.io.vasp import Vasprun

    run = Vasprun(path, parse_eigen=False, parse_potcar_file=False)
    last = run.final_structure
    frame = Atoms(last.atomic_numbers, last.cart_coords, cell=last.lattice.matrix, pbc=True)
    tags = {**run.parameters, **run.incar}
    frame.info = {
        "energy": float(run.final_energy),
        "functional": _functional(tags, " ".join(run.potcar_symbols)),
        "encut": float(tags.get("ENCUT") or tags["ENMAX"]),
        "hubbard_u": run.hubbards if tags.get("LDAU") else {},
        "converged": bool(run.converged),
    }
    if getattr(run, "pdos", None) and not run.dos_has_errors:
        dos = run.complete_dos
        centres = np.full(len(frame), np.nan)
        for atom in np.flatnonzero(has_open_d_band(frame.numbers)):
            centres[atom] = dos.get_band_center(band=OrbitalType.d, sites=[last[atom]])
        frame.new_array("d_band_center", centres)
    return frame


def _read_outcar(path: Path, name: str) -> Atoms:
    frames = [frame for batch in frame_batches(path, name, only_last=True) for frame in batch()]
    if not frames:
        raise SabatierError(f"{name} is cut short: it holds no finished step")
    with open_text(path) as stream:
        text = stream.read()
    tags = dict(_OUTCAR_TAGS.findall(text))
    potentials = re.findall(r"TITEL *= *(\S+) +([A-Z][a-z]?)", text)
    hubbard = re.search(r"LDAUU *=((?: +-?[\d.]+)+)", text)
    relaxing = int(tags["NSW"]) > 1 and int(tags["IBRION"]) in (1, 2, 3)
    electronic_steps = int(re.findall(r"Iteration +\d+ *\( *(\d+)\)", text)[-1])
    frames[0].info = {
        "functional": _functional(tags, " ".join(family for family, _ in potentials)),
        "encut": float(tags["ENCUT"]),
        "hubbard_u": {
            element: float(value)
            for (_, element), value in zip(
                potentials, hubbard[1].split() if hubbard else [], strict=False
            )
        },
        "converged": "General timing" in text
        and electronic_steps < int(tags["NELM"])
        and (not relaxing or "reached required accuracy" in text),
    }
    return frames[0]


def _functional(tags: dict[str, Any], potentials: str) -> str:
    def stated(tag: str) -> str:
        value = str(tags.get(tag, "")).strip()
        return "" if value.upper() in ("--", "F", ".FALSE.", "FALSE", "NONE", "0") else value

    # With no GGA tag, VASP uses the functional that its pseudopotentials were made with.
    default = "PBE" if "PBE" in potentials else "PW91" if "GGA" in potentials else "LDA"
    name = functional_name(stated("METAGGA") or stated("GGA") or default)
    if stated("LHFCALC"):
        name = f"hybrid {name}"
    if dispersion := stated("IVDW"):
        name += f"-{_DISPERSION.get(dispersion, f'IVDW{dispersion}')}"
    return name
