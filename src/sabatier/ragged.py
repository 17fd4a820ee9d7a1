"""Index arithmetic for rows of unequal length that are packed end to end."""

import numpy as np


def offsets_of(counts: np.ndarray) -> np.ndarray:
    """Where each row starts, and then where the last one ends."""
    offsets = np.zeros(len(counts) + 1, dtype=np.int64)
    np.cumsum(counts, out=offsets[1:])
    return offsets


def owners(offsets: np.ndarray) -> np.ndarray:
    """The row of each item."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def ranges(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """`arange(start, start + count)` for each pair, concatenated."""
    offsets = offsets_of(counts)
    return np.repeat(starts - offsets[:-1], counts) + np.arange(offsets[-1])


def gather(offsets: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The items of the chosen rows, and the offsets of those rows once packed again."""
    counts = offsets[rows + 1] - offsets[rows]
    return ranges(offsets[rows], counts), offsets_of(counts)
