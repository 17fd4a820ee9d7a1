"""A fixed integer hash. Splits and stored models depend on its exact values."""

import numpy as np


def mix(values: np.ndarray) -> np.ndarray:
    """SplitMix64's finaliser: scatters integers so that their sums do not collide."""
    mixed = values.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return mixed ^ (mixed >> np.uint64(31))
