"""The keys of params.yaml that shape one training run, and how their layers combine."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import Field

from sabatier.chemistry.bonds import BondRule
from sabatier.errors import SabatierError
from sabatier.models.bundle import Manifest
from sabatier.models.network import Network, NetworkSettings
from sabatier.models.table import network_class
from sabatier.options import Options, merge

DEFAULT_MODEL = "sitenet"
FINE_TUNING = {"train": {"epochs": 40, "learning_rate": 5e-4}}


class TaskWeights(Options):
    """The weights of equation 9. A task with no labels, or with weight 0, is left out."""

    adsorption: float = Field(1.0, gt=0)
    d_band: float = Field(0.0, ge=0)
    total_energy: float = Field(0.0, ge=0)


class TrainSettings(Options):
    seed: int = Field(0, ge=0, lt=2**31)
    epochs: int = Field(100, ge=1)
    batch_size: int = Field(32, ge=1)
    bulk_batch_size: int = Field(16, ge=1)  # further rows a step, for each auxiliary task
    learning_rate: float = Field(2e-3, gt=0)
    schedule: Literal["cosine", "exponential", "plateau"] = "cosine"
    weight_decay: float = Field(0.01, ge=0)
    amsgrad: bool = False
    loss: Literal["mae", "likelihood"] = "mae"  # 'likelihood' needs a network with a sigma head
    keep: Literal["best", "last"] = "best"  # the epoch whose weights are kept
    weights: TaskWeights = TaskWeights()
    device: Literal["auto", "cpu", "cuda"] = "auto"


@dataclass(frozen=True)
class Settings:
    name: str
    model: NetworkSettings
    graph: BondRule
    train: TrainSettings

    @property
    def network_class(self) -> type[Network]:
        return network_class(self.name)

    def as_dict(self) -> dict[str, Any]:
        """A layer that resolves to these settings again."""
        sections = {key: getattr(self, key).model_dump(mode="json") for key in SECTIONS}
        return sections | {"model": {"name": self.name, **sections["model"]}}


SECTIONS = ("model", "graph", "train")


def resolve_settings(*layers: Mapping[str, Any]) -> Settings:
    """Settings from nested `model`, `graph` and `train` keys; a later layer wins.

    Beneath all layers lie the preset named by `model.preset`, and then the defaults of the
    network named by `model.name`. A null leaves the value beneath it in force.
    """
    asked = merge(*layers)
    for key, section in asked.items():
        if key not in SECTIONS:
            raise SabatierError(f"settings: {key}: unknown key")
        if not isinstance(section, dict):
            raise SabatierError(f"settings: {key} is a group; set a key in it, as in {key}.KEY")
    name = str(asked.get("model", {}).pop("name", DEFAULT_MODEL))
    preset = asked.get("model", {}).pop("preset", None)
    network = network_class(name)
    if preset is not None and str(preset) not in network.presets:
        known = ", ".join(network.presets) or "none"
        raise SabatierError(f"{name} has no preset {preset!r}; its presets: {known}")
    values = merge(network.defaults, network.presets.get(str(preset), {}), asked)
    kinds: dict[str, Any] = {
        "model": network.Settings,
        "graph": network.graph_rule.settings,
        "train": TrainSettings,
    }
    parsed = {key: kinds[key].parse(values.get(key, {}), f"{name}: {key}") for key in SECTIONS}
    return Settings(name, **parsed)


def fine_tuning_settings(start: Manifest, *layers: Mapping[str, Any]) -> Settings:
    """Settings that keep the network and graph of `start`, and take gentler steps."""
    kept = {"model": {"name": start.name, **start.model}, "graph": start.graph}
    settings = resolve_settings(kept, FINE_TUNING, *layers)
    for section, values in kept.items():
        for key, value in settings.as_dict()[section].items():
            if value != values.get(key):
                raise SabatierError(
                    f"{section}.{key} is {values.get(key)} in the model to fine-tune, "
                    "and cannot change"
                )
    return settings
