"""A network with what turns its output into eV: the label head, the scale and the error bar."""

from collections.abc import Iterator
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from sabatier.chemistry.elements import ELEMENTS
from sabatier.graphs.packed import Graphs
from sabatier.graphs.rule import chunks
from sabatier.models.network import Batch, Labelled, Network, Output, as_tensors

NODES_PER_BATCH = 8192


class Predictor(nn.Module):
    """energy = scale × (network + the source's own last layer) + the source's reference.

    The reference is linear in the adsorbate's elements, so it absorbs the offset between
    functionals and between gas references.
    """

    scale: Tensor
    reference: Tensor  # [sources, elements]; the column of atomic number 0 is the constant
    whitening: Tensor  # maps last-layer features to a vector whose squared norm is the leverage
    feature_mean: Tensor
    sigma_scale: Tensor  # [sources]

    def __init__(self, network: Network, sources: int) -> None:
        super().__init__()
        self.network = network
        width = network.feature_width
        self.source_layer = nn.Parameter(torch.zeros(sources, width), requires_grad=sources > 1)
        self.register_buffer("scale", torch.tensor(1.0))
        self.register_buffer("reference", torch.zeros(sources, ELEMENTS))
        self.register_buffer("whitening", torch.zeros(width, width))
        self.register_buffer("feature_mean", torch.zeros(width))
        self.register_buffer("sigma_scale", torch.ones(sources))

    def eval(self) -> Self:
        """Walking every module on each call would be a good part of a small prediction."""
        return super().eval() if self.training else self

    def collate(self, graphs: Graphs, source: np.ndarray, auxiliary: bool = False) -> Batch:
        batch = self.network.collate(graphs, auxiliary) | {"source": source}
        return as_tensors(batch, self.scale.device)

    def batches(self, graphs: Graphs, source: np.ndarray) -> Iterator[Batch]:
        groups = chunks(np.maximum(np.diff(graphs.node_offsets), 8), NODES_PER_BATCH)
        for rows in groups:
            yield self.collate(graphs.take(rows) if len(groups) > 1 else graphs, source[rows])

    def forward(self, batch: Batch) -> Output:
        output = self.network(batch)
        if len(self.source_layer) == 1:
            return output
        shift = (output.features * self.source_layer[batch["source"]]).mean(dim=-1)
        return output._replace(energy=output.energy + shift)

    @torch.no_grad()
    def standardised(self, rows: Labelled) -> np.ndarray:
        batches = self.eval().batches(rows.graphs, rows.source)
        return torch.cat([self(batch).energy.mean(dim=0) for batch in batches]).cpu().numpy()

    def reference_energy(self, adsorbate_counts: np.ndarray, source: np.ndarray) -> np.ndarray:
        reference = self.reference.cpu().numpy().astype(np.float64)
        present = np.flatnonzero(adsorbate_counts.any(axis=0))
        per_element = reference[:, present][source] * adsorbate_counts[:, present]
        return reference[source, 0] + per_element.sum(axis=1)

    def in_electronvolts(self, batch: Batch) -> np.ndarray:
        """[2, graphs]: the energy without its reference, and sigma.

        Sigma grows with the leverage of a Bayesian last layer, that is, with the distance of a
        structure's features from those seen in training.
        """
        output = self(batch)
        whitened = (output.features[0] - self.feature_mean) @ self.whitening
        sigma = self.sigma_scale[batch["source"]] * torch.sqrt(1 + whitened.square().sum(dim=-1))
        if output.sigma is not None:
            sigma = sigma * output.sigma.mean(dim=0)
        return (self.scale * torch.stack([output.energy.mean(dim=0), sigma])).cpu().double().numpy()

    def load_arrays(self, arrays: dict[str, np.ndarray]) -> None:
        """Load a state whose fitted buffers may have any shape."""
        state = {name: torch.from_numpy(array) for name, array in arrays.items()}
        for name, buffer in list(self.named_buffers()):
            if name in state and state[name].shape != buffer.shape:
                module, _, attribute = name.rpartition(".")
                setattr(self.get_submodule(module), attribute, state[name].to(buffer.device))
        self.load_state_dict(state)

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: value.cpu().numpy().copy() for name, value in self.state_dict().items()}
