"""What a study leaves behind: a page, its tables as CSV, and its metrics."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import plotly.express as px

from sabatier.data.tables import write_csv
from sabatier.files import filling, write_json
from sabatier.reports.page import COLOURS, plot_text, write_page
from sabatier.training.studies.study import Figure, Summary

AXES = {
    "e_ads": "Label (eV)",
    "energy_eV": "Predicted (eV)",
    "mae": "MAE (eV)",
    "valid_mae": "Validation MAE (eV)",
    "change": "Change in MAE (eV)",
    "size": "Adsorption energies in training",
    "rattle": "Deviation of each coordinate (Å)",
    "trained_on": "Trained on",
    "tested_on": "Tested on",
    "train_seconds": "Training (CPU s)",
    "predict_ms": "Prediction (CPU ms a structure)",
}
PANEL_HEIGHT = 300


def write_summary(folder: Path, title: str, summary: Summary, **data: pd.DataFrame) -> None:
    """Write report.html, metrics.json and tables/. Tables in `data` are saved, and not shown."""
    with filling(folder) as scratch:
        for name, table in (summary.tables | data).items():
            write_csv(table, scratch / "tables" / f"{slug(name)}.csv")
        write_json(scratch / "metrics.json", headline_metrics(summary))
        write_page(
            scratch / "report.html",
            "study",
            title=title,
            notes=summary.notes,
            tables={name: readable(table) for name, table in summary.tables.items()},
            figures=[(figure.title, draw(figure)) for figure in summary.figures],
        )


def slug(text: object) -> str:
    return re.sub(r"[^\w.]+", "-", str(text).lower()).strip("-")


def headline_metrics(summary: Summary) -> dict[str, dict[str, float]]:
    """The float columns of the first table, under the name of each row."""
    table = next(iter(summary.tables.values()))
    numbers = table.select_dtypes("float")
    text = table.select_dtypes(exclude="number")
    if text.empty or text.duplicated().any():
        text = table.drop(columns=[*numbers.columns, "runs"], errors="ignore")
    names = ["/".join(map(slug, row)) for row in text.to_numpy()]
    return {
        name: {slug(key): round(value, 6) for key, value in row.items() if np.isfinite(value)}
        for name, row in zip(names, numbers.to_dict("records"), strict=True)
    }


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """Floats as text: three decimals, or two significant digits where those would show fewer."""

    def text(value: float) -> str:
        return (
            "" if np.isnan(value) else f"{value:.2g}" if 0 < abs(value) < 0.01 else f"{value:.3f}"
        )

    return table.assign(**{name: table[name].map(text) for name in table.select_dtypes("float")})


def draw(figure: Figure) -> Any:
    text = figure.table.select_dtypes(exclude=["number", "bool"])
    table = figure.table.assign(**{name: text[name].map(plot_text) for name in text})
    options: dict[str, Any] = {"color_discrete_sequence": COLOURS, "template": "none"}
    if figure.kind == "parity":
        options |= {"x": "e_ads", "y": "energy_eV", "hover_name": "id", "opacity": 0.6}
    if figure.kind != "bar":
        options["render_mode"] = "svg"  # browsers allow few WebGL plots on a page
    options |= figure.options | {"labels": AXES | figure.options.get("labels", {})}
    drawn = getattr(px, "scatter" if figure.kind == "parity" else figure.kind)(table, **options)
    drawn.for_each_annotation(lambda label: label.update(text=label.text.partition("=")[2]))
    if figure.kind == "parity":
        ends = [table["e_ads"].min(), table["e_ads"].max()]
        line = {"color": "#8c8c8c", "width": 1}
        drawn.update_traces(marker_size=5).add_scatter(
            x=ends, y=ends, mode="lines", line=line, showlegend=False, row="all", col="all"
        )
    rows = len({tuple(axis.domain) for axis in drawn.select_yaxes()})
    if "text" in options:  # labelled points need room, and their panels may differ in unit
        drawn.update_traces(textposition="top center", textfont_size=11)
        drawn.update_xaxes(matches=None, minorloglabels="complete")
        rows *= 2
    return drawn.update_layout(height=100 + PANEL_HEIGHT * rows, margin_t=40)
