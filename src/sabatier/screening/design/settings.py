"""What a design run is asked to do, from the command line or from params.yaml."""

from pathlib import Path
from typing import Self

from pydantic import Field

from sabatier.options import Options
from sabatier.screening.design.presets import find_preset

SETTINGS_FILE = "design_settings.json"
SUMMARY_FILE = "design_summary.json"


class DesignSettings(Options):
    table: Path
    sites: list[str] = Field(default_factory=list)
    targets: list[str] = Field(default_factory=list)
    categories: list[str] = Field(default_factory=list)
    sheets: list[str] = Field(default_factory=list)
    pool_sheets: bool = False
    elements: dict[str, list[str]] = Field(default_factory=dict)
    symmetric: bool = False
    preset: str | None = None
    compare: bool = False
    batch: int = Field(10, ge=1, le=200)
    seed: int = Field(0, ge=0, lt=2**31)

    def with_preset(self) -> Self:
        """These settings, with the preset's sites, criteria and elements where none are given."""
        if self.preset is None:
            return self
        preset = find_preset(self.preset)
        sites = self.sites or list(preset.elements)
        elements = dict(zip(sites, preset.elements.values(), strict=False)) | self.elements
        targets = self.targets or preset.targets
        return self.model_copy(update={"sites": sites, "targets": targets, "elements": elements})
