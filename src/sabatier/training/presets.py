"""The params.yaml of a study or a sweep: common keys, and named presets laid over them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sabatier.errors import SabatierError
from sabatier.options import merge, read_yaml


def read_params(path: Path, preset: str | None, asked: Mapping[str, Any]) -> dict[str, Any]:
    """The file's keys, then those of the preset (by default the file's choice), then `asked`."""
    if not path.is_file():
        raise SabatierError(
            f"{path} does not exist; run this in the repository root, or give --params FILE"
        )
    values = read_yaml(path)
    presets = values.pop("presets", None) or {}
    if not isinstance(presets, dict) or not all(isinstance(p, dict) for p in presets.values()):
        raise SabatierError(f"{path}: presets must hold 'key: value' lines under each name")
    chosen = preset or asked.get("preset") or values.get("preset")
    if chosen is not None and str(chosen) not in presets:
        known = ", ".join(map(str, presets)) or "none"
        raise SabatierError(f"{path} has no preset {chosen!r}; its presets: {known}")
    return merge(values, presets.get(str(chosen), {}), asked, {"preset": chosen})
