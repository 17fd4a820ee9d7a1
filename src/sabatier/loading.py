"""Finding the bundle that a user names."""

from pathlib import Path

from sabatier.errors import SabatierError
from sabatier.models.bundle import Bundle
from sabatier.screening.shipped import SHIPPED, shipped_bundle

MLFLOW_SCHEMES = ("models:/", "runs:/")


def open_bundle(name: str | Path) -> Bundle:
    """A bundle folder, a shipped model's name, or an MLflow URI."""
    if str(name).startswith(MLFLOW_SCHEMES):
        from sabatier.tracking.registry import download_bundle

        return Bundle.load(download_bundle(str(name)))
    if name in SHIPPED and not (Path(name) / "bundle.json").exists():
        return shipped_bundle(name)
    if not Path(name).exists():
        raise SabatierError(
            f"there is no model {str(name)!r}: give a bundle folder, an MLflow URI such as "
            f"models:/sabatier-clusters@champion, or one of {', '.join(SHIPPED)}"
        )
    return Bundle.load(Path(name))
