"""What the page needs to draw a host in 3D, with a coloured mark on each site."""

from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from ase.data import chemical_symbols, covalent_radii

from sabatier.chemistry.sites import KINDS, Sites
from sabatier.screening.screen import Screening
from sabatier.screening.window import Window

# Atoms are muted, so that the sites carry the colour.
ATOM_COLOURS = ["#c9cfda", "#76839a", "#46505f", "#8fa89f", "#a394b5", "#ece6d8", "#7d6f78"]
OWN_COLOURS = {"Au": "#c4b588", "Cu": "#b08f7e", "O": "#b5797b"}
SCALE = ["#2c3e9e", "#2f8fd0", "#8ed6d0", "#ffe94d", "#fba23c", "#e5462f", "#9c1039"]
# A mark rests on its atoms, however high the adsorbate is. By the number of atoms, in Å.
MARK_HEIGHTS = np.array([0, 1.45, 1.05, 0.95, 0.9])


def host_picture(screening: Screening, rows: pd.DataFrame, window: Window | None) -> dict[str, Any]:
    """`rows` has one scored row for each site."""
    sites, host, energy = screening.sites, screening.sites.host, rows["energy_eV"].to_numpy()
    marks = sites.centres + MARK_HEIGHTS[np.minimum(sites.sizes, 4), None] * sites.normal
    if host.periodic.any():
        marks -= (
            np.floor(marks @ np.linalg.inv(host.lattice) + 1e-6) * host.periodic
        ) @ host.lattice
    shown = _visible_atoms(sites)
    elements, element, counts = np.unique(host.numbers, return_inverse=True, return_counts=True)
    symbols, spare = np.array(chemical_symbols)[elements], cycle(ATOM_COLOURS)
    colours = {s: OWN_COLOURS.get(s) or next(spare) for s in symbols[np.argsort(-counts)]}
    middle = window.middle if window else (energy.min() + energy.max()) / 2
    span = max(np.quantile(np.abs(energy - middle), 0.98), 0.05)
    eye = np.array([0.8, 0.45, 0.4])
    up = np.array([0.0, 0.0, 1.0])
    if host.form == "slab":
        up = host.up * np.sign(sites.normal[0] @ host.up)
        ahead = host.lattice[host.periodic][0]
        eye = up + 0.6 * np.cross(ahead / np.linalg.norm(ahead), up)
    centre = (host.positions.min(axis=0) + host.positions.max(axis=0)) / 2
    return {
        "elements": [
            {"symbol": symbol, "colour": colours[symbol], "radius": radius}
            for symbol, radius in zip(symbols, covalent_radii[elements], strict=True)
        ],
        "atoms": {
            "at": (host.positions[shown] - centre).round(2).tolist(),
            "element": element[shown].tolist(),
        },
        "sites": {
            "at": (marks[rows["site"]] - centre).round(2).tolist(),
            **rows[["site", "kind", "elements", "energy_eV", "sigma_eV"]].round(3).to_dict("list"),
        },
        "kinds": [kind for kind in KINDS if (rows["kind"] == kind).any()],
        "scale": SCALE,
        "ticks": np.linspace(middle - span, middle + span, 5).round(3).tolist(),
        "eye": eye.tolist(),
        "up": up.tolist(),
    }


def _visible_atoms(sites: Sites) -> np.ndarray:
    """All atoms of a small host; of a large one, those in a site and their neighbours."""
    shown = np.full(len(sites.host.numbers), len(sites.host.numbers) <= 2000)
    exposed = np.unique(sites.atoms[sites.atoms >= 0])
    near = sites.surroundings
    close = np.linalg.norm(near.vectors[near.row[exposed]], axis=-1) < 3.3
    shown[exposed] = shown[near.atoms[near.row[exposed]][close]] = True
    return shown
