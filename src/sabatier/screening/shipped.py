"""The trained models that come with the package."""

from functools import cache
from pathlib import Path

import numpy as np

from sabatier.chemistry.structures import formulas
from sabatier.models.bundle import Bundle

SHIPPED_FOLDER = Path(__file__).parents[1] / "shipped"
HYDROGEN, MOLECULES = SHIPPED = ("h-clusters", "molecules-metals")


@cache
def shipped_bundle(name: str) -> Bundle:
    return Bundle.load(SHIPPED_FOLDER / name)


def shipped_names(adsorbate_counts: np.ndarray) -> np.ndarray:
    """The model for each adsorbate, given as element counts.

    The host plays no part: H on a metal that the hydrogen model lacks must be refused, not handed
    to a model that has only seen whole molecules.
    """
    return np.where(np.isin(formulas(adsorbate_counts), ["H", ""]), HYDROGEN, MOLECULES)


def default_bundle(adsorbate_numbers: np.ndarray) -> Bundle:
    return shipped_bundle(shipped_names(np.bincount(adsorbate_numbers)[None])[0])
