"""Allegro, from its makers' package."""

from typing import Any, ClassVar

import numpy as np
import torch
from allegro.model import AllegroModel
from lightning.pytorch.utilities.seed import isolate_rng
from nequip.data import AtomicDataDict as Keys
from nequip.utils import torch_default_dtype
from nequip.utils.global_state import set_global_state
from pydantic import Field

from sabatier.graphs.packed import Graphs
from sabatier.models.geometric import KINDS, LIGHT, GeometricNetwork
from sabatier.models.network import Batch, NetworkSettings, Output, sum_by

TYPICAL_NEIGHBOURS = 25.0


class AllegroSettings(NetworkSettings):
    width: int = Field(64, ge=4, le=8192, multiple_of=2)
    depth: int = Field(2, ge=1, le=11)
    cutoff: float = Field(5.0, ge=2, le=12)  # Å at which the radial basis has faded to zero
    l_max: int = Field(2, ge=1, le=3)


class Allegro(GeometricNetwork):
    Settings = AllegroSettings
    presets: ClassVar[dict[str, dict[str, Any]]] = {
        "light": {"model": {"width": 32, "l_max": 1}, "train": LIGHT["train"]}
    }

    def __init__(self, settings: AllegroSettings) -> None:
        super().__init__(settings)
        width = settings.width
        self.feature_width = (settings.depth + 1) * width
        # NequIP insists on this call, which would reseed the process and change its precision.
        with isolate_rng(), torch_default_dtype(torch.float32):
            set_global_state()
        self.model = AllegroModel(
            seed=torch.initial_seed() % 2**31,
            model_dtype="float32",
            type_names=[f"kind{kind}" for kind in range(KINDS)],
            r_max=settings.cutoff,
            l_max=settings.l_max,
            radial_chemical_embed={"_target_": "allegro.nn.TwoBodyBesselScalarEmbed"},
            num_layers=settings.depth,
            num_scalar_features=width,
            num_tensor_features=width // 4,
            scalar_embed_mlp_hidden_layers_width=width,
            allegro_mlp_hidden_layers_width=width,
            avg_num_neighbors=TYPICAL_NEIGHBOURS,
            do_derivatives=False,
        )

    def collate(self, graphs: Graphs, auxiliary: bool = False) -> Batch:
        # An atom's energy depends on its own edges alone, so the unread atoms need none.
        batch = super().collate(graphs)
        read = np.flatnonzero(batch["site"][batch["centre"]])
        return batch | {name: batch[name][read] for name in graphs.edges}

    def forward(self, batch: Batch) -> Output:
        size = len(batch["kind"])
        found = self.model.model(
            {
                Keys.ATOM_TYPE_KEY: batch["kind"],
                Keys.POSITIONS_KEY: batch["vector"].new_zeros(size, 3),
                Keys.EDGE_INDEX_KEY: torch.stack([batch["centre"], batch["neighbour"]]),
                Keys.EDGE_VECTORS_KEY: batch["vector"],
            }
        )
        features = sum_by(found[Keys.EDGE_FEATURES_KEY], batch["centre"], size)
        energies = found[Keys.PER_ATOM_ENERGY_KEY].float()
        return self.read_out(energies, features / TYPICAL_NEIGHBOURS, batch)
