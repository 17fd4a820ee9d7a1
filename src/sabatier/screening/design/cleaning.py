"""What a table's numbers reveal: values that cannot be meant, and rows that are one calculation."""

from collections import defaultdict

import numpy as np

WILD_RANGES = 25  # of the central 80% of a column; a reconstruction lies within a few
MIN_VALUES = 10


def wild_values(values: np.ndarray) -> np.ndarray:
    """Which values are off by orders of magnitude: a lost decimal mark, a total energy, a 999."""
    known = values[np.isfinite(values)]
    if len(known) < MIN_VALUES:
        return np.zeros(len(values), dtype=bool)
    low, high = np.quantile(known, 0.1, method="higher"), np.quantile(known, 0.9, method="lower")
    reach = WILD_RANGES * (high - low) or np.inf
    return (values < low - reach) | (values > high + reach)


def join_rows(catalysts: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the first row of the same calculation, and all that is known of that one.

    Rows of one catalyst are one calculation unless they disagree on a target. Counted twice, a
    pasted copy would pass for a perfect repeat and make every prediction overconfident.
    """
    joined, firsts = values.copy(), np.arange(len(values))
    seen: dict[bytes, list[int]] = defaultdict(list)
    for at, catalyst in enumerate(catalysts):
        earlier = seen[catalyst.tobytes()]
        disagreements = (np.abs(joined[earlier] - values[at]) > 0).sum(axis=1)
        if disagreements.all():
            earlier.append(at)
        else:
            firsts[at] = first = earlier[disagreements.argmin()]
            joined[first] = np.fmax(joined[first], values[at])
    return firsts, joined[firsts]
