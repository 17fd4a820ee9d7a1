"""Strict, immutable option sets, read from YAML."""

from pathlib import Path
from typing import Any, Self

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from sabatier.errors import SabatierError


class Options(BaseModel):
    """A group of settings that refuses keys it does not know."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @classmethod
    def parse(cls, values: object, origin: str) -> Self:
        """Validate `values`; a fault is reported by its dotted key and its `origin`."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            faults = [
                f"{'.'.join(map(str, fault['loc'])) or 'top level'}: "
                + ("unknown key" if fault["type"] == "extra_forbidden" else fault["msg"])
                for fault in error.errors()
            ]
            raise SabatierError(f"{origin}: {'; '.join(faults)}") from None


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        values = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise SabatierError(f"{path} is not valid YAML: {error}") from None
    if not isinstance(values, dict):
        raise SabatierError(f"{path} must hold 'key: value' lines")
    return values
