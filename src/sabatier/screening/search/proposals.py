"""Which alloys to try: the simple ones, then any, then more and more those near the best."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, permutations
from typing import NamedTuple

import numpy as np
from ase import Atoms

from sabatier.chemistry.alloys import (
    Composition,
    Lattice,
    apportion,
    check_arrangement,
    parse_composition,
)
from sabatier.errors import SabatierError

PARENTS = 12
FRESH_SHARE = 0.25  # of a later round, so that the search does not settle on its first peak
REARRANGED_SHARE = 0.25
STEPS = (0.03, 0.08, 0.2)  # in the share of one element


class Recipe(NamedTuple):
    """The options with which `sabatier build` makes one candidate."""

    elements: str
    arrangement: str
    seed: int


@dataclass(frozen=True)
class Space:
    """All candidates share one seed, so that none leads by a lucky draw of its own."""

    lattice: Lattice
    elements: Sequence[str]
    arrangements: Sequence[str]
    least_share: float = 0.0  # of every element
    seed: int = 0

    def __post_init__(self) -> None:
        for arrangement in self.arrangements:
            check_arrangement(arrangement)
        if len(self.elements) * max(self._fewest, 1) > len(self.lattice):
            raise SabatierError(
                f"{len(self.lattice)} atoms cannot hold {len(self.elements)} elements "
                f"with a share of {self.least_share:g} or more each"
            )

    @cached_property
    def _fewest(self) -> int:
        return int(np.ceil(self.least_share * len(self.lattice) - 1e-9))

    def build(self, recipe: Recipe) -> Atoms:
        return self.lattice.alloy(parse_composition(recipe.elements), *recipe[1:])

    def even(self) -> Recipe:
        """Equal parts of every element."""
        return self._mix(dict.fromkeys(self.elements, 1.0), self.arrangements[0])

    def landmarks(self, generator: np.random.Generator) -> Iterator[Recipe]:
        """The even mix and the pure metals, then the binaries that a chemist would try first."""
        yield self.even()
        pairs = list(permutations(self.elements, 2))
        halves = list(combinations(self.elements, 2))
        binaries: list[tuple[Composition, str]] = [
            *((dict.fromkeys(half, 1.0), "random") for half in halves),
            *((dict.fromkeys(pair), "core-shell") for pair in pairs),
            *((dict.fromkeys(half, 1.0), "ordered") for half in halves),
            *(({most: 3.0, least: 1.0}, "ordered") for most, least in pairs),
        ]
        simple: list[tuple[Composition, str]] = [
            ({symbol: 1.0}, self.arrangements[0]) for symbol in self.elements
        ]
        simple += [binaries[index] for index in generator.permutation(len(binaries))]
        for composition, arrangement in simple:
            counts = self.lattice.counts(composition, arrangement)
            fewest = min(counts.get(symbol, 0) for symbol in self.elements)
            if arrangement in self.arrangements and fewest >= self._fewest:
                yield self._recipe(counts, arrangement)

    def fresh(self, generator: np.random.Generator) -> Recipe:
        """Anything from a binary to a high-entropy alloy."""
        shares = generator.dirichlet(np.ones(len(self.elements)))
        shares[generator.integers(2, len(shares) + 1) :] = 0
        order = generator.permutation(self.elements).tolist()
        mix = dict(zip(order, shares, strict=True))
        return self._mix(mix, str(generator.choice(self.arrangements)))

    def near(self, ranked: Sequence[Recipe], generator: np.random.Generator) -> Recipe:
        """A small change to one of the best so far."""
        if not ranked or generator.random() < FRESH_SHARE:
            return self.fresh(generator)
        parent = ranked[int(generator.random() ** 2 * min(PARENTS, len(ranked)))]
        counts = parse_composition(parent.elements)
        order = list(counts)
        for absent in (symbol for symbol in self.elements if symbol not in counts):
            order.insert(generator.integers(len(order) + 1), absent)
        giver, taker = generator.choice(order, 2, replace=False).tolist()
        arrangement = parent.arrangement
        if generator.random() < REARRANGED_SHARE or arrangement not in self.arrangements:
            arrangement = str(generator.choice(self.arrangements))
            order = [{giver: taker, taker: giver}.get(symbol, symbol) for symbol in order]
        spare = {symbol: (counts.get(symbol) or 0) - self._fewest + 1e-6 for symbol in order}
        moved = min(spare[giver], generator.choice(STEPS) * len(self.lattice))
        spare[giver] -= moved
        spare[taker] += moved
        return self._mix(spare, arrangement)

    def _mix(self, shares: dict[str, float], arrangement: str) -> Recipe:
        """Shares of the atoms that are left once every element has its least."""
        spare = len(self.lattice) - self._fewest * len(shares)
        counts = self._fewest + apportion(np.array(list(shares.values())), spare)
        return self._recipe(dict(zip(shares, counts.tolist(), strict=True)), arrangement)

    def _recipe(self, counts: dict[str, int], arrangement: str) -> Recipe:
        """One spelling for each structure."""
        order = self.elements if arrangement == "random" else counts
        terms = [f"{symbol}{counts[symbol]}" for symbol in order if counts.get(symbol)]
        return Recipe("".join(terms), arrangement if len(terms) > 1 else "ordered", self.seed)
