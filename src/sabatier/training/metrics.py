"""Errors of predictions against labels."""

import numpy as np

SCREENING_WINDOW = 0.2  # eV: a site counts as a hit if |ΔE| is at most this
INTERVAL_SHARE = 0.9
INTERVAL_SIGMAS = 1.6449  # half the width of the central 90% of a normal distribution


def metrics(
    true: np.ndarray, predicted: np.ndarray, sigma: np.ndarray | None = None
) -> dict[str, float]:
    """Regression and screening scores. A score that these rows leave undefined is left out."""
    true, predicted = np.asarray(true, float), np.asarray(predicted, float)
    error = np.abs(predicted - true)
    hit, called = np.abs(true) <= SCREENING_WINDOW, np.abs(predicted) <= SCREENING_WINDOW
    found = (hit & called).sum()
    with np.errstate(divide="ignore", invalid="ignore"):
        scores = {
            "count": len(true),
            "mae": error.mean(),
            "rmse": np.sqrt(np.mean(error**2)),
            "mdae": np.median(error),
            # In percent, with the factor 2 of the usual relative percent difference.
            "marpd": 200 * np.nan_to_num(error / (np.abs(true) + np.abs(predicted))).mean(),
            "r2": 1 - np.mean(error**2) / true.var(),
            "true_positives": found,
            "false_positives": (~hit & called).sum(),
            "false_negatives": (hit & ~called).sum(),
            "true_negatives": (~hit & ~called).sum(),
            "precision": found / called.sum(),
            "recall": found / hit.sum(),
            "f1": 2 * found / (called.sum() + hit.sum()),
        }
    if sigma is not None:
        scores["coverage_90"] = np.mean(error <= INTERVAL_SIGMAS * np.asarray(sigma))
    return {name: float(value) for name, value in scores.items() if np.isfinite(value)}
