"""SISSO (Ouyang et al., doi 10.1103/PhysRevMaterials.2.083802) as a scikit-learn regressor."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations, permutations
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

MAX_PARENTS = 150  # a round combines at most this many features: those nearest to the target

OPERATORS: dict[str, Callable[..., np.ndarray]] = {
    "{}^2": np.square,
    "sqrt({})": np.sqrt,
    "1 / {}": np.reciprocal,
    "{} + {}": np.add,
    "{} - {}": np.subtract,
    "|{} - {}|": lambda first, second: np.abs(first - second),
    "{} * {}": np.multiply,
    "{} / {}": np.divide,
}


@dataclass(frozen=True)
class Feature:
    """An input `column`, or an `operator` on other features. Only like units are added."""

    unit: str
    column: int = 0
    operator: str = ""
    operands: tuple[Feature, ...] = ()

    def evaluate(self, x: np.ndarray) -> np.ndarray:
        if not self.operator:
            return x[:, self.column]
        return OPERATORS[self.operator](*(operand.evaluate(x) for operand in self.operands))

    def text(self, names: Sequence[str], nested: bool = False) -> str:
        if not self.operator:
            return names[self.column]
        text = self.operator.format(*(operand.text(names, True) for operand in self.operands))
        return f"({text})" if nested and self.operator not in ("sqrt({})", "|{} - {}|") else text


class SissoRegressor(RegressorMixin, BaseEstimator):
    """A linear formula in `dimensions` generated features.

    `rounds` of operators grow the features. For each dimension, the `kept` features nearest to
    the last residual join a subspace, and every set of that size in it is tried.
    After fitting, `rmse_` holds the training error of each dimension.
    """

    def __init__(
        self,
        dimensions: int = 3,
        kept: int = 10,
        rounds: int = 1,
        units: Sequence[str] | None = None,
    ) -> None:
        self.dimensions = dimensions
        self.kept = kept
        self.rounds = rounds
        self.units = units

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        x, y = validate_data(self, X, y, dtype=float, y_numeric=True)
        units = [""] * x.shape[1] if self.units is None else self.units
        features = [Feature(unit, column) for column, unit in enumerate(units)]
        values, target = x, y - y.mean()
        for _ in range(self.rounds):
            features, values = _grow(features, values, target)
        standard = _standardised(values)

        subspace, best = np.zeros(0, dtype=int), np.zeros(0, dtype=int)
        residual, self.rmse_ = target, []
        for size in range(1, min(self.dimensions, len(features)) + 1):
            order = _by_correlation(standard, residual)
            subspace = np.append(subspace, order[~np.isin(order, subspace)][: self.kept])
            best = subspace[_best_subset(standard[:, subspace], target, size)]
            residual = target - standard[:, best] @ np.linalg.lstsq(standard[:, best], target)[0]
            self.rmse_.append(float(np.sqrt(np.mean(residual**2))))

        self.features_ = [features[at] for at in best]
        self.means_ = values[:, best].mean(axis=0)
        self.coef_ = np.linalg.lstsq(values[:, best] - self.means_, target)[0]
        self.intercept_ = y.mean() - self.means_ @ self.coef_
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        """A term that a new row leaves undefined, such as 1/0, takes its training mean."""
        check_is_fitted(self)
        x = validate_data(self, X, dtype=float, reset=False)
        with np.errstate(all="ignore"):
            values = np.column_stack([feature.evaluate(x) for feature in self.features_])
        return np.where(np.isfinite(values), values, self.means_) @ self.coef_ + self.intercept_

    def formula(self, names: Sequence[str] | None = None) -> str:
        check_is_fitted(self)
        if names is None:
            numbered = [f"x{column}" for column in range(self.n_features_in_)]
            names = list(getattr(self, "feature_names_in_", numbered))
        terms = [
            f" {'-' if weight < 0 else '+'} {abs(weight):.4g} * {feature.text(names, True)}"
            for weight, feature in zip(self.coef_, self.features_, strict=True)
        ]
        return f"{self.intercept_:.4g}{''.join(terms)}"


def _standardised(values: np.ndarray) -> np.ndarray:
    spread = values.std(axis=0)
    varies = spread > 1e-12 * np.abs(values).max(axis=0)
    return (values - values.mean(axis=0)) / np.where(varies, spread, np.inf)


def _by_correlation(standard: np.ndarray, target: np.ndarray) -> np.ndarray:
    return np.argsort(-np.abs(target @ standard), kind="stable")


def _grow(
    features: list[Feature], values: np.ndarray, target: np.ndarray
) -> tuple[list[Feature], np.ndarray]:
    """Add every operator's results. Roots and divisors are of positive features only."""
    is_flag = np.all(np.isin(values, (0, 1)), axis=0)
    order = _by_correlation(_standardised(values), target)
    parents = sorted(order[~is_flag[order]][:MAX_PARENTS].tolist())
    positive = values.min(axis=0) > 0
    pairs = list(combinations(parents, 2))
    alike = [(a, b) for a, b in pairs if features[a].unit == features[b].unit]
    operands: dict[str, Sequence[tuple[int, ...]]] = {
        "{}^2": [(a,) for a in parents],
        **dict.fromkeys(("sqrt({})", "1 / {}"), tuple((a,) for a in parents if positive[a])),
        **dict.fromkeys(("{} + {}", "{} - {}", "|{} - {}|"), alike),
        "{} * {}": pairs,
        "{} / {}": [(a, b) for a, b in permutations(parents, 2) if positive[b]],
    }
    grown, columns = list(features), [values]
    for operator, sets in operands.items():
        if sets:
            columns.append(OPERATORS[operator](*(values[:, side] for side in np.array(sets).T)))
        for chosen in sets:
            parts = tuple(features[at] for at in chosen)
            unit = parts[0].unit
            if sets is not alike:
                unit = operator.format(*(f"({part.unit})" for part in parts))
            grown.append(Feature(unit, operator=operator, operands=parts))
    values = np.hstack(columns)
    # Proportional features would fill the subspace with copies; the first is the simplest.
    marks = np.abs(np.random.default_rng(0).normal(size=len(values)) @ _standardised(values))
    first = np.sort(np.unique(marks.round(9), return_index=True)[1])
    return [grown[at] for at in first], values[:, first]


def _best_subset(standard: np.ndarray, target: np.ndarray, size: int) -> np.ndarray:
    """The `size` columns with the least squared error, from one Gram matrix for all sets."""
    sets = np.array(list(combinations(range(standard.shape[1]), size)))
    gram = standard.T @ standard + 1e-9 * len(target) * np.eye(standard.shape[1])
    moments = (target @ standard)[sets]
    weights = np.linalg.solve(gram[sets[:, :, None], sets[:, None]], moments[:, :, None])
    return sets[(weights[:, :, 0] * moments).sum(axis=1).argmax()]
