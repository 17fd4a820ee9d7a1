"""A small invented DFT archive whose energies follow the trends of real metals."""

import ase.io
import numpy as np
import yaml
from ase import Atoms
from ase.build import add_adsorbate, bulk, fcc111

BULK = {"Pt": -6.1, "Pd": -5.2, "Au": -3.2, "Ag": -2.7, "Ir": -8.8}
BINDING = {"Pt": -0.5, "Pd": -0.55, "Au": 0.25, "Ag": 0.3, "Ir": -0.45}
CENTRE = {"Pt": -2.1, "Pd": -1.6, "Au": -3.2, "Ag": -3.7, "Ir": -2.0}
PAIRS = [("Pt", "Pd"), ("Au", "Ag"), ("Pt", "Au"), ("Ir", "Pd"), ("Ir", "Pt")]
HEIGHTS = {"fcc": 0.9, "bridge": 1.1, "ontop": 1.55}
H2 = -6.76


def host(seed):
    slab = fcc111("Pt", (3, 3, 3 + seed % 2), a=3.95, vacuum=8.0)
    slab.symbols = np.random.default_rng(seed).choice(PAIRS[seed % len(PAIRS)], len(slab))
    slab.info["energy"] = 0.93 * sum(BULK[symbol] for symbol in slab.symbols)
    return slab


def adsorbed(seed, site="fcc"):
    slab = host(seed)
    add_adsorbate(slab, "H", HEIGHTS[site], site)
    near = slab.get_distances(-1, range(len(slab) - 1), mic=True) < 2.1
    label = round(np.mean([BINDING[s] for s in slab.symbols[:-1][near]]) + 0.001 * seed, 4)
    slab.info = {"ad": label, "energy": slab.info["energy"] + H2 / 2 + label}
    del slab.arrays["tags"]
    return slab


def adsorptions(count=30):
    return [adsorbed(seed, list(HEIGHTS)[seed % 3]) for seed in range(count)]


def crystal(seed):
    cell = bulk("Pt", a=3.95, cubic=True).repeat((1 + seed % 3, 1, 1))
    cell.symbols = np.random.default_rng(seed).choice(PAIRS[seed % len(PAIRS)], len(cell))
    cell.rattle(0.01, seed=seed)
    cell.info["energy"] = sum(BULK[symbol] for symbol in cell.symbols) - 0.01 * seed
    cell.new_array("d_band_center", np.array([CENTRE[symbol] for symbol in cell.symbols]))
    return cell


def hydrogen():
    return Atoms("H2", [[5, 5, 5], [5, 5, 5.75]], cell=[10] * 3, pbc=True, info={"energy": H2})


def labels(frames):
    return [frame.info["ad"] for frame in frames]


def write(path, frames):
    path.parent.mkdir(parents=True, exist_ok=True)
    for frame in [frames] if isinstance(frames, Atoms) else frames:
        frame.info.pop("adsorbate_info", None)
    ase.io.write(path, frames)
    return path


def card(path, **keys):
    path.write_text(yaml.safe_dump(keys))
    return path


def write_outcar(folder, frame, gga="PE", encut=400, converged=True):
    """The lines of an OUTCAR that are read, in VASP's layout."""
    frame = frame[np.argsort(frame.numbers, kind="stable")]
    counts = {symbol: list(frame.symbols).count(symbol) for symbol in frame.symbols}
    energy = frame.info["energy"]

    def numbers(rows):
        return [" ".join(f"{x:14.8f}" for x in [*row, 0, 0, 0]) for row in rows]

    lines = [
        *[f" POTCAR:    PAW_PBE {symbol} 06Sep2000" for symbol in counts] * 2,
        *[f"   TITEL  = PAW_PBE {symbol} 06Sep2000" for symbol in counts],
        "   ions per type = " + " ".join(map(str, counts.values())),
        f"   ENCUT  =  {encut:.1f} eV",
        "   NELM   =     60;   NELMIN=  2",
        "   NSW    =    100    number of steps for IOM",
        "   IBRION =      2    ionic relax",
        f"   GGA     =    {gga}    GGA type",
        "----------------------------------------- Iteration    1(  12)  ------",
        "      direct lattice vectors                 reciprocal lattice vectors",
        *numbers(frame.cell),
        " POSITION                                       TOTAL-FORCE (eV/Angst)",
        " " + "-" * 83,
        *numbers(frame.positions),
        "  FREE ENERGIE OF THE ION-ELECTRON SYSTEM (eV)",
        "  " + "-" * 51,
        f"  free  energy   TOTEN  =  {energy - 0.01:.8f} eV",
        "",
        f"  energy  without entropy=  {energy + 0.01:.8f}  energy(sigma->0) =  {energy:.8f}",
        " reached required accuracy - stopping structural energy minimisation" * converged,
        " General timing and accounting informations for this job:",
    ]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "OUTCAR").write_text("\n".join(lines) + "\n")
