"""Alexandria's files: one JSON object whose `entries` are pymatgen ComputedStructureEntries."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from ase import Atoms
from ase.data import atomic_numbers

from sabatier.chemistry.elements import has_open_d_band
from sabatier.data.archives import open_bytes
from sabatier.data.frames import naming_faults
from sabatier.errors import SabatierError
from sabatier.progress import say


def read_entries(path: Path, name: str, only_transition_metals: bool) -> Iterator[Atoms]:
    """Stream the entries, with their uncorrected `energy` and the keys of their `data`."""
    import ijson

    index = skipped = 0
    with naming_faults(lambda: f"{name}, entry {index}", "Alexandria JSON"), open_bytes(path) as f:
        for entry in ijson.items(f, "entries.item", use_float=True):
            sites = entry["structure"]["sites"]
            if any(len(s["species"]) > 1 or s["species"][0].get("occu", 1) < 1 for s in sites):
                raise SabatierError(f"{name}, entry {index} has a site of mixed occupancy")
            numbers = np.array([atomic_numbers[site["species"][0]["element"]] for site in sites])
            if only_transition_metals and not has_open_d_band(numbers).all():
                skipped += 1
            else:
                cell = np.array(entry["structure"]["lattice"]["matrix"])
                info = {**(entry.get("data") or {}), "energy": entry["energy"]}
                positions = np.array([site["abc"] for site in sites]) @ cell
                yield Atoms(numbers=numbers, positions=positions, cell=cell, pbc=True, info=info)
            index += 1
    if skipped:
        say(f"{name}: the element filter left out {skipped:,} of {index:,} entries")
