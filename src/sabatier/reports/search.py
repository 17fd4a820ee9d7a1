"""The report of a search: the ranking, where it peaks, and what to calculate next."""

from pathlib import Path

import numpy as np
import pandas as pd

from sabatier.chemistry.alloys import ARRANGEMENTS
from sabatier.chemistry.molecules import as_molecule
from sabatier.reports.page import COLOURS, write_page
from sabatier.reports.screening import extrapolation_note
from sabatier.reports.screening_plots import Figure, band
from sabatier.screening.search.judging import Judge

SHOWN_ROWS, PLOTTED_ROWS = 20, 3000
SHARE_AXIS = {"title": {"text": "Sites in the window"}, "tickformat": ".0%", "rangemode": "tozero"}


def readable(rows: pd.DataFrame) -> pd.DataFrame:
    """Candidates with the share and its interval in one cell."""
    shown = rows.filter(["name", "rank", "elements", "arrangement", "seed"])
    shares = rows[["share", "share_low", "share_high"]].to_numpy()
    shown["share"] = [f"{share:.0%} ({low:.0%} to {high:.0%})" for share, low, high in shares]
    return shown.join(rows.filter(["mean_energy_eV", "mean_sigma_eV", "energy_eV", "sigma_eV"]))


def write_search_report(
    judge: Judge, ranking: pd.DataFrame, shortlist: pd.DataFrame, path: Path
) -> None:
    listed = ranking[ranking["rank"].isin(shortlist["rank"])]
    plotted = ranking[:: -(-len(ranking) // PLOTTED_ROWS)]
    landscape = _scatter(plotted, listed, "mean_energy_eV", "Mean adsorption energy ΔE (eV)")
    landscape["layout"] |= {"height": 460, "shapes": [band(*judge.window)]}
    by_element = []
    for symbol in judge.space.elements:
        figure = _scatter(plotted, listed, f"surface_{symbol}", f"{symbol} in the surface")
        figure["layout"] |= {"height": 300, "showlegend": False}
        figure["layout"]["xaxis"] |= {"tickformat": ".0%", "range": [-0.05, 1.05]}
        by_element.append(figure)
    write_page(
        path,
        "search",
        judge=judge,
        adsorbate=as_molecule(judge.adsorbate).name,
        ranking=ranking,
        leader=ranking.iloc[0],
        note=extrapolation_note(ranking["extrapolation"], judge.bundle, "alloys"),
        ranked=readable(ranking[:SHOWN_ROWS]),
        shortlist=readable(shortlist).drop(columns=["elements", "seed"]),
        landscape=landscape,
        by_element=by_element,
    )


def _scatter(rows: pd.DataFrame, listed: pd.DataFrame, column: str, title: str) -> Figure:
    def points(name: str, some: pd.DataFrame) -> Figure:
        return {
            "name": name,
            "mode": "markers",
            "x": some[column].to_numpy(),
            "y": some["share"].to_numpy(),
            "text": [f"{row.rank}. {row.elements}" for row in some.itertuples()],
            "hovertemplate": "%{text}: %{y:.0%}",
        }

    data = [
        points(name, rows[rows["arrangement"] == name])
        | {"marker": {"color": colour, "size": 6, "opacity": 0.6}}
        for name, colour in zip(ARRANGEMENTS, COLOURS, strict=False)
    ]
    low, high = np.abs(
        listed[["share_low", "share_high"]].to_numpy().T - listed["share"].to_numpy()
    )
    bars = {"array": high, "arrayminus": low, "color": "#8c95a3", "thickness": 1, "width": 0}
    rings = {"symbol": "circle-open", "color": "#1c2430", "size": 11}
    data.append(points("short list", listed) | {"marker": rings, "error_y": bars})
    axes = {"xaxis": {"title": {"text": title}, "zeroline": False}, "yaxis": SHARE_AXIS}
    return {"data": data, "layout": axes}
