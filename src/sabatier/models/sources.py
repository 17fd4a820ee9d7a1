"""The sources that a model was trained on, and which of them answers for a structure."""

from collections.abc import Sequence

import numpy as np

from sabatier.errors import SabatierError
from sabatier.options import Options


class Source(Options):
    """Labels of one origin, functional and kind. Each source has its own label head."""

    name: str
    functional: str
    label_kind: str
    references: dict[str, str]  # the gas reference of each adsorbate formula
    labels: int

    def reaction(self, adsorbate: str) -> str:
        """The reaction whose energy is predicted; a negative energy binds."""
        known = sorted(set(self.references.values()))
        shared = known[0] if len(known) == 1 < len(self.references) else None
        gas = self.references.get(adsorbate, shared) or f"as in training ({'; '.join(known)})"
        kind = " (free energy)" if self.label_kind == "free_energy" else ""
        return f"* + {gas} -> {adsorbate}*{kind}"


def choose_source(sources: Sequence[Source], functional: str, adsorbates: np.ndarray) -> np.ndarray:
    """For each adsorbate formula, the largest source of that functional, preferably one with it."""
    able = [
        k for k, source in enumerate(sources) if source.functional.lower() == functional.lower()
    ]
    if not able:
        known = ", ".join(sorted({source.functional for source in sources}))
        raise SabatierError(f"the model was not trained on {functional}; it knows {known}")
    chosen = {
        formula: max(able, key=lambda k: (formula in sources[k].references, sources[k].labels))
        for formula in set(adsorbates)
    }
    return np.array([chosen[formula] for formula in adsorbates], dtype=np.int64)
