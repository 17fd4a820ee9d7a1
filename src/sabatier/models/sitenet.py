"""SiteNet: the clean host is encoded once, and a small network reads each site from that.

An ensemble of such networks is blended with a Gaussian process on the same descriptors.
"""

from collections.abc import Callable
from copy import deepcopy
from typing import Any, ClassVar

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from sabatier.graphs.host_description import PROPERTIES, SURROUNDINGS, element_vectors
from sabatier.graphs.packed import Graphs
from sabatier.graphs.site_graph import CONTEXT, SITE_GRAPH
from sabatier.models.ensemble import AddUp, Linear, Perceptron, activated, bags, normalised
from sabatier.models.gaussian_process import GaussianProcess, columns, common_columns
from sabatier.models.network import Batch, Labelled, Network, NetworkSettings, Output
from sabatier.models.site_descriptors import LEVELS, Level, describe

TUNING_ROWS, PROCESS_ROWS = 900, 3000  # the most that the process is tuned and conditioned on
USUAL_BLEND, BLEND_SPREAD = 0.8, 0.15  # the prior on the process's share, for few validation rows


class SiteNetSettings(NetworkSettings):
    width: int = Field(48, ge=1, le=8192)
    members: int = Field(4, ge=1, le=64)
    input_noise: float = Field(0.1, ge=0)  # on the standardised descriptors, while training
    gaussian_process: bool = True


class SiteNet(Network):
    Settings = SiteNetSettings
    graph_rule = SITE_GRAPH
    multi_task = encodes_clean_host = True
    defaults: ClassVar[dict[str, Any]] = {
        "train": {
            "epochs": 100,
            "learning_rate": 4e-3,
            "weight_decay": 0.05,
            "keep": "last",
            "weights": {"d_band": 0.3, "total_energy": 0.1},
        }
    }
    input_mean: Tensor  # [2, inputs]: of host atoms, and of adsorbate atoms
    input_scale: Tensor
    blend: Tensor  # the Gaussian process's share of the energy
    source_codes: Tensor

    def __init__(self, settings: SiteNetSettings) -> None:
        super().__init__(settings)
        members, width = settings.members, settings.width
        self.feature_width = width
        self.host_encoder = Perceptron(members, PROPERTIES + SURROUNDINGS, width, width)
        self.adsorbate_encoder = Perceptron(members, PROPERTIES + CONTEXT, width, width)
        self.layers: Any = nn.ModuleList(
            Perceptron(members, 3 * width, width, width, gain=0.5) for _ in range(settings.depth)
        )
        self.hidden = Linear(members, width, width)
        self.energy = Linear(members, width, 1, gain=0.1)
        self.d_band, self.total_energy = (Perceptron(members, width, width, 1) for _ in range(2))
        self.process = GaussianProcess(LEVELS)
        self.register_buffer("input_mean", torch.zeros(2, PROPERTIES + CONTEXT))
        self.register_buffer("input_scale", torch.ones(2, PROPERTIES + CONTEXT))
        self.register_buffer("blend", torch.tensor(0.0))
        self.register_buffer("source_codes", torch.zeros(0, 0))

    def prepare(self, graphs: Graphs, energy: np.ndarray) -> None:
        inputs, is_host = _inputs(graphs), graphs.nodes["host_atom"] >= 0
        for side, rows in enumerate((inputs[is_host], inputs[~is_host])):
            spread = rows.std(axis=0)
            # A descriptor that never varied has no trained weight, so it is switched off.
            scale = np.where(spread > 1e-4, 1 / (spread + 0.3), 0)
            self.input_mean[side] = torch.from_numpy(rows.mean(axis=0))
            self.input_scale[side] = torch.from_numpy(scale)

    def collate(self, graphs: Graphs, auxiliary: bool = False) -> Batch:
        members, count, owner = self.settings.members, len(graphs), graphs.owner
        inputs, host_atom = _inputs(graphs), graphs.nodes["host_atom"]
        hosts, adsorbates = np.flatnonzero(host_atom >= 0), np.flatnonzero(host_atom < 0)
        encoded, row = hosts, np.empty(len(owner), np.int64)
        row[hosts] = np.arange(len(hosts))
        if "one_host" in graphs.graphs:  # each atom is encoded once, however many sites it is in
            _, first, row[hosts] = np.unique(host_atom[hosts], True, True)
            encoded = hosts[first]
        row[adsorbates] = len(encoded) + np.arange(len(adsorbates))
        copies = graphs.graphs["copies"]
        centre, neighbour, covalent = (graphs.edges[k] for k in ("centre", "neighbour", "covalent"))
        nodes, size = np.arange(len(owner)), len(owner)
        batch = {
            "auxiliary": auxiliary,
            "host_inputs": inputs[encoded, : PROPERTIES + SURROUNDINGS],
            "adsorbate_inputs": inputs.take(adsorbates, axis=0),
            "row": row,
            "contact": bags(centre[~covalent], neighbour[~covalent], size, size, members),
            "to_graph": bags(owner, nodes, count, size, members),
            "to_node": bags(nodes, owner, size, count, members),
            "host_share": (host_atom >= 0) / np.bincount(owner[hosts], minlength=count)[owner],
            "copies": np.maximum(copies, 1).astype(np.float32),
        }
        if covalent.any():
            batch["covalent"] = bags(centre[covalent], neighbour[covalent], size, size, members)
        if self.blend > 0 and not self.training:
            for index, level in enumerate(describe(graphs, np.zeros((count, 0), np.float32))):
                batch |= {f"items{index}": columns(level), f"owner{index}": level.owner}
                batch[f"share{index}"] = level.share
                if "one_host" in graphs.graphs:
                    source = np.full(len(self.source_codes), np.nan)
                    batch[f"common{index}"] = np.append(common_columns(level), source)
        return batch

    def forward(self, batch: Batch) -> Output:
        count, size = len(batch["copies"]), len(batch["row"])

        def pooled(values: Tensor) -> Tensor:
            return AddUp.apply(values, batch["to_graph"], batch["to_node"], count)

        hosts = self.host_encoder(self._standardised(batch["host_inputs"], 0))
        adsorbates = self.adsorbate_encoder(self._standardised(batch["adsorbate_inputs"], 1))
        atoms = start = torch.cat([hosts, adsorbates], dim=1).index_select(1, batch["row"])
        # Atoms that touch nothing still feel which surface they lie above.
        surface = pooled(atoms * batch["host_share"][:, None])
        atoms = atoms + AddUp.apply(surface, batch["to_node"], batch["to_graph"], size)
        bonds = batch.get("covalent"), batch["contact"]
        for layer in self.layers:
            own = normalised(atoms)
            sums = (None if bag is None else AddUp.apply(own, bag, bag, size) for bag in bonds)
            atoms = layer.add_to(atoms, [own, *sums])
        features = pooled(activated(self.hidden(atoms))) / batch["copies"][:, None]
        energy = self.energy(features)[..., 0]
        if batch["auxiliary"]:
            total = pooled(self.total_energy(start) * batch["host_share"][:, None])
            return Output(energy, features, None, self.d_band(start)[..., 0], total[..., 0])
        if self.training:
            return Output(energy, features)
        variance = 0.1 + energy.var(dim=0, correction=0)
        if "items0" in batch:
            codes = self.source_codes[batch["source"]]
            levels = []
            for level in range(LEVELS):
                items, owner, share = (batch[f"{k}{level}"] for k in ("items", "owner", "share"))
                items = torch.hstack([items, codes[owner]])
                levels.append((items, owner, share, batch.get(f"common{level}")))
            process, novelty = self.process(levels, count)
            variance = variance + self.blend * novelty
            variance = variance + self.blend * (1 - self.blend) * (process - energy.mean(0)) ** 2
            energy, features = torch.lerp(energy, process, self.blend), features * (1 - self.blend)
        return Output(energy, features, variance.sqrt()[None])

    def _standardised(self, inputs: Tensor, side: int) -> Tensor:
        used = inputs.shape[1]
        scale = self.input_scale[side, :used]
        inputs = (inputs - self.input_mean[side, :used]) * scale
        if not self.training or not self.settings.input_noise:
            return inputs
        return inputs + torch.randn_like(inputs) * (self.settings.input_noise * (scale > 0))

    def conclude(
        self, train: Labelled, valid: Labelled, predict: Callable[[Labelled], np.ndarray]
    ) -> None:
        """Fit the process, and give it the share of the energy that validation supports."""
        if not self.settings.gaussian_process:
            return
        if not self.process.is_tuned:
            self.source_codes = torch.eye(int(train.source.max()) + 1)
            hosts = np.unique(train.graphs.nodes["number"][train.graphs.nodes["host_atom"] >= 0])
            spread = np.maximum(element_vectors()[hosts].std(axis=0), 0.3)
            self.process.tune(*self._described(train, TUNING_ROWS), spread)
        # A fine-tuned model keeps what it knew as the prior mean.
        self._prior = [deepcopy(self.process)]
        self.absorb(train)
        ends = []
        for share in (0.0, 1.0):
            self.blend.fill_(share)
            ends.append(predict(valid) - valid.energy)
        shares = np.linspace(0, 0.9, 10)[:, None]
        errors = np.abs((1 - shares) * ends[0] + shares * ends[1]).mean(axis=1)
        penalty = ((shares[:, 0] - USUAL_BLEND) / BLEND_SPREAD) ** 2 / 2
        self.blend.fill_(shares[np.argmin(len(valid.energy) * np.log(errors + 1e-9) + penalty), 0])

    def absorb(self, seen: Labelled) -> None:
        if self.settings.gaussian_process:
            self.process = deepcopy(self._prior[0])
            self.process.condition(*self._described(seen, PROCESS_ROWS))

    def _described(self, rows: Labelled, limit: int) -> tuple[list[Level], np.ndarray]:
        chosen = np.sort(np.random.default_rng(0).permutation(len(rows.energy))[:limit])
        codes = self.source_codes.numpy()[rows.source[chosen]]
        return describe(rows.graphs.take(chosen), codes), rows.energy[chosen]


def _inputs(graphs: Graphs) -> np.ndarray:
    return np.hstack([element_vectors().take(graphs.nodes["number"], 0), graphs.nodes["context"]])
