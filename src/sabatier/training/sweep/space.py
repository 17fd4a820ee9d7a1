"""The `space` of a sweep: which settings may vary, and over what."""

from collections.abc import Mapping
from functools import reduce
from typing import Any

from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

from sabatier.errors import SabatierError
from sabatier.options import Options, nest
from sabatier.training.settings import Settings, resolve_settings

Space = dict[str, BaseDistribution]
FIXED = ("model.name", "model.preset", "train.seed")


class Range(Options):
    low: float
    high: float
    log: bool = False


def read_space(written: Mapping[str, Any], start: Settings, only: list[str] | None) -> Space:
    """A list is a choice, and {low, high, log} a range. Every end must be a valid setting."""
    space: Space = {}
    entries = _entries(written)
    groups = [[key for key in entries if f"{key}.".startswith(f"{name}.")] for name in only or []]
    if not all(groups):
        raise SabatierError(f"vary: name keys or groups of the space: {', '.join(entries)}")
    for key, values in entries.items():
        if groups and not any(key in group for group in groups):
            continue
        if key in FIXED:
            raise SabatierError(f"space: {key} cannot vary within a sweep")
        if isinstance(values, list) and values:
            choices = [value_of(varied(start, {key: value}), key) for value in values]
            space[key] = CategoricalDistribution(choices)
            continue
        if not isinstance(values, Mapping):
            raise SabatierError(f"space: {key}: give a list of choices, or {{low: 1, high: 4}}")
        span = Range.parse(values, f"space: {key}")
        low, high = (value_of(varied(start, {key: end}), key) for end in (span.low, span.high))
        if low >= high or (span.log and low <= 0):
            raise SabatierError(f"space: {key}: low must be below high, and above 0 with log")
        kind = IntDistribution if isinstance(low, int) else FloatDistribution
        space[key] = kind(low, high, log=span.log)
    return space


def varied(start: Settings, values: Mapping[str, Any]) -> Settings:
    return resolve_settings(start.as_dict(), nest(values))


def value_of(settings: Settings, key: str) -> Any:
    return reduce(lambda group, name: group[name], key.split("."), settings.as_dict())


def holds(distribution: Any, value: Any) -> bool:
    if isinstance(distribution, CategoricalDistribution):
        return value in distribution.choices
    return value is not None and distribution.low <= value <= distribution.high


def _entries(written: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Dotted keys, whether they were written dotted or nested."""
    entries: dict[str, Any] = {}
    for key, value in written.items():
        if isinstance(value, Mapping) and not value.keys() & Range.model_fields.keys():
            entries |= _entries(value, f"{prefix}{key}.")
        else:
            entries[f"{prefix}{key}"] = value
    return entries
