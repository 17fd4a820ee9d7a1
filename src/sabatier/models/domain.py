"""What a model was trained on, and how a structure stands to that."""

from functools import cached_property
from typing import Any, Self

import numpy as np
from ase.data import chemical_symbols
from ase.symbols import symbols2numbers

from sabatier.chemistry.elements import ELEMENTS, element_property
from sabatier.chemistry.structures import formulas
from sabatier.graphs.packed import Arrays
from sabatier.graphs.traits import HIGHEST_COORDINATION
from sabatier.options import Options

MARKS = ("molecule", "slab", "particle", "size", "shape", "composition", "coverage", "radical")
# No held-out label measures the error outside the domain, so these are stated allowances.
WIDENING = 1.25
RADICAL_SIGMA = 2.0  # eV: about one bond, which a model of whole molecules has never seen form


class Domain(Options):
    """Taken from the training structures that have an adsorption energy."""

    host_elements: list[str]
    adsorbate_elements: list[str]
    adsorbates: list[str]
    has_slabs: bool
    particle_sizes: list[int]  # the smallest and the largest; empty if there were no particles
    site_coordinations: list[int]  # of the host atoms that an adsorbate touched
    most_host_elements: int
    most_copies: int  # of the adsorbate on one particle

    @classmethod
    def of(cls, traits: Arrays, earlier: Self | None = None) -> Self:
        """The domain of these structures, joined with that of the model they fine-tune."""
        hosts, particle = traits["host_counts"], traits["is_particle"]
        bits = int(np.bitwise_or.reduce(traits["site_coordinations"]))
        found: dict[str, Any] = {
            "host_elements": _symbols(hosts.sum(axis=0) > 0),
            "adsorbate_elements": _symbols(traits["adsorbate_counts"].sum(axis=0) > 0),
            "adsorbates": list(formulas(traits["adsorbate_counts"])),
            "has_slabs": not particle.all(),
            "particle_sizes": hosts[particle].sum(axis=1).tolist(),
            "site_coordinations": [n for n in range(HIGHEST_COORDINATION + 1) if bits >> n & 1],
            "most_host_elements": int((hosts > 0).sum(axis=1).max()),
            "most_copies": int(traits["copies"][particle].max(initial=1)),
        }
        for name, value in found.items():
            known = getattr(earlier, name, value)
            found[name] = sorted({*value, *known}) if isinstance(value, list) else max(value, known)
        sizes = found["particle_sizes"]
        return cls.model_validate(found | {"particle_sizes": sizes[:1] + sizes[-1:]})

    def problems(self, traits: Arrays) -> np.ndarray:
        """Why a structure can get no number, or ''."""
        problem = np.full(len(traits["host_counts"]), "", dtype=object)
        for part, trained in ("adsorbate", self.adsorbate_elements), ("host", self.host_elements):
            untrained = (traits[f"{part}_counts"] > 0) & ~np.isin(chemical_symbols, trained)
            for row in np.flatnonzero(untrained.any(axis=1)):
                problem[row] = (
                    f"untrained element in the {part}: {', '.join(_symbols(untrained[row]))} "
                    f"(the model knows {', '.join(trained)})"
                )
        problem[traits["copies"] == 0] = "there is no adsorbate"
        return problem

    @cached_property
    def has_radicals(self) -> bool:
        counts = [np.bincount(symbols2numbers(f), minlength=ELEMENTS) for f in self.adsorbates]
        return bool(_is_radical(np.array(counts)).any())

    def extrapolation(self, traits: Arrays, sigma: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each structure's marks as text, and its `sigma` widened for them.

        A trait with one row stands for all structures, as when one host is screened.
        """
        hosts, particle = traits["host_counts"], traits["is_particle"]
        size = hosts.sum(axis=1)
        smallest, largest = self.particle_sizes or (0, np.inf)
        radical = _is_radical(traits["adsorbate_counts"]) & (not self.has_radicals)
        outside = (
            ~np.isin(formulas(traits["adsorbate_counts"]), self.adsorbates),
            ~particle & (not self.has_slabs),
            particle & (not self.particle_sizes),
            particle & ((size < smallest) | (size > largest)),
            traits["site_coordinations"] & ~sum(1 << n for n in self.site_coordinations) != 0,
            (hosts > 0).sum(axis=1) > self.most_host_elements,
            particle & (traits["copies"] > self.most_copies),
            radical,
        )
        codes = sum(flags.astype(np.int64) << bit for bit, flags in enumerate(outside))
        distinct, index = np.unique(codes, return_inverse=True)
        marks = [[mark for bit, mark in enumerate(MARKS) if code >> bit & 1] for code in distinct]
        text = np.array([" ".join(names) for names in marks], dtype=object)
        widening = np.sqrt([1 + (WIDENING**2 - 1) * len(names) for names in marks])
        return text[index], np.hypot(sigma * widening[index], RADICAL_SIGMA * radical)


def _is_radical(counts: np.ndarray) -> np.ndarray:
    """Formulas with an odd electron, or with one heavy atom that lacks hydrogens, such as CH2."""
    heavy = counts[:, 2:]
    unfilled = heavy @ (18 - np.nan_to_num(element_property("group")[2:])) > counts[:, 1]
    return (counts @ np.arange(ELEMENTS) % 2 == 1) | ((heavy.sum(axis=1) == 1) & unfilled)


def _symbols(present: np.ndarray) -> list[str]:
    return [chemical_symbols[number] for number in np.flatnonzero(present)]
