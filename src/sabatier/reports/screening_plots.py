"""The figures of the screening report, as Plotly dicts. `sites` has one scored row a site."""

from typing import Any

import numpy as np
import pandas as pd
from ase.data import chemical_symbols, covalent_radii

from sabatier.chemistry.sites import KINDS
from sabatier.reports.page import COLOURS
from sabatier.screening.screen import Screening
from sabatier.screening.window import NEAR_OPTIMAL, Window

Figure = dict[str, Any]

ENERGY = "Adsorption energy ΔE (eV)"
# Atoms are muted, so that the sites carry the colour.
ATOM_COLOURS = ["#c3c9d4", "#6b7686", "#a89a8c", "#3b4452", "#8aa39b", "#9d8fae", "#e6e1d6"]
SCALE = ["#2c3e9e", "#2f8fd0", "#8ed6d0", "#ffe94d", "#fba23c", "#e5462f", "#9c1039"]
BAND = {
    "type": "rect",
    "fillcolor": "#ffe94d",
    "opacity": 0.3,
    "line": {"width": 0},
    "layer": "below",
}


def host_picture(screening: Screening, sites: pd.DataFrame, window: Window | None) -> Figure:
    """The page's script turns each trace's `balls` into a mesh of spheres."""
    host, energy = screening.sites.host, sites["energy_eV"].to_numpy()
    shown = _visible_atoms(screening)
    elements, counts = np.unique(host.numbers, return_counts=True)
    data = [
        {
            "name": chemical_symbols[number],
            "color": ATOM_COLOURS[rank % len(ATOM_COLOURS)],
            "hoverinfo": "skip",
            "balls": {
                "centres": host.positions[shown & (host.numbers == number)].round(2).tolist(),
                "radius": 1.03 * covalent_radii[number],
            },
        }
        for rank, number in enumerate(elements[np.argsort(-counts, kind="stable")])
    ]
    # Marks rest on the atoms, wherever in its cell a site lies and however high its molecule.
    found, index = screening.sites, sites["site"].to_numpy()
    heights = np.array([0, 1.5, 0.95, 0.75, 0.7])[np.minimum(found.sizes, 4), None]
    marks = (found.centres + heights * found.normal)[index]
    for kind, rows in _groups(sites["kind"]):
        labels = [
            f"site {row.site}: {kind} {row.elements}<br>{row.energy_eV:.2f} ± {row.sigma_eV:.2f} eV"
            for row in sites.iloc[rows].itertuples()
        ]
        balls = {
            "centres": marks[rows].round(2).tolist(),
            "radius": 0.3 if kind == "bridge" else 0.4,
        }
        balls |= {"values": energy[rows].round(3).tolist(), "labels": labels}
        data.append({"name": kind, "coloraxis": "coloraxis", "hoverinfo": "text", "balls": balls})
    middle = window.middle if window else (energy.min() + energy.max()) / 2
    span = max(np.quantile(np.abs(energy - middle), 0.98), 0.05)
    eye = np.array([1.25, 0.72, 0.58])
    if host.form == "slab":
        eye = 1.9 * found.normal[0] @ host.up * host.up + [0.2, -1.2, 0]
    hidden = {"visible": False}
    layout = {
        "height": 600,
        "margin": {"l": 0, "r": 0, "t": 0, "b": 0},
        "legend": {"x": 0, "y": 0.95, "tracegroupgap": 0},
        "coloraxis": {
            "colorscale": list(zip(np.linspace(0, 1, len(SCALE)), SCALE, strict=True)),
            "cmin": middle - span,
            "cmax": middle + span,
            "colorbar": {
                "title": {"text": "ΔE (eV)"},
                "len": 0.7,
                "thickness": 14,
                "outlinewidth": 0,
            },
        },
        "scene": {
            **dict.fromkeys(["xaxis", "yaxis", "zaxis"], hidden),
            "aspectmode": "data",
            "dragmode": "orbit",
            "camera": {"eye": dict(zip("xyz", eye, strict=True))},
        },
    }
    return {"data": data, "layout": layout}


def _visible_atoms(screening: Screening) -> np.ndarray:
    """All atoms of a small host; of a large one, those in a site and their neighbours."""
    sites = screening.sites
    shown = np.full(len(screening.host), len(screening.host) <= 1000)
    exposed = np.unique(sites.atoms[sites.atoms >= 0])
    near = sites.surroundings
    close = np.linalg.norm(near.vectors[near.row[exposed]], axis=-1) < 3.3
    shown[exposed] = shown[near.atoms[near.row[exposed]][close]] = True
    return shown


def _groups(kinds: pd.Series) -> list[tuple[str, np.ndarray]]:
    return [(kind, rows) for kind in KINDS if len(rows := np.flatnonzero(kinds == kind))]


def band(low: float, high: float) -> Figure:
    return BAND | {"x0": low, "x1": high, "y0": 0, "y1": 1, "yref": "paper"}


def _colour(kind: str) -> Figure:
    return {"color": COLOURS[KINDS.index(kind)]}


def by_kind(sites: pd.DataFrame, window: Window | None) -> Figure:
    energy = sites["energy_eV"].to_numpy()
    edges = np.histogram_bin_edges(energy, 40, (energy.min() - 0.05, energy.max() + 0.05))
    data = [
        {
            "type": "bar",
            "name": kind,
            "x": (edges[1:] + edges[:-1]) / 2,
            "y": np.histogram(energy[rows], edges)[0],
            "marker": _colour(kind),
        }
        for kind, rows in _groups(sites["kind"])
    ]
    layout = {
        "barmode": "stack",
        "bargap": 0.08,
        "showlegend": True,
        "xaxis": {"title": {"text": ENERGY}, "zeroline": False},
        "yaxis": {"title": {"text": "Sites"}},
        "shapes": [band(*window)] if window else [],
    }
    return {"data": data, "layout": layout}


def by_element(screening: Screening, sites: pd.DataFrame, window: Window | None) -> Figure:
    """A box for the sites that touch each element, beside one another by kind."""
    atoms = screening.sites.atoms[sites["site"].to_numpy()]
    numbers = np.where(atoms < 0, 0, screening.sites.host.numbers[atoms])
    energy, data = sites["energy_eV"].to_numpy(), []
    for kind, rows in _groups(sites["kind"]):
        present = np.unique(numbers[rows][numbers[rows] > 0])
        touching = [energy[rows][(numbers[rows] == number).any(axis=1)] for number in present]
        quantiles = np.array([np.quantile(values, np.linspace(0, 1, 5)) for values in touching])
        box = dict(
            zip(["lowerfence", "q1", "median", "q3", "upperfence"], quantiles.T, strict=True)
        )
        symbols = [chemical_symbols[number] for number in present]
        data.append({"type": "box", "name": kind, "y": symbols, "marker": _colour(kind), **box})
    layout = {
        "boxmode": "group",
        "showlegend": True,
        "xaxis": {"title": {"text": ENERGY}, "zeroline": False},
        "yaxis": {"categoryorder": "category descending"},
        "shapes": [band(*window)] if window else [],
    }
    return {"data": [trace | {"orientation": "h"} for trace in data], "layout": layout}


def log_activity(free_energy: np.ndarray) -> np.ndarray:
    """log₁₀ of the exchange current at 300 K over its peak, for one step with Langmuir coverage."""
    return (np.log(2) - np.logaddexp(0, np.abs(free_energy) / 0.02585)) / np.log(10)


def volcano(sites: pd.DataFrame) -> Figure:
    free_energy = sites["free_energy_eV"].to_numpy()
    reach = max(np.abs(free_energy).max() + 0.05, 0.3)
    line = np.linspace(-reach, reach, 201)
    data: list[Figure] = [
        {
            "x": line,
            "y": log_activity(line),
            "line": {"color": "#c9d0da"},
            "showlegend": False,
            "hoverinfo": "skip",
        }
    ]
    for kind, rows in _groups(sites["kind"]):
        values, counts = np.unique(free_energy[rows].round(2), return_counts=True)
        data.append(
            {
                "name": kind,
                "mode": "markers",
                "x": values,
                "y": log_activity(values),
                "text": counts.astype(str).tolist(),
                "hovertemplate": "%{text} at %{x:.2f} eV",
                "marker": _colour(kind)
                | {"size": 4 + 110 * np.sqrt(counts / len(sites)).clip(max=0.3), "opacity": 0.65},
            }
        )
    layout = {
        "xaxis": {"title": {"text": "ΔG<sub>H</sub> (eV)"}},
        "yaxis": {"title": {"text": "log₁₀ of relative exchange current"}, "zeroline": False},
        "legend": {"itemsizing": "constant"},
        "shapes": [band(-NEAR_OPTIMAL, NEAR_OPTIMAL)],
    }
    return {"data": data, "layout": layout}
