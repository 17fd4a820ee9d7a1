"""The report of one screened host."""

from pathlib import Path

import numpy as np
import pandas as pd

from sabatier.models.bundle import Bundle
from sabatier.reports import screening_plots as plots
from sabatier.reports.host_picture import host_picture
from sabatier.reports.page import write_page
from sabatier.screening.screen import Screening
from sabatier.screening.window import Window

MEANINGS = {
    "molecule": "this adsorbate",
    "slab": "slabs",
    "particle": "particles",
    "size": "particles of this size",
    "shape": "sites with these coordination numbers",
    "composition": "alloys of this many elements",
    "coverage": "this coverage",
    "radical": "any lone atom or radical",
}


def extrapolation_note(marks: pd.Series, bundle: Bundle, things: str = "sites") -> str:
    """What the model has not seen, in a sentence; '' if it has seen it all."""
    found = {mark for text in marks.unique() for mark in text.split()}
    if not found:
        return ""
    domain = bundle.manifest.domain
    hosts = ["slabs"] * domain.has_slabs
    if sizes := sorted(set(domain.particle_sizes)):
        hosts.append(f"particles of {' to '.join(map(str, sizes))} atoms")
    unseen = [meaning for mark, meaning in MEANINGS.items() if mark in found]
    unseen += sorted(found - MEANINGS.keys())
    advice = "Sigma is wider there, but no DFT result has checked it."
    if "radical" in found:
        advice = "Do not rely on these energies: train a model on this adsorbate."
    return (
        f"The model is extrapolating for {(marks != '').sum():,} of {len(marks):,} {things}. "
        f"It was trained on {' and '.join(hosts)}, and has not seen {', or '.join(unseen)}. "
        + advice
    )


def best_table(screening: Screening, rows: list[int], window: Window | None) -> pd.DataFrame:
    """These rows for reading, under the names of their structure files."""
    table = screening.table.iloc[rows]
    names = [
        f"{rank:0{len(str(len(rows)))}}-{kind}-{elements}"
        for rank, (kind, elements) in enumerate(table[["kind", "elements"]].to_numpy(), 1)
    ]
    wanted = ["site", "atoms", "binding_atom", "pose", "energy_eV", "sigma_eV", "free_energy_eV"]
    shown = table.filter(wanted).reset_index(drop=True)
    shown.insert(0, "name", names)
    if window:
        chances = window.chance(shown["energy_eV"].to_numpy(), shown["sigma_eV"].to_numpy())
        shown["in_window"] = [f"{chance:.0%}" for chance in chances]
    return shown


def write_screening_report(
    screening: Screening, window: Window | None, best: pd.DataFrame, origin: str, path: Path
) -> None:
    table, shift = screening.table, screening.free_energy_shift
    scored = table.sort_values("energy_eV").dropna(subset="energy_eV").drop_duplicates("site")
    values = {}
    if len(scored):
        energy, sigma = scored["energy_eV"].to_numpy(), scored["sigma_eV"].to_numpy()
        values = {
            "functional": scored["functional"].iloc[0],
            "lowest": scored.iloc[0],
            "sigma": np.median(sigma),
            "median": np.median(energy),
            "inside": window and window.holds(energy).mean(),
            "expected": window and window.chance(energy, sigma).mean(),
            "picture": host_picture(screening, scored, window),
            "by_kind": plots.by_kind(scored, window),
            "by_element": plots.by_element(screening, scored, window),
            "volcano": shift is not None and plots.volcano(scored),
        }
    write_page(
        path,
        "screening",
        screening=screening,
        formula=screening.host.get_chemical_formula(),
        origin=origin,
        window=window,
        best=best,
        note=extrapolation_note(table["extrapolation"], screening.bundle),
        problems=table["problem"].value_counts().drop("", errors="ignore")[:5],
        is_scored=len(scored) > 0,
        **values,
    )
