"""The figures of a design report, as Plotly dictionaries."""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from ase.data import atomic_numbers

from sabatier.chemistry.elements import element_property
from sabatier.reports.page import COLOURS, plot_text
from sabatier.screening.design.criteria import Criterion
from sabatier.screening.design.protocol import Comparison
from sabatier.screening.design.study import Design, Validation

Figure = dict[str, Any]
BLUE, ORANGE, GREEN, GREY = COLOURS[0], COLOURS[1], COLOURS[2], COLOURS[6]
LEGEND = {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"}
SHOWN_POINTS = 3000
CHANCE_COLOURS = [[0, "#f7fbff"], [0.5, "#6baed6"], [1, "#08306b"]]


def _axis(title: str, **more: Any) -> dict[str, Any]:
    return {"title": {"text": plot_text(title)}, **more}


def _points(x: Any, y: Any, name: str, text: Any = None, **marker: Any) -> dict[str, Any]:
    trace = {"type": "scatter", "mode": "markers", "x": list(x), "y": list(y), "name": name}
    return trace | {"marker": marker, "text": text}


def _names(design: Design, rows: pd.DataFrame) -> list[str]:
    cells = rows[design.model.table.space.columns].to_numpy()
    return [plot_text(" · ".join(row)) for row in cells]


def _bounds(criterion: Criterion, axis: str) -> list[dict[str, Any]]:
    other = "y" if axis == "x" else "x"
    return [
        {"type": "line", f"{axis}0": bound, f"{axis}1": bound, f"{other}ref": "paper"}
        | {f"{other}0": 0, f"{other}1": 1, "line": {"color": GREY, "dash": "dot", "width": 1.5}}
        for bound in (criterion.low, criterion.high)
        if np.isfinite(bound)
    ]


def _periodic_order(symbol: str) -> tuple[float, int]:
    return element_property("group")[atomic_numbers[symbol]], atomic_numbers[symbol]


def heat_map(design: Design, column: str, title: str) -> Figure:
    """`column` over the first two sites, for the likeliest untried catalyst in each cell."""
    table = design.model.table
    space, tried = table.space, table.space.decode(table.space.canonical(table.combinations))
    axes = space.columns[:2]
    best = design.candidates.drop_duplicates(axes)
    both = pd.concat([best[axes], tried[axes]])

    def cells(rows: pd.DataFrame) -> tuple[list[str], list[str]]:
        """Across and down; one site without categories is a single row."""
        first, *second = ([plot_text(cell) for cell in rows[axis]] for axis in axes)
        return (second[0], first) if second else (first, [" "] * len(first))

    titles = axes[::-1] if len(axes) > 1 else [axes[0], ""]
    across, down = (
        sorted(set(labels), key=_periodic_order if title in space.sites else None)
        for labels, title in zip(cells(both), titles, strict=True)
    )
    values = np.full((len(down), len(across)), np.nan)
    names = np.full(values.shape, "", dtype=object)
    x, y = cells(best)
    places = pd.Index(down).get_indexer(y), pd.Index(across).get_indexer(x)
    values[places], names[places] = best[column].round(3), _names(design, best)
    if space.symmetric and len(space.sites) > 1:
        for row, column_at in zip(*places, strict=True):
            if across[column_at] in down and down[row] in across:
                mirror = down.index(across[column_at]), across.index(down[row])
                if np.isnan(values[mirror]):
                    values[mirror], names[mirror] = values[row, column_at], names[row, column_at]

    chance = column == "probability"
    heat = {"type": "heatmap", "x": across, "y": down, "z": values.tolist(), "text": names.tolist()}
    heat |= {"hovertemplate": "%{text}: %{z}<extra></extra>", "hoverongaps": False, "xgap": 1}
    heat |= {"ygap": 1, "colorbar": {"title": {"text": plot_text(title), "side": "right"}}}
    heat |= {"colorscale": CHANCE_COLOURS, "zmin": 0} if chance else {"colorscale": "Viridis"}
    marks = [
        _points(*cells(tried[~table.hits]), "calculated", color=GREY, size=5),
        _points(*cells(tried[table.hits]), "calculated hit", color=ORANGE, symbol="star", size=10),
    ]
    style = {"type": "category", "showgrid": False, "dtick": 1, "categoryorder": "array"}
    layout = {
        "xaxis": _axis(titles[0], categoryarray=across, range=[-0.5, len(across) - 0.5], **style),
        "yaxis": _axis(titles[1], categoryarray=down, range=[len(down) - 0.5, -0.5], **style),
        "height": max(260, 140 + (20 if chance else 16) * len(down)),
        "legend": LEGEND,
    }
    return {"data": [heat, *marks] if chance else [heat], "layout": layout}


def pareto_plots(design: Design) -> list[Figure]:
    """The candidates' predictions, for each two of the first four targets."""
    candidates = design.candidates
    shown = candidates.iloc[:: len(candidates) // SHOWN_POINTS + 1]
    layers: list[tuple[pd.DataFrame, str, dict[str, Any]]] = [
        (shown, "untried", {"color": "#c9d0da", "size": 4}),
        (candidates[candidates["pareto"]][:SHOWN_POINTS], "Pareto front", {"color": BLUE}),
        (design.batch, "next batch", {"color": ORANGE, "symbol": "diamond", "size": 9}),
    ]
    return [
        {
            "data": [
                _points(
                    rows[f"{x.name}_predicted"].round(3),
                    rows[f"{y.name}_predicted"].round(3),
                    name,
                    _names(design, rows),
                    **marker,
                )
                for rows, name, marker in layers
            ],
            "layout": {
                "xaxis": _axis(x.name, zeroline=False),
                "yaxis": _axis(y.name, zeroline=False),
                "shapes": _bounds(x, "x") + _bounds(y, "y"),
                "legend": LEGEND,
            },
        }
        for x, y in combinations(design.model.table.criteria.each[:4], 2)
    ]


def parity_plot(design: Design, at: int) -> Figure:
    table, ours = design.validation.table, design.validation.ours
    criterion, true, median = table.criteria.each[at], table.values[:, at], ours.median[:, at]
    names = _names(design, table.space.decode(table.combinations))
    points = _points(true, median.round(3), "", names, color=BLUE, size=6)
    points["error_y"] = {
        "array": (ours.high[:, at] - median).round(3),
        "arrayminus": (median - ours.low[:, at]).round(3),
        "color": "#c9d0da",
        "thickness": 1,
        "width": 0,
    }
    return {
        "data": [_diagonal(np.nanmin(true), np.nanmax(true)), points],
        "layout": {
            "xaxis": _axis(f"{criterion.name}, DFT", zeroline=False),
            "yaxis": _axis("held-out prediction", zeroline=False),
            "shapes": _bounds(criterion, "x") + _bounds(criterion, "y"),
            "showlegend": False,
            "height": 340,
        },
    }


def _diagonal(low: float, high: float) -> dict[str, Any]:
    line = {"color": GREY, "width": 1}
    return {"x": [low, high], "y": [low, high], "mode": "lines", "line": line, "hoverinfo": "skip"}


def reliability_plot(validation: Validation) -> Figure:
    table = validation.table
    rows = pd.DataFrame({"stated": validation.ours.probability, "hit": table.hits})[table.complete]
    bands = rows.groupby(np.digitize(rows["stated"], [0.05, 0.2, 0.4, 0.6, 0.8]))
    means, counts = bands.mean(), [str(count) for count in bands.size()]
    points = _points(means["stated"], means["hit"], "", counts, color=BLUE, size=10)
    return {
        "data": [_diagonal(0, 1), points | {"mode": "markers+text", "textposition": "top center"}],
        "layout": {
            "xaxis": _axis("stated probability", range=[-0.05, 1.05]),
            "yaxis": _axis("share of true hits", range=[-0.05, 1.12]),
            "showlegend": False,
            "height": 320,
        },
    }


def importance_plot(design: Design, target: str) -> Figure:
    rows = design.importance[design.importance["target"] == target]
    rows = rows.nlargest(8, "importance")[::-1]
    bars = {"type": "bar", "orientation": "h", "x": rows["importance"].round(3).tolist()}
    return {
        "data": [bars | {"y": [plot_text(name) for name in rows["feature"]]}],
        "layout": {"xaxis": _axis(f"importance for {target}"), "height": 280},
    }


def comparison_plot(comparison: Comparison, target: str) -> Figure:
    rows = comparison.splits[comparison.splits["target"] == target]
    errors = rows.groupby("model")["RMSE"]
    boxes = [
        {"type": "box", "name": name, "x": errors.get_group(name).round(3).tolist()}
        | {"marker": {"color": ORANGE if name == comparison.chosen else BLUE}, "boxpoints": False}
        for name in errors.median().sort_values(ascending=False).index
    ]
    reach = 2.5 * errors.median().max()  # one wild split must not flatten every box
    axis = _axis(f"RMSE of {target}", range=[0, min(1.05 * rows["RMSE"].max(), reach)])
    return {"data": boxes, "layout": {"xaxis": axis, "showlegend": False, "height": 420}}
