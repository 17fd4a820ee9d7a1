"""The adsorption energies that a user is after."""

import re
from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtr

from sabatier.errors import SabatierError

NEAR_OPTIMAL = 0.1  # eV on either side of ΔG_H = 0


class Window(NamedTuple):
    """From `low` to `high`, in eV of adsorption energy."""

    low: float
    high: float

    @classmethod
    def parse(cls, text: str) -> Self:
        number = r"\s*([-+]?(?:\d+\.?\d*|\.\d+))\s*"
        ends = re.fullmatch(rf"{number}(?:[,:; ]|\.\.|to){number}", text.replace("−", "-"))
        if not ends or float(ends[1]) == float(ends[2]):
            raise SabatierError(
                f"the window is two different energies in eV, such as -0.34,-0.14, not {text!r}"
            )
        return cls(*sorted(map(float, ends.groups())))

    @classmethod
    def near_optimal(cls, free_energy_shift: float) -> Self:
        """The top of the volcano for hydrogen evolution."""
        return cls(*(round(side * NEAR_OPTIMAL - free_energy_shift, 6) for side in (-1, 1)))

    @property
    def middle(self) -> float:
        return (self.low + self.high) / 2

    def holds(self, energy: np.ndarray) -> np.ndarray:
        return (energy >= self.low) & (energy <= self.high)

    def chance(self, energy: np.ndarray, sigma: np.ndarray) -> np.ndarray:
        """The probability that the true energy is inside; 0 where there is no prediction."""
        return np.nan_to_num(ndtr((self.high - energy) / sigma) - ndtr((self.low - energy) / sigma))
