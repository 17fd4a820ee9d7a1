"""Filling a lattice with elements: at random, from the core outward, or in order."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from ase import Atoms
from ase.data import atomic_numbers, reference_states
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from sabatier.chemistry.adsorbates import IS_NON_METAL
from sabatier.chemistry.elements import element_property
from sabatier.chemistry.neighbours import Pairs, neighbour_pairs
from sabatier.chemistry.structures import Structures
from sabatier.errors import SabatierError

ARRANGEMENTS = ("random", "core-shell", "ordered")
ATOM_VOLUME = 16.0  # Å³ in an empty lattice, which is then scaled to its elements
FIRST_SHELL = 3.4  # Å in that lattice: 12 neighbours if close-packed, 14 in bcc
CUBIC_ANGSTROMS_PER_MOLAR_CM3 = 1.66054

# Amounts of elements, in any unit and from the core outward. None leaves an amount open.
Composition = Mapping[str, float | None]


def parse_composition(text: str) -> dict[str, float | None]:
    """'Pt,Ni,Cu', 'Pt3Ni' or 'Pt0.75 Ni0.25'."""
    term = r"([A-Z][a-z]?)[:=]?(\d+\.?\d*|\.\d+)?[\s,;@-]*"
    if not re.fullmatch(f"({term})+", text.strip()):
        raise SabatierError(f"{text[:50]!r} is no list of elements such as Pt,Ni,Cu or Pt3Ni")
    terms = re.findall(term, text)
    symbols = [symbol for symbol, _ in terms]
    for symbol, amount in terms:
        if not atomic_numbers.get(symbol):
            raise SabatierError(f"{symbol} in {text[:50]!r} is not an element")
        if IS_NON_METAL[atomic_numbers[symbol]] or not np.isfinite(_volume(symbol)):
            raise SabatierError(f"{symbol} in {text[:50]!r} is not a metal that alloys are made of")
        if symbols.count(symbol) > 1:
            raise SabatierError(f"{symbol} is in {text[:50]!r} more than once")
        if amount and not 0 < float(amount) < np.inf:
            raise SabatierError(f"the amount of {symbol} must be more than zero")
    return {symbol: float(amount) if amount else None for symbol, amount in terms}


def check_arrangement(name: str) -> None:
    if name not in ARRANGEMENTS:
        raise SabatierError(f"there is no arrangement {name!r}; choose {', '.join(ARRANGEMENTS)}")


def apportion(amounts: np.ndarray, total: int) -> np.ndarray:
    """Whole numbers in these proportions that add up to `total`."""
    exact = amounts / amounts.sum() * total
    counts = np.floor(exact + 1e-9).astype(np.int64)
    counts[np.argsort(counts - exact, kind="stable")[: total - counts.sum()]] += 1
    return counts


@dataclass(frozen=True)
class Lattice:
    atoms: Atoms
    is_concentric: bool = False  # an icosahedron has shells where a crystal has planes

    def __len__(self) -> int:
        return len(self.atoms)

    def counts(self, composition: Composition, arrangement: str) -> dict[str, int]:
        """The atoms of each element. Whole layers and sublattices come before exact amounts."""
        check_arrangement(arrangement)
        amounts = np.array([amount or 1.0 for amount in composition.values()])
        counts, quarters = apportion(amounts, len(self)), apportion(amounts, 4)
        if arrangement == "core-shell" and len(amounts) > 1 and not any(composition.values()):
            core = int(np.count_nonzero(self._depth))
            counts = np.append(apportion(amounts[:-1], core), len(self) - core)
        if arrangement == "ordered" and np.allclose(quarters / 4, amounts / amounts.sum()):
            edges = np.searchsorted(np.sort(self._sublattice), np.cumsum(quarters))
            counts = np.diff(edges, prepend=0)
        return dict(zip(composition, counts.tolist(), strict=True))

    def alloy(self, composition: Composition, arrangement: str = "random", seed: int = 0) -> Atoms:
        """The lattice filled with these elements, and scaled to their mean atomic volume."""
        counts = self.counts(composition, arrangement)
        for symbol in (symbol for symbol, count in counts.items() if not count):
            raise SabatierError(f"{symbol} would get none of the {len(self)} atoms; use more atoms")
        ranks = [np.random.default_rng(seed).random(len(self))]
        if arrangement == "core-shell":
            ranks += [-self._coordination, -self._depth]
        if arrangement == "ordered":
            ranks.append(self._sublattice)
        built = self.atoms.copy()
        numbers = [atomic_numbers[symbol] for symbol in counts]
        built.numbers[np.lexsort(ranks)] = np.repeat(numbers, list(counts.values()))
        volume = sum(count * _volume(symbol) for symbol, count in counts.items()) / len(self)
        built.positions *= np.cbrt(volume / ATOM_VOLUME)
        built.cell *= np.cbrt(volume / ATOM_VOLUME)
        return built

    @cached_property
    def _pairs(self) -> Pairs:
        return neighbour_pairs(Structures.from_atoms([self.atoms]), FIRST_SHELL, vectors=True)

    @cached_property
    def _coordination(self) -> np.ndarray:
        return np.bincount(self._pairs.centre, minlength=len(self))

    @cached_property
    def _depth(self) -> np.ndarray:
        """Bonds from each atom to the surface."""
        ends = self._pairs.centre, self._pairs.neighbour
        links = csr_array((np.ones(len(ends[0])), ends), (len(self), len(self)))
        surface = np.flatnonzero(self._coordination < 12)
        return dijkstra(links, indices=surface, unweighted=True, min_only=True).astype(np.int64)

    @cached_property
    def _sublattice(self) -> np.ndarray:
        """0 to 3, so that halves give L1₀ and a quarter L1₂. Where fcc has no place, by layer."""
        bonds = self._pairs.vector[self._pairs.centre == self._coordination.argmax()]
        sixty = np.abs(bonds @ bonds.T / np.square(bonds).sum(axis=1) - 0.5) < 1e-3
        for corner in np.argwhere(sixty[:, :, None] & sixty[:, None] & sixty)[:1]:
            spans = np.vstack([self.atoms.positions - self.atoms.positions[0], self.atoms.cell])
            steps = spans @ np.linalg.inv(bonds[corner])
            whole = np.rint(steps).astype(np.int64)
            label = ((whole[:, :2] + whole[:, 2:]) % 2) @ [2, 1]
            if np.abs(steps - whole)[:-1].max() < 1e-3 and not label[-3:-1].any():
                return label[:-3]
        heights = -self.atoms.positions[:, 2].round(2)
        layer = self._depth if self.is_concentric else np.unique(heights, return_inverse=True)[1]
        return np.array([0, 2, 1, 3])[layer % 4]


def _volume(symbol: str) -> float:
    """Å³ for each atom of the element's own crystal."""
    state: dict[str, Any] = reference_states[atomic_numbers[symbol]] or {}
    if state.get("symmetry") == "fcc":
        return state["a"] ** 3 / 4
    return element_property("molar_volume")[atomic_numbers[symbol]] * CUBIC_ANGSTROMS_PER_MOLAR_CM3
