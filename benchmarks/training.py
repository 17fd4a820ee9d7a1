"""Graphs and training against the plain baseline: `python -m benchmarks.training [cuda]`."""

import sys
import time
from collections.abc import Callable

import numpy as np
import torch
from torch.utils.flop_counter import FlopCounterMode

from benchmarks.baseline import PlainNetwork, plain_batch, plain_graph
from sabatier.data.records import Records
from sabatier.data.sources import load_sources
from sabatier.graphs.bond_graph import BOND_GRAPH
from sabatier.graphs.rule import build_graphs
from sabatier.models.predictor import Predictor
from sabatier.training.loop import TrainingSet, make_optimiser, run_epoch
from sabatier.training.settings import resolve_settings
from sabatier.training.targets import Targets

BATCH = 32


def seconds(work: Callable[[], object], repeats: int) -> float:
    """The median time, after one run to warm up."""
    times = []
    for _ in range(1 + repeats):
        start = time.perf_counter()
        work()
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return float(np.median(times[1:]))


def matrix_product_rate(device: str = "cpu") -> float:
    square = torch.randn(2048, 2048, device=device)
    return 2 * 2048**3 / seconds(lambda: square @ square, 5)


def our_epoch(records: Records, name: str, width: int | None, device: str) -> Callable[[], object]:
    single_task = {"weights": {"d_band": 0, "total_energy": 0}, "batch_size": BATCH}
    settings = resolve_settings({"model": {"name": name, "width": width}, "train": single_task})
    predictor = Predictor(settings.network_class(settings.model), 1).to(device)
    graphs = build_graphs(records.structures, predictor.network.graph_rule, settings.graph)
    rows, energy = np.arange(len(records)), records.table["e_ads"].to_numpy()
    targets = Targets(0 * rows, energy, np.nan * energy, records.d_band)
    data = TrainingSet(graphs, targets, records.structures.offsets, rows, rows)
    optimiser = make_optimiser(predictor, settings.train)
    return lambda: run_epoch(predictor, optimiser, data, settings.train, 0)


def plain_step(
    records: Records, name: str, width: int, device: str = "cpu"
) -> Callable[[], object]:
    network = PlainNetwork(width, 16 if name == "be-icgcnn" else None).to(device)
    optimiser = torch.optim.Adam(network.parameters(), 5e-4)
    graphs = [plain_graph(records.structures.to_atoms(row)) for row in range(BATCH)]
    labels = torch.tensor(records.table["e_ads"].to_numpy()[:BATCH], device=device)

    def step() -> None:
        optimiser.zero_grad()
        (network(plain_batch(graphs, device)) - labels).abs().mean().backward()
        optimiser.step()

    return step


def main(device: str = "cpu") -> None:
    records = load_sources(["clusters"])
    records = records.take(np.flatnonzero(records.structures.sizes == 45)[: 6 * BATCH])
    count, peak = len(records), matrix_product_rate(device)
    print(f"{torch.get_num_threads()} threads; matrix products reach {peak / 1e9:.0f} GFLOP/s")
    print("| Work | Structures/s | Baseline | Ratio | Share of the matrix-product rate |")

    frames = [records.structures.to_atoms(row) for row in range(count)]
    rule = BOND_GRAPH.settings()
    ours = seconds(lambda: build_graphs(records.structures.from_atoms(frames), BOND_GRAPH, rule), 9)
    plain = seconds(lambda: [plain_graph(atoms) for atoms in frames], 1)
    print(f"| Graphs | {count / ours:.0f} | {count / plain:.0f} | {plain / ours:.1f}× | |")

    for name, width, repeats in (("be-ogcnn", 128, 9), ("be-icgcnn", 32, 5), ("be-ogcnn", 1536, 3)):
        epoch = our_epoch(records, name, width, device)
        with FlopCounterMode(display=False) as counter:
            epoch()
        ours = seconds(epoch, repeats)
        plain = seconds(plain_step(records, name, width, device), repeats)
        print(
            f"| {name}, width {width} | {count / ours:.0f} | {BATCH / plain:.1f} | "
            f"{count / ours * plain / BATCH:.1f}× | "
            f"{counter.get_total_flops() / ours / peak:.0%} |",
            flush=True,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
