"""The Python interface: a loaded model that predicts and screens."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from ase import Atoms

from sabatier.chemistry.adsorbates import mark_adsorbates
from sabatier.chemistry.bonds import find_bonds
from sabatier.chemistry.structures import Structures
from sabatier.graphs.packed import Arrays
from sabatier.models.bundle import Bundle
from sabatier.screening.predict import in_chunks, predict_structures, unanswered
from sabatier.screening.shipped import shipped_bundle, shipped_names


@dataclass(frozen=True)
class Model:
    bundle: Bundle | None = None  # None picks the shipped model for each adsorbate

    def predict(
        self,
        structures: Atoms | Iterable[Atoms],
        adsorbate: str | None = None,
        functional: str | None = None,
    ) -> pd.DataFrame:
        """One row for each structure, in order. One with a `problem` has no number.

        The adsorbate is the atoms in the boolean array `adsorbate`, or else those of the formula
        given here, or else the non-metal atoms where that is unambiguous.
        """
        frames = [structures] if isinstance(structures, Atoms) else structures
        tables = list(self.stream(frames, adsorbate, functional))
        if not tables:
            return pd.DataFrame({"id": np.empty(0, object), **unanswered(np.empty(0))})
        return pd.concat(tables, ignore_index=True) if len(tables) > 1 else tables[0]

    def stream(
        self,
        frames: Iterable[Atoms],
        adsorbate: str | None = None,
        functional: str | None = None,
        prefix: str = "",
    ) -> Iterator[pd.DataFrame]:
        """`predict` in pieces. A frame's id is its `info["id"]`, or `prefix` and its index."""
        done = 0
        for chunk in in_chunks(frames):
            ids = [str(frame.info.get("id", f"{prefix}{k}")) for k, frame in enumerate(chunk, done)]
            done += len(chunk)
            yield pd.DataFrame({"id": ids, **self.columns(chunk, adsorbate, functional)})

    def columns(
        self, frames: Sequence[Atoms], adsorbate: str | None = None, functional: str | None = None
    ) -> Arrays:
        structures, problem = mark_adsorbates(frames, adsorbate)
        if self.bundle:
            return predict_structures(self.bundle, structures, functional, problem)
        result = unanswered(problem)
        names = shipped_names(_one_adsorbate(structures))
        for name in set(names[problem == ""]):
            rows = np.flatnonzero((names == name) & (problem == ""))
            answers = predict_structures(shipped_bundle(name), structures.take(rows), functional)
            for column, values in answers.items():
                result[column][rows] = values
        return result

    def screen(self, host: Atoms, adsorbate: Any = "H", **options: Any) -> pd.DataFrame:
        """Every adsorption site of a clean particle or slab, with its energy."""
        from sabatier.screening.screen import screen_host

        return screen_host(self.bundle, host, adsorbate, **options)


def _one_adsorbate(structures: Structures) -> np.ndarray:
    """Element counts that tell several H atoms from H2; other adsorbates need no such care."""
    counts = structures.composition(structures.adsorbate)
    rows = np.flatnonzero((counts[:, 1] > 1) & (counts[:, 1] == counts.sum(axis=1)))
    if len(rows):
        counts[rows] //= np.maximum(find_bonds(structures.take(rows)).copies, 1)[:, None]
    return counts
