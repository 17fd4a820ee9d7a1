"""Pictures of a training run: its parity plot and its learning curves."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from sabatier.training.metrics import SCREENING_WINDOW, metrics

EMT_NOTE = "EMT energies, not DFT"


def draw_parity(predictions: pd.DataFrame, name: str, functional: str, path: Path) -> None:
    """Predictions against labels for each held-out part, with the screening window's counts."""
    parts = predictions.groupby("part", sort=False)
    figure = _figure(name, functional, (4.2 * len(parts), 4.8))
    energies = predictions[["e_ads", "energy_eV"]].to_numpy()
    limits = energies.min() - 0.1, energies.max() + 0.1
    for axes, (key, rows) in zip(
        figure.subplots(1, len(parts), squeeze=False)[0], parts, strict=True
    ):
        _parity_panel(axes, rows, limits)
        axes.set_title(str(key), fontsize=10, parse_math=False)
    figure.savefig(path)


def draw_curves(histories: Mapping[str, pd.DataFrame], functional: str, path: Path) -> None:
    figure = _figure("Learning curves", functional, (9, 4))
    lines = {"train_loss": "Training loss", "valid_mae": "Validation MAE (eV)"}
    for axes, (column, label) in zip(figure.subplots(1, 2), lines.items(), strict=True):
        for name, history in histories.items():
            axes.plot(history["epoch"], history[column], label=name, linewidth=1.2)
        axes.set(xlabel="Epoch", ylabel=label)
        axes.grid(alpha=0.3)
    axes.legend(frameon=False)
    figure.savefig(path)


def _figure(title: str, functional: str, size: tuple[float, float]) -> Figure:
    figure = Figure(size, dpi=120, layout="constrained")
    figure.suptitle(
        f"{title} ({EMT_NOTE if functional == 'EMT' else functional})", parse_math=False
    )
    return figure


def _parity_panel(axes: Axes, rows: pd.DataFrame, limits: tuple[float, float]) -> None:
    true, predicted = rows["e_ads"].to_numpy(), rows["energy_eV"].to_numpy()
    corner, side = (-SCREENING_WINDOW, -SCREENING_WINDOW), 2 * SCREENING_WINDOW
    axes.add_patch(Rectangle(corner, side, side, color="tab:green", alpha=0.12))
    axes.axline((0, 0), slope=1, color="grey", linewidth=0.8)
    axes.errorbar(true, predicted, rows["sigma_eV"], fmt="o", ms=3.5, elinewidth=0.5, alpha=0.7)
    axes.set(xlim=limits, ylim=limits, aspect="equal")
    axes.set(xlabel="Label (eV)", ylabel="Prediction ± σ (eV)")
    scores = metrics(true, predicted)
    text = (
        "MAE {mae:.3f} eV, {count:.0f} rows\n|ΔE| ≤ {window} eV: {true_positives:.0f} found, "
        "{false_negatives:.0f} missed,\n{false_positives:.0f} false hits, "
        "{true_negatives:.0f} rightly rejected"
    ).format(**scores, window=SCREENING_WINDOW)
    axes.text(0.03, 0.97, text, transform=axes.transAxes, va="top", fontsize=8.5)
