"""Skewed, heavy-tailed and correlated errors, and the chance that all stay within bounds."""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, special, stats

FREEDOM = 5  # of Student's t: DFT tables hold reconstructions that a normal law rules out
T_SCALE = np.sqrt((FREEDOM - 1) / FREEDOM)
POINTS = 64
POWERS = np.linspace(0.01, 1.99, 199)  # inside (0, 2), a warp maps onto all numbers
PRIOR_ROWS = 4  # calibration starts from this many rows' worth of unit, independent errors
SHIFT_WIDTH = 0.5  # of the normal prior on a shift of the log odds


@dataclass(frozen=True)
class Warp:
    """Standardises each column, and takes out half of its skew with a Yeo-Johnson power."""

    centre: np.ndarray
    scale: np.ndarray
    power: np.ndarray

    @classmethod
    def fit(cls, values: np.ndarray) -> Warp:
        columns = [column[np.isfinite(column)] for column in values.T]
        centre = np.array([column.mean() if len(column) else 0 for column in columns])
        scale = np.array([column.std() if len(set(column)) > 1 else 1 for column in columns])
        best = [
            _likeliest_power((column - mean) / spread) if len(set(column)) > 2 else 1
            for column, mean, spread in zip(columns, centre, scale, strict=True)
        ]
        return cls(centre, scale, (1 + np.array(best)) / 2)

    def forward(self, values: np.ndarray) -> np.ndarray:
        return _yeo_johnson((values - self.centre) / self.scale, self.power)

    def backward(self, warped: np.ndarray) -> np.ndarray:
        power = np.where(warped >= 0, self.power, 2 - self.power)
        standard = np.sign(warped) * ((1 + power * np.abs(warped)) ** (1 / power) - 1)
        return self.centre + self.scale * standard


def _yeo_johnson(values: np.ndarray, power: np.ndarray) -> np.ndarray:
    power = np.where(values >= 0, power, 2 - power)
    return np.sign(values) * ((1 + np.abs(values)) ** power - 1) / power


def _likeliest_power(values: np.ndarray) -> float:
    """From a grid, in one step: SciPy's search took as long as the rest of a model's fit."""
    stretch = np.sum(np.sign(values) * np.log1p(np.abs(values)))
    spreads = _yeo_johnson(values[:, None], POWERS).std(axis=0)
    return POWERS[np.argmax((POWERS - 1) * stretch - len(values) * np.log(spreads))]


def calibrate(errors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The factor on each predicted spread, and the correlation between outputs' errors."""
    known, errors = np.isfinite(errors), np.nan_to_num(errors)
    products = errors.T @ errors + PRIOR_ROWS * np.eye(errors.shape[1])
    norms = np.sqrt(products.diagonal())
    return norms / np.sqrt(known.sum(axis=0) + PRIOR_ROWS), products / np.outer(norms, norms)


def odds_shift(log_odds: np.ndarray, hits: np.ndarray) -> float:
    """What to add to held-out `log_odds`, so that they expect about as many hits as there are."""

    def excess(shift: float) -> float:
        return special.expit(log_odds + shift).sum() - hits.sum() + shift / SHIFT_WIDTH**2

    return optimize.brentq(excess, -len(hits) - 1, len(hits) + 1)


def quantile(share: float) -> float:
    return T_SCALE * special.stdtrit(FREEDOM, share)


def share_below(bound: np.ndarray) -> np.ndarray:
    return special.stdtr(FREEDOM, bound / T_SCALE)


def share_within(low: np.ndarray, high: np.ndarray, correlation: np.ndarray) -> np.ndarray:
    """The chance that a multivariate t lies in each row's box, by Genz's separation of variables.

    SciPy integrates one box at a time; this takes all rows at once, on the same points.
    """
    targets = len(correlation)
    factor = np.linalg.cholesky(correlation)
    points = (stats.qmc.Sobol(targets + 1, scramble=False).random(POINTS) + 0.5 / POINTS).T
    radius = np.sqrt(special.chdtri(FREEDOM, points[0]) / FREEDOM) / T_SCALE
    shares = []
    for rows in np.array_split(np.arange(len(low)), len(low) // 2000 + 1):
        share, draws = np.ones((len(rows), POINTS)), np.zeros((targets, len(rows), POINTS))
        for at in range(targets):
            shift = np.tensordot(factor[at, :at], draws[:at], 1)
            below, above = (
                special.ndtr((bound[rows, at, None] * radius - shift) / factor[at, at])
                for bound in (low, high)
            )
            share *= above - below
            if at + 1 < targets:
                inside = below + points[at + 1] * (above - below)
                draws[at] = special.ndtri(np.clip(inside, 1e-12, 1 - 1e-12))
        shares.append(share.mean(axis=1))
    return np.concatenate(shares)
