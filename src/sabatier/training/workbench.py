"""What many training runs have in common: datasets, and their graphs, each built once."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import torch
from threadpoolctl import threadpool_limits

from sabatier.chemistry.bonds import BondRule
from sabatier.data.records import Records
from sabatier.graphs.packed import Graphs
from sabatier.graphs.rule import build_graphs
from sabatier.training.settings import Settings


@dataclass(frozen=True)
class Built:
    graphs: Graphs
    seconds: float  # of CPU time, for each structure


@dataclass(frozen=True)
class Workbench:
    datasets: dict[str, Records]
    _built: dict[tuple[str, str, BondRule], Built] = field(default_factory=dict)

    def graphs(self, data: str, settings: Settings) -> Built:
        rule = settings.network_class.graph_rule
        key = data, rule.name, settings.graph
        if key not in self._built:
            structures = self.datasets[data].structures
            start = time.process_time()
            graphs = build_graphs(structures, rule, settings.graph)
            self._built[key] = Built(graphs, (time.process_time() - start) / len(structures))
        return self._built[key]


@contextmanager
def one_thread() -> Iterator[None]:
    """Sums depend on the number of threads; with one, a run gives the same numbers anywhere."""
    before = torch.get_num_threads()
    with threadpool_limits(1):
        torch.set_num_threads(1)
        try:
            yield
        finally:
            torch.set_num_threads(before)
