"""Gaussian processes over substitutions, one for each output, that share their length scales.

The covariance is a weighted sum of every element kernel times every label kernel, so the data
decide how much is additive, symmetric or particular to a category.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, optimize, sparse
from threadpoolctl import threadpool_limits

from sabatier.screening.design import kernels
from sabatier.screening.design.space import Space

# Log-normal priors (centre, width) keep some tens of parameters in hand on 80 rows.
LENGTH_PRIOR = (0.9, 0.7)
ELEMENT_PRIOR = (-2.0, 1.5)
LABEL_PRIOR = (-5.0, 1.5)
NOISE_PRIOR = (-3.5, 1.5)
NOISE_FLOOR = 1e-4
FITTING_ROWS = 250
CHUNK_CELLS = 500_000


@dataclass(frozen=True)
class Hyperparameters:
    lengths: np.ndarray  # [feature]
    weights: np.ndarray  # [output, element kernel, label kernel]; the last element kernel is 1
    noise: np.ndarray  # [output]


def _inverse(covariance: np.ndarray) -> tuple[np.ndarray, float]:
    """The inverse, and half the log determinant."""
    if not len(covariance):
        return covariance, 0.0
    factor = linalg.cholesky(covariance, lower=True, check_finite=False)
    lower = linalg.lapack.dpotri(factor, lower=True)[0]
    inverse = lower + lower.T
    np.fill_diagonal(inverse, lower.diagonal())
    return inverse, np.log(factor.diagonal()).sum()


class Evidence:
    """The negative log posterior of the hyperparameters, whitened by their priors."""

    def __init__(self, space: Space, combinations: np.ndarray, outputs: np.ndarray) -> None:
        # Element kernels are computed once for each distinct set of elements.
        elements, self.sets = np.unique(space.elements(combinations), axis=0, return_inverse=True)
        self.members = sparse.csr_array(np.arange(len(elements))[:, None] == self.sets, dtype=float)
        self.scales = kernels.feature_scales(elements)
        self.views = kernels.views(space, elements, self.scales)
        self.labels = kernels.label_kernels(space, combinations, combinations)
        self.outputs = outputs
        self.shape = (outputs.shape[1], len(self.views) + 1, len(self.labels))
        term = [ELEMENT_PRIOR] + [LABEL_PRIOR] * (len(self.labels) - 1)
        priors = [LENGTH_PRIOR] * len(self.scales) + term * (self.shape[0] * self.shape[1])
        self.centres, self.widths = np.array(priors + [NOISE_PRIOR] * self.shape[0]).T

    def unpack(self, point: np.ndarray) -> Hyperparameters:
        values = np.exp(self.centres + self.widths * point)
        lengths, weights, noise = np.split(values, [len(self.scales), -self.shape[0]])
        return Hyperparameters(lengths * self.scales, weights.reshape(self.shape), noise)

    def __call__(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        found, rows = self.unpack(point), len(self.outputs)
        views = [view * (self.scales / found.lengths) for view in self.views]
        alike = [kernels.matern(view, view)[self.sets].take(self.sets, axis=1) for view in views]
        elements = np.array([*alike, self.labels[0]])
        terms = (elements[:, None] * self.labels).reshape(-1, rows * rows)
        weights = found.weights.reshape(self.shape[0], -1)
        covariances = (weights @ terms).reshape(-1, rows, rows)

        loss, slopes = 0.5 * point @ point, np.zeros_like(covariances)
        for at, output in enumerate(self.outputs.T):
            known = np.isfinite(output)
            block = np.s_[:, :] if known.all() else np.ix_(known, known)
            noise = (found.noise[at] + NOISE_FLOOR) * np.eye(known.sum())
            inverse, half_log_determinant = _inverse(covariances[at][block] + noise)
            solved = inverse @ output[known]
            loss += 0.5 * solved @ output[known] + half_log_determinant
            slopes[at][block] = 0.5 * (inverse - np.outer(solved, solved))

        flat = slopes.reshape(len(slopes), -1)
        by_term = (weights.T @ flat).reshape(*self.shape[1:], rows, rows)
        by_view = np.einsum("vlij,lij->vij", by_term[:-1], self.labels)
        by_length = [
            kernels.matern_slopes(view, self.members @ (self.members @ slope).T)
            for view, slope in zip(views, by_view, strict=True)
        ]
        by_weight = (flat @ terms.T * weights).ravel()
        by_noise = np.trace(slopes, axis1=1, axis2=2) * found.noise
        gradient = np.concatenate([np.sum(by_length, axis=0), by_weight, by_noise])
        return loss, gradient * self.widths + point


def fullest_rows(values: np.ndarray, limit: int, seed: int = 0) -> np.ndarray:
    """At most `limit` rows, drawn at random from those with the fewest gaps, in their order."""
    order = np.random.default_rng(seed).permutation(len(values))
    return np.sort(order[np.argsort(np.isnan(values[order]).sum(axis=1), kind="stable")[:limit]])


def fit_hyperparameters(
    space: Space, combinations: np.ndarray, outputs: np.ndarray
) -> Hyperparameters:
    rows = fullest_rows(outputs, FITTING_ROWS)
    evidence = Evidence(space, combinations[rows], outputs[rows])
    start = np.zeros(len(evidence.centres))
    with threadpool_limits(1):  # on matrices this small, threads only wait for each other
        best = optimize.minimize(
            evidence,
            start,
            jac=True,
            method="L-BFGS-B",
            bounds=[(-6, 6)] * len(start),
            options={"ftol": 1e-4, "maxiter": 40},
        )
    return evidence.unpack(best.x)


class Process:
    """The posterior given standardised `outputs` [row, output], with NaN where unknown."""

    def __init__(
        self, space: Space, combinations: np.ndarray, outputs: np.ndarray, found: Hyperparameters
    ) -> None:
        self.space, self.combinations, self.found = space, combinations, found
        self.known = np.isfinite(outputs).T
        self.inverses, self.solved = [], []
        # The mean and spread that each row would get if it alone were left out.
        self.left_out = np.full((2, *outputs.shape), np.nan)
        covariances = np.concatenate(
            [self._covariances(chunk) for chunk in self._chunks(combinations)], axis=1
        )
        for at, known in enumerate(self.known):
            covariance = covariances[at][known][:, known]
            covariance[np.diag_indices_from(covariance)] += found.noise[at] + NOISE_FLOOR
            self.inverses.append(inverse := _inverse(covariance)[0])
            self.solved.append(solved := inverse @ outputs[known, at])
            variance = 1 / inverse.diagonal()
            self.left_out[:, known, at] = outputs[known, at] - solved * variance, np.sqrt(variance)

    def predict(self, combinations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the spread of a new calculation, each [row, output]."""
        means, variances = [], []
        for chunk in self._chunks(combinations):
            views = self._views(self.space.elements(chunk))
            diagonals = [*map(kernels.matern_diagonal, views), np.ones(len(chunk))]
            prior = self.found.weights.sum(axis=2) @ np.array(diagonals)
            cross = self._with_known(chunk)
            means.append([c @ solved for c, solved in zip(cross, self.solved, strict=True)])
            explained = [(c @ i * c).sum(axis=1) for c, i in zip(cross, self.inverses, strict=True)]
            variances.append(np.maximum(prior - explained, 0))
        noise = self.found.noise + NOISE_FLOOR
        return np.hstack(means).T, np.sqrt(np.hstack(variances).T + noise)

    def correlations(self, combinations: np.ndarray) -> np.ndarray:
        """[output, row, row]: how the errors at a few combinations move together."""
        covariances = self._covariances(combinations, combinations)
        for at, cross in enumerate(self._with_known(combinations)):
            covariances[at] -= cross @ self.inverses[at] @ cross.T
            covariances[at] += (self.found.noise[at] + NOISE_FLOOR) * np.eye(len(cross))
        spreads = np.sqrt(np.diagonal(covariances, axis1=1, axis2=2))
        return covariances / spreads[:, :, None] / spreads[:, None]

    def _chunks(self, combinations: np.ndarray) -> list[np.ndarray]:
        size = max(CHUNK_CELLS // len(self.combinations), 1)
        return [combinations[start : start + size] for start in range(0, len(combinations), size)]

    def _views(self, elements: np.ndarray) -> list[np.ndarray]:
        return kernels.views(self.space, elements, self.found.lengths)

    def _with_known(self, combinations: np.ndarray) -> list[np.ndarray]:
        pairs = zip(self._covariances(combinations), self.known, strict=True)
        return [covariance[:, known] for covariance, known in pairs]

    def _covariances(self, first: np.ndarray, second: np.ndarray | None = None) -> np.ndarray:
        """[output, row, row] with `second`, or else with the training rows."""
        second = self.combinations if second is None else second
        (mine, rows), (theirs, columns) = (
            np.unique(self.space.elements(side), axis=0, return_inverse=True)
            for side in (first, second)
        )
        elements = list(map(kernels.matern, self._views(mine), self._views(theirs), strict=True))
        elements.append(np.ones_like(elements[0]))
        by_label = np.tensordot(self.found.weights, elements, (1, 0))
        by_label = by_label.take(rows, axis=2).take(columns, axis=3)
        return np.einsum(
            "olij,lij->oij", by_label, kernels.label_kernels(self.space, first, second)
        )
