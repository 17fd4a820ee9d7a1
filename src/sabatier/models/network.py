"""What every network offers to training and prediction."""

from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from sabatier.graphs.packed import Graphs
from sabatier.graphs.rule import GraphRule
from sabatier.options import Options

Batch = dict[str, Any]


class NetworkSettings(Options):
    """The `model.*` keys. Each network extends these and sets its own defaults."""

    width: int = Field(64, ge=1, le=8192)
    depth: int = Field(3, ge=1, le=11)


class Output(NamedTuple):
    """Standardised predictions. The first axis is over ensemble members, and is usually 1."""

    energy: Tensor  # [members, graphs], per adsorbate
    features: Tensor  # [members, graphs, feature_width]: what the last layer read
    sigma: Tensor | None = None  # [members, graphs], from a network with a head for it
    d_band: Tensor | None = None  # [members, nodes], in the order of the batch's graphs
    total_energy: Tensor | None = None  # [members, graphs], per atom


class Labelled(NamedTuple):
    graphs: Graphs
    energy: np.ndarray  # standardised
    source: np.ndarray


class Network(nn.Module):
    Settings: ClassVar[type[NetworkSettings]] = NetworkSettings
    graph_rule: ClassVar[GraphRule]
    # Nested keys of params.yaml: this network's defaults, and named sets of them.
    defaults: ClassVar[dict[str, Any]] = {}
    presets: ClassVar[dict[str, dict[str, Any]]] = {}
    # Whether it has d-band and total-energy heads. Its nodes are then the structure's atoms.
    multi_task: ClassVar[bool] = False
    # Whether those heads see the host alone, and so learn only from structures with no adsorbate.
    encodes_clean_host: ClassVar[bool] = False
    distance_insensitive: ClassVar[bool] = True

    feature_width: int

    def __init__(self, settings: Any) -> None:
        super().__init__()
        self.settings = settings

    def prepare(self, graphs: Graphs, energy: np.ndarray) -> None:
        """Fit buffers on the training graphs and their standardised labels, before any step.

        Buffers may take any shape here. A model with no parameters does all its fitting here.
        """

    def conclude(
        self, train: Labelled, valid: Labelled, predict: Callable[[Labelled], np.ndarray]
    ) -> None:
        """Fit buffers once the last step is taken. `predict` runs the model as it then stands."""

    def absorb(self, seen: Labelled) -> None:
        """Learn from the validation rows too, once they have been scored and have calibrated."""

    def reach(self) -> int | None:
        """How many bonds from the site an atom can still matter; None if there is no bound."""
        return None

    def collate(self, graphs: Graphs, auxiliary: bool = False) -> Batch:
        """Arrays for `forward`, which gets them as tensors. `auxiliary` asks for all heads.

        In training, only the graphs masked by `graphs.graphs["auxiliary"]` need the further heads.
        """
        return {**graphs.nodes, **graphs.edges, **graphs.graphs, "owner": graphs.owner}

    def forward(self, batch: Batch) -> Output:
        raise NotImplementedError


def sum_by(values: Tensor, index: Tensor, size: int) -> Tensor:
    """Sum the rows of `values` that share an index."""
    return values.new_zeros((size, *values.shape[1:])).index_add_(0, index, values)


def as_tensors(batch: Batch, device: torch.device) -> Batch:
    """Arrays become tensors on the device, with floats in single precision."""

    def convert(values: np.ndarray) -> Tensor:
        single = values.astype(np.float32) if values.dtype == np.float64 else values
        return torch.from_numpy(single).to(device, non_blocking=True)

    return {k: convert(v) if isinstance(v, np.ndarray) else v for k, v in batch.items()}
