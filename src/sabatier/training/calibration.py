"""Error bars: their shape comes from the training features, their size from validation errors."""

import math

import numpy as np
import torch

from sabatier.graphs.packed import Graphs
from sabatier.models.predictor import Predictor
from sabatier.training.metrics import INTERVAL_SHARE, INTERVAL_SIGMAS

RIDGE = 1.0  # the last layer's prior, in units of a feature's mean variance


@torch.no_grad()
def fit_leverage(predictor: Predictor, graphs: Graphs, source: np.ndarray) -> None:
    """Store the posterior covariance of a Bayesian last layer over these training graphs."""
    batches = predictor.eval().batches(graphs, source)
    features = torch.cat([predictor(batch).features[0] for batch in batches]).double()
    predictor.feature_mean.copy_(features.mean(dim=0))
    centred = features - features.mean(dim=0)
    strengths, axes = torch.linalg.eigh(centred.T @ centred)
    prior = RIDGE * centred.square().mean() + 1e-6
    predictor.whitening.copy_(axes / torch.sqrt(strengths.clamp(min=0) + prior))


def source_factors(
    errors: np.ndarray, sigma: np.ndarray, source: np.ndarray, sources: int
) -> np.ndarray:
    """A factor for each source, so that a large, easy one cannot narrow another's intervals.

    A source with no validation rows gets that of all rows.
    """
    groups = (source == index for index in range(sources))
    chosen = (rows if rows.any() else slice(None) for rows in groups)
    return np.array([conformal_factor(errors[rows], sigma[rows]) for rows in chosen])


def conformal_factor(errors: np.ndarray, sigma: np.ndarray) -> float:
    """The factor on `sigma` that puts 90% of new errors inside the 90% interval.

    It is the split-conformal quantile. Under nine rows cannot give one, and Student's t stands in.
    """
    scores = np.abs(errors) / sigma
    count = len(scores)
    if math.ceil((count + 1) * INTERVAL_SHARE) > count:
        from scipy.special import stdtrit

        bound = stdtrit(count, (1 + INTERVAL_SHARE) / 2) * np.sqrt(np.mean(scores**2))
    else:
        bound = np.quantile(scores, INTERVAL_SHARE, method="weibull")
    return max(float(bound) / INTERVAL_SIGMAS, 1e-4)
