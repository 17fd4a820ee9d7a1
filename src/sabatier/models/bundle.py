"""A trained model with all that prediction needs, stored as JSON and safetensors."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch

from sabatier.chemistry.bonds import BondRule
from sabatier.chemistry.structures import formulas
from sabatier.errors import SabatierError
from sabatier.files import (
    check_format,
    filling,
    read_arrays,
    read_json,
    sha256,
    write_arrays,
    write_json,
)
from sabatier.graphs.packed import Arrays, Graphs
from sabatier.models.card import model_card
from sabatier.models.domain import Domain
from sabatier.models.network import Network
from sabatier.models.predictor import Predictor
from sabatier.models.sources import Source, choose_source
from sabatier.models.table import network_class
from sabatier.options import Options

FORMAT_VERSION = 1
MANIFEST, WEIGHTS, CARD = "bundle.json", "weights.safetensors", "model-card.md"


class Manifest(Options):
    name: str  # in the table of networks
    model: dict[str, Any]
    graph: dict[str, Any]
    train: dict[str, Any]
    sources: list[Source]
    functional: str  # the default
    domain: Domain
    data_sha256: str  # of the training and validation records
    validation: dict[str, float]


@dataclass(frozen=True)
class Bundle:
    manifest: Manifest
    predictor: Predictor

    @property
    def network(self) -> Network:
        return self.predictor.network

    @cached_property
    def graph_settings(self) -> BondRule:
        return self.network.graph_rule.settings.parse(self.manifest.graph, MANIFEST)

    def source_for(self, traits: Arrays, functional: str | None = None) -> np.ndarray:
        adsorbates = formulas(traits["adsorbate_counts"])
        functional = functional or self.manifest.functional
        return choose_source(self.manifest.sources, functional, adsorbates)

    @torch.inference_mode()
    def score(self, graphs: Graphs, source: np.ndarray, traits: Arrays | None = None) -> Arrays:
        """Result columns for every graph, inside the domain or not.

        `traits` replaces the graphs' own. In it, and in `source`, one row may stand for all.
        """
        batches = self.predictor.eval().batches(graphs, np.broadcast_to(source, len(graphs)))
        values = np.hstack([self.predictor.in_electronvolts(batch) for batch in batches])
        traits = traits or graphs.graphs
        counts, sources = traits["adsorbate_counts"], self.manifest.sources
        marks, sigma = self.manifest.domain.extrapolation(traits, values[1])
        asked = list(zip(source.tolist(), formulas(counts), strict=True))
        reactions = {(k, formula): sources[k].reaction(formula) for k, formula in set(asked)}
        text = {
            "functional": np.array([s.functional for s in sources], dtype=object)[source],
            "reference": np.array([reactions[pair] for pair in asked], dtype=object),
            "extrapolation": marks,
        }
        return {
            "energy_eV": values[0] + self.predictor.reference_energy(counts, source),
            "sigma_eV": sigma,
            **{name: np.broadcast_to(t, values.shape[1]).copy() for name, t in text.items()},
        }

    def save(self, folder: Path) -> None:
        with filling(folder) as scratch:
            write_arrays(scratch / WEIGHTS, self.predictor.arrays())
            header = {"format_version": FORMAT_VERSION, "weights_sha256": sha256(scratch / WEIGHTS)}
            manifest = self.manifest.model_dump(mode="json")
            write_json(scratch / MANIFEST, header | manifest)
            (scratch / CARD).write_text(model_card(manifest), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self:
        if not (folder / MANIFEST).is_file():
            raise SabatierError(f"{folder} is not a model bundle: it has no {MANIFEST}")
        stored = read_json(folder / MANIFEST)
        stored = stored if isinstance(stored, dict) else {}
        check_format(stored.pop("format_version", None), FORMAT_VERSION, folder / MANIFEST)
        if stored.pop("weights_sha256", None) != sha256(folder / WEIGHTS):
            raise SabatierError(f"{folder / WEIGHTS} is damaged, or belongs to another bundle")
        manifest = Manifest.parse(stored, str(folder / MANIFEST))
        kind = network_class(manifest.name)
        with torch.random.fork_rng([]):  # loading a model must not move the caller's random stream
            network = kind(kind.Settings.parse(manifest.model, str(folder / MANIFEST)))
        predictor = Predictor(network, len(manifest.sources))
        try:
            predictor.load_arrays(read_arrays(folder / WEIGHTS))
        except RuntimeError:
            raise SabatierError(f"{folder}: the weights do not fit {MANIFEST}") from None
        return cls(manifest, predictor.eval())
