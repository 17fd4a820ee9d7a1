"""Strict, immutable option sets, read from YAML."""

from collections.abc import Iterable, Mapping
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


def merge(*layers: Mapping[str, Any]) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            if isinstance(value, Mapping):
                beneath = merged.get(key)
                merged[key] = merge(beneath if isinstance(beneath, dict) else {}, value)
            elif value is not None:
                merged[key] = value
    return merged


def nest(dotted: Mapping[str, Any]) -> dict[str, Any]:
    """{'a.b': 1} as {'a': {'b': 1}}."""
    layers = []
    for key, value in dotted.items():
        for part in reversed(key.split(".")):
            value = {part: value}
        layers.append(value)
    return merge(*layers)


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """`KEY=VALUE` texts as one nested layer."""
    dotted = {}
    for assignment in assignments:
        key, _, text = assignment.partition("=")
        if not text.strip():
            raise SabatierError(f"--set {assignment}: write KEY=VALUE, such as train.epochs=50")
        try:
            dotted[key.strip()] = yaml.safe_load(text)
        except yaml.YAMLError:
            raise SabatierError(f"--set {assignment}: the value is not valid YAML") from None
    return nest(dotted)
