"""The DFT settings that a structure's own keys record."""

import re
import unicodedata
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from ase import Atoms

UNSPECIFIED = "unspecified"

_VASP_CODES = {"PE": "PBE", "RP": "RPBE", "RE": "revPBE", "PS": "PBEsol", "91": "PW91", "CA": "LDA"}
_VASP_CODES |= {"PZ": "LDA", "BF": "BEEF-vdW", "OR": "optPBE", "BO": "optB88", "MK": "optB86b"}
_NAMES = [*_VASP_CODES.values(), "EMT", "SCAN", "r2SCAN", "HSE06", "PBE0", "B3LYP", "mBEEF"]
_SPELLINGS = {name.upper(): name for name in _NAMES} | _VASP_CODES | {"UNSPECIFIED": UNSPECIFIED}

# For each column, the keys that may hold it; the first that is there counts.
_KEYS = {
    "_functional": ("functional", "xc_functional", "metagga", "gga", "xc"),
    "_cutoff": ("encut", "cutoff", "ecut", "ecutwfc"),
    "_hubbard_u": ("hubbard_u", "ldau_luj", "ldauu", "u"),
    "_converged": ("converged",),
}


def functional_name(text: str) -> str:
    """One spelling for each functional: 'rpbe' and VASP's 'RP' are 'RPBE'."""
    text = unicodedata.normalize("NFKC", text).strip(" .")
    if text.upper() in _SPELLINGS:
        return _SPELLINGS[text.upper()]
    base, dash, correction = text.partition("-")
    known = _SPELLINGS.get(base.upper())
    return f"{known}{dash}{correction.upper()}" if known else text


def functional_in(key: str) -> str | None:
    """The one functional that a key such as 'RPBE_adsorp' names."""
    named = {name for name in _NAMES if name.upper() in re.split(r"[^A-Z0-9]+", key.upper())}
    return named.pop() if len(named) == 1 else None


def method_of(frame: Atoms, keys: Mapping[str, Any]) -> dict[str, Any]:
    """The functional, cutoff, +U and convergence, as far as the frame states them."""
    if parameters := getattr(frame.calc, "parameters", None):
        keys = {**parameters, **keys}
    method = {column: keys[key] for column, key in _present(tuple(keys))}
    if isinstance(mode := keys.get("mode"), dict) and "ecut" in mode:  # GPAW
        method["_cutoff"] = mode["ecut"]
    if isinstance(functional := method.pop("_functional", None), str):
        method["_functional"] = functional_name(functional)
    elif keys.get("calculator", getattr(frame.calc, "name", None)) == "emt":
        method["_functional"] = "EMT"
    if isinstance(hubbard := method.get("_hubbard_u"), dict):
        values = {s: u.get("U", 0) if isinstance(u, dict) else u for s, u in hubbard.items()}
        method["_hubbard_u"] = " ".join(f"{s}:{u:g}" for s, u in sorted(values.items()) if u) or "0"
    elif hubbard is not None:
        method["_hubbard_u"] = f"{hubbard:g}" if isinstance(hubbard, int | float) else str(hubbard)
    return method


@lru_cache(maxsize=256)
def _present(keys: tuple[str, ...]) -> list[tuple[str, str]]:
    spelt = {str(key).lower(): key for key in keys}
    found = {column: [spelt[n] for n in names if n in spelt] for column, names in _KEYS.items()}
    return [(column, names[0]) for column, names in found.items() if names]
