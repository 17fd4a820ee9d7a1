"""Arithmetic on many vectors, which lie along the last axis. NumPy's own is slow for so few."""

import numpy as np


def dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("...i,...i->...", first, second)


def cross(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    product = np.empty(np.broadcast(first, second).shape)
    for axis, (a, b) in enumerate([(1, 2), (2, 0), (0, 1)]):
        product[..., axis] = first[..., a] * second[..., b] - first[..., b] * second[..., a]
    return product


def unit(vectors: np.ndarray) -> np.ndarray:
    """Vectors of length one; a zero vector stays zero."""
    return vectors / np.sqrt(dot(vectors, vectors) + 1e-300)[..., None]


def sum_by(group: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Row `k` is the sum of the vectors of group `k`, for as many groups as there are vectors."""
    cells = (3 * group[:, None] + np.arange(3)).ravel()
    return np.bincount(cells, vectors.ravel(), vectors.size).reshape(-1, 3)
