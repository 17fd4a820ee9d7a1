"""The figures of the screening report, as Plotly dicts. `sites` has one scored row a site."""

from typing import Any

import numpy as np
import pandas as pd
from ase.data import chemical_symbols

from sabatier.chemistry.sites import KINDS
from sabatier.reports.page import COLOURS
from sabatier.screening.screen import Screening
from sabatier.screening.window import NEAR_OPTIMAL, Window

Figure = dict[str, Any]

ENERGY = "Adsorption energy ΔE (eV)"
BAND = {
    "type": "rect",
    "fillcolor": "#ffe94d",
    "opacity": 0.3,
    "line": {"width": 0},
    "layer": "below",
}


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
