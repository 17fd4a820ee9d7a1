"""Adsorption energies of alloy particles, slabs and oxides, without relaxed geometries."""

from typing import TYPE_CHECKING

from sabatier.errors import SabatierError

if TYPE_CHECKING:
    from pathlib import Path

    from sabatier.screening.model import Model

__all__ = ["SabatierError", "load"]


def load(model: str | Path | None = None) -> Model:
    """Load a shipped model by name, a bundle folder or an MLflow URI.

    With no argument, each input goes to the shipped model for its adsorbate.
    """
    # Imported here so that `import sabatier` and `sabatier --help` do not load PyTorch.
    from sabatier.loading import open_bundle
    from sabatier.screening.model import Model

    return Model(None if model is None else open_bundle(model))
