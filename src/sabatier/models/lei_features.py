"""The 11 × 6 table of the LEI framework, and the base of the models that read it."""

from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from sabatier.chemistry.elements import ELEMENTS, element_property
from sabatier.graphs.lei_descriptor import LEI_DESCRIPTOR, ROWS_OF_SHELL, SHELL_OF_ROW
from sabatier.graphs.packed import Graphs
from sabatier.models.network import Batch, Network

COLUMNS = ("number", "count", "electronegativity", "mean_energy", "distance", "valence")
SAME_SHELL = (SHELL_OF_ROW[:, None] == SHELL_OF_ROW).astype(float)
CONVENTIONAL = {"graph": {"mirror": False, "first_share": 0.0}}


def lei_table(graphs: Graphs, mean_energy: np.ndarray) -> np.ndarray:
    """[structures, rows, COLUMNS]. An unused row has count 0, and its shell's means elsewhere."""
    rows, element = graphs.graphs, graphs.graphs["row_element"]
    columns = [
        element,
        rows["row_count"],
        element_property("electronegativity")[element],
        mean_energy[rows["anchor"][:, None], SHELL_OF_ROW, element],
        rows["row_distance"],
        element_property("valence")[element],
    ]
    used = (element > 0)[:, :, None]
    table = np.nan_to_num(np.stack(columns, axis=-1)) * used
    padding = SAME_SHELL @ table / np.maximum(SAME_SHELL @ used, 1)
    padding[:, :, COLUMNS.index("count")] = 0
    return np.where(used, table, padding)


def mean_energies(graphs: Graphs, energy: np.ndarray) -> np.ndarray:
    """[binding element, shell, element]: the mean label of the structures that have it there.

    Labels are centred, so the 0 of an element that was never seen is their mean.
    """
    element = graphs.graphs["row_element"]
    structure, row = np.nonzero(element)
    place = graphs.graphs["anchor"][structure], SHELL_OF_ROW[row], element[structure, row]
    sums, counts = np.zeros((2, ELEMENTS, len(ROWS_OF_SHELL), ELEMENTS), np.float32)
    np.add.at(sums, place, energy[structure])
    np.add.at(counts, place, 1)
    return sums / np.maximum(counts, 1)


class DescriptorModel(Network):
    """Its batches hold `table`, standardised by shell and column."""

    graph_rule = LEI_DESCRIPTOR
    distance_insensitive = False
    presets: ClassVar[dict[str, dict[str, Any]]] = {"conventional": CONVENTIONAL}
    mean_energy: Tensor
    centre: Tensor
    spread: Tensor

    def __init__(self, settings: Any) -> None:
        super().__init__(settings)
        self.register_buffer("mean_energy", torch.zeros(ELEMENTS, len(ROWS_OF_SHELL), ELEMENTS))
        self.register_buffer("centre", torch.zeros(len(SHELL_OF_ROW), len(COLUMNS)))
        self.register_buffer("spread", torch.ones(len(SHELL_OF_ROW), len(COLUMNS)))

    def prepare(self, graphs: Graphs, energy: np.ndarray) -> None:
        self.mean_energy.copy_(torch.from_numpy(mean_energies(graphs, energy)))
        table = torch.from_numpy(lei_table(graphs, self.mean_energy.numpy()))
        for shell in range(len(ROWS_OF_SHELL)):
            rows = torch.from_numpy(SHELL_OF_ROW) == shell
            spread, centre = torch.std_mean(table[:, rows].float(), dim=(0, 1), correction=0)
            self.centre[rows], self.spread[rows] = centre, spread.where(spread > 1e-3, 1)

    def collate(self, graphs: Graphs, auxiliary: bool = False) -> Batch:
        table = lei_table(graphs, self.mean_energy.cpu().numpy())
        standard = (table - self.centre.cpu().numpy()) / self.spread.cpu().numpy()
        return {"table": standard.astype(np.float32)}
