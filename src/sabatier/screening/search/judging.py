"""One candidate's screening, summed up as its share of sites in the window."""

import hashlib
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import numpy as np
from ase import Atoms

from sabatier.chemistry.molecules import as_molecule
from sabatier.chemistry.sites import KINDS
from sabatier.models.bundle import Bundle
from sabatier.screening.screen import NO_ROOM, Screening, screen
from sabatier.screening.search.proposals import Recipe, Space
from sabatier.screening.window import Window

DRAWS = 200
Verdict = dict[str, Any]


@dataclass(frozen=True)
class Judge:
    bundle: Bundle
    space: Space
    adsorbate: str | Atoms
    window: Window
    functional: str | None = None

    def screen(self, recipe: Recipe) -> Screening:
        host = self.space.build(recipe)
        return screen(self.bundle, host, self.adsorbate, functional=self.functional)

    def verdicts(self, recipes: list[Recipe]) -> list[Verdict]:
        return [recipe._asdict() | self._summary(self.screen(recipe)) for recipe in recipes]

    def _summary(self, screening: Screening) -> Verdict:
        energy, sigma = screening.energy, screening.scores["sigma_eV"]
        share = self.window.chance(energy, sigma).mean()
        # A model errs alike on sites of one kind and formula, so those share one draw.
        classes = site_classes(screening)
        errors = np.random.default_rng(0).standard_normal((DRAWS, classes.max() + 1))
        drawn = self.window.holds(energy + sigma * errors[:, classes]).mean(axis=1)
        symbols, atoms = screening.host.symbols, screening.sites.atoms
        exposed = symbols[np.unique(atoms[atoms >= 0])]
        scored = np.isfinite(energy)
        numbers = {
            "share": share,
            "share_low": min(np.quantile(drawn, 0.05), share),
            "share_high": max(np.quantile(drawn, 0.95), share),
            "share_predicted": self.window.holds(energy).mean(),
            "mean_energy_eV": energy[scored].mean(),
            "lowest_energy_eV": energy[scored].min(),
            "mean_sigma_eV": sigma[scored].mean(),
            **{symbol: symbols.count(symbol) / len(symbols) for symbol in self.space.elements},
            **{f"surface_{s}": exposed.count(s) / len(exposed) for s in self.space.elements},
        }
        marks = {mark for text in set(screening.scores["extrapolation"]) for mark in text.split()}
        return {
            "formula": symbols.get_chemical_formula(),
            **{name: round(float(value), 5) for name, value in numbers.items()},
            "sites": len(energy),
            "functional": screening.scores["functional"][scored][0],
            "reference": screening.reference,
            "extrapolation": " ".join(sorted(marks)),
            "problem": min(set(screening.scores["problem"]) - {"", NO_ROOM}, default=""),
        }

    def fingerprint(self) -> str:
        """Changes with anything that a verdict depends on, besides its recipe."""
        lattice, molecule = self.space.lattice.atoms, as_molecule(self.adsorbate)
        facts = (version("sabatier"), self.space.elements, self.window, self.functional)
        digest = hashlib.sha256(f"{facts}{self.bundle.manifest.model_dump_json()}".encode())
        geometry = (lattice.positions, lattice.cell.array, molecule.numbers, molecule.positions)
        for array in (*geometry, *self.bundle.predictor.arrays().values()):
            digest.update(array.tobytes())
        return digest.hexdigest()[:12]


def site_classes(screening: Screening) -> np.ndarray:
    """One number for the rows whose sites have the same kind and formula."""
    kind = screening.sites.kind[screening.placed.site]
    return np.unique(screening.site_formulas[1] * len(KINDS) + kind, return_inverse=True)[1]
