"""The design report: what to calculate next, and how far the ranking can be trusted."""

from pathlib import Path

import pandas as pd

from sabatier.reports import design_plots as plots
from sabatier.reports.page import write_page
from sabatier.screening.design.elements import PAPER_FEATURES
from sabatier.screening.design.protocol import SCORES
from sabatier.screening.design.study import Design

SHOWN_ROWS = 25


def _percent(chance: float) -> str:
    return ">99%" if chance > 0.99 else "<1%" if chance < 0.01 else f"{chance:.0%}"


def readable(design: Design, rows: pd.DataFrame) -> pd.DataFrame:
    """Candidates with each prediction and its interval in one cell."""
    table = design.model.table
    shown = rows[["rank", *table.space.columns]].copy()
    shown["probability"] = [_percent(chance) for chance in rows["probability"]]
    for name in table.criteria.names:
        values = rows[[f"{name}_predicted", f"{name}_low", f"{name}_high"]].to_numpy()
        shown[name] = [f"{mid:z.2f} ({low:z.2f} to {high:z.2f})" for mid, low, high in values]
    if rows["extrapolation"].any():
        shown["extrapolation"] = ["yes" if flag else "" for flag in rows["extrapolation"]]
    return shown


def _wide(scores: pd.DataFrame) -> pd.DataFrame:
    """One row for each model, with the mean scores of each target side by side."""
    means = scores.groupby(["model", "target"], sort=False)[SCORES].mean()
    columns = {
        f"{score.replace('R2', 'R²')}, {target}": means.xs(target, level="target")[score]
        for target in scores["target"].unique()
        for score in SCORES
    }
    return pd.DataFrame(columns).reset_index()


def write_design_report(design: Design, path: Path) -> None:
    checked, targets = design.validation, design.model.table.criteria.names
    candidates, comparison = design.candidates, checked.comparison
    write_page(
        path,
        "design",
        design=design,
        summary=design.summary(),
        batch=readable(design, design.batch),
        ranked=readable(design, candidates[:SHOWN_ROWS]),
        front=readable(design, candidates[candidates["pareto"]][:SHOWN_ROWS]),
        chance_map=plots.heat_map(design, "probability", "probability"),
        target_maps=[plots.heat_map(design, f"{name}_predicted", name) for name in targets],
        pareto_plots=plots.pareto_plots(design),
        parity_plots=[plots.parity_plot(design, at) for at in range(len(targets))],
        reliability_plot=plots.reliability_plot(checked),
        importance_plots=[plots.importance_plot(design, name) for name in targets],
        ten_fold=_wide(checked.scores),
        split_scores=_wide(comparison.splits) if comparison else None,
        comparison_plots=[plots.comparison_plot(comparison, t) for t in targets if comparison],
        features=PAPER_FEATURES,
    )
