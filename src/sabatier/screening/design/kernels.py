"""How alike two catalysts are: by their elements, seen in several ways, and by their labels."""

import re

import numpy as np

from sabatier.data.cells import name_key, parse_number
from sabatier.screening.design.elements import kernel_features
from sabatier.screening.design.space import Space


def feature_scales(elements: np.ndarray) -> np.ndarray:
    """The spread of each feature over a table's elements, kept from collapsing on a few."""
    features = kernel_features()
    return np.maximum(features[np.unique(elements)].std(axis=0), 0.3 * np.nanstd(features, axis=0))


def views(space: Space, elements: np.ndarray, scales: np.ndarray) -> list[np.ndarray]:
    """Each row as [row, point, site, feature]; a kernel is averaged over the points.

    An element may act alike on any site, or the extreme one of a pair may decide. Unless the
    sites are symmetric, each may also act on its own, or with the others in their order.
    """
    features = kernel_features()[elements] / scales
    any_site, extremes = features[:, :, None], np.sort(features, axis=1)[:, None]
    if len(space.sites) == 1:
        return [any_site]
    if space.symmetric:
        return [any_site, extremes]
    each_site = [features[:, None, [site]] for site in range(len(space.sites))]
    return [any_site, extremes, *each_site, features[:, None]]


def _points(view: np.ndarray) -> np.ndarray:
    size = view.shape[2] * view.shape[3]
    return view.reshape(-1, size) * np.sqrt(3 / size)


def _distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    squares = first @ (-2 * second.T)
    squares += (first**2).sum(axis=1)[:, None]
    squares += (second**2).sum(axis=1)
    return np.sqrt(np.abs(squares, out=squares), out=squares)


def matern(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The Matérn 3/2 kernel between the rows of two views."""
    distances, points = _distances(_points(first), _points(second)), first.shape[1]
    kernel = (1 + distances) * np.exp(-distances)
    blocks = [kernel[i::points, j::points] for i in range(points) for j in range(points)]
    return sum(blocks[1:], blocks[0]) / points**2


def matern_diagonal(view: np.ndarray) -> np.ndarray:
    points = _points(view).reshape(len(view), view.shape[1], -1)
    distances = np.linalg.norm(points[:, :, None] - points[:, None], axis=-1)
    return ((1 + distances) * np.exp(-distances)).mean(axis=(1, 2))


def matern_slopes(view: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The gradient of `sum(weights * matern(view, view))` by the log of each length scale."""
    points, count = _points(view), view.shape[1]
    weights = weights.repeat(count, axis=0).repeat(count, axis=1) / count**2
    weights *= np.exp(-_distances(points, points))
    slopes = weights.sum(axis=1) @ points**2 - (points * (weights @ points)).sum(axis=0)
    return 2 * slopes.reshape(-1, view.shape[3]).sum(axis=0)


def label_likeness(labels: list[str]) -> np.ndarray:
    """Numbers are alike when near, and names when they share words or digits."""
    numbers = np.array([parse_number(label) for label in labels])
    if np.isfinite(numbers).all():
        return np.exp(-0.5 * ((numbers[:, None] - numbers) / (numbers.std() or 1)) ** 2)
    words = [set(map(name_key, re.findall(r"[^\W\d_]+|\d", label))) or {label} for label in labels]
    return np.array([[len(a & b) ** 2 / (len(a) * len(b)) for b in words] for a in words])


def label_kernels(space: Space, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """[kernel, row, row]: ones, then for each category 'the same label' and 'a similar one'."""
    kernels = [np.ones((len(first), len(second)))]
    for at, labels in enumerate(space.categories.values()):
        mine, theirs = space.labels(first)[:, at], space.labels(second)[:, at]
        kernels += [mine[:, None] == theirs, label_likeness(labels)[mine][:, theirs]]
    return np.array(kernels)
