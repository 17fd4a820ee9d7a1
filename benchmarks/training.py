"""Graph building and training throughput against the plain baseline, on 44-atom clusters."""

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
    work()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def matrix_product_rate() -> float:
    square = torch.randn(2048, 2048)
    return 2 * 2048**3 / seconds(lambda: square @ square, 5)


def our_epoch(records: Records, name: str, width: int | None) -> Callable[[], object]:
    single_task = {"weights": {"d_band": 0, "total_energy": 0}, "batch_size": BATCH}
    settings = resolve_settings({"model": {"name": name, "width": width}, "train": single_task})
    predictor = Predictor(settings.network_class(settings.model), 1)
    graphs = build_graphs(records.structures, predictor.network.graph_rule, settings.graph)
    rows, energy = np.arange(len(records)), records.table["e_ads"].to_numpy()
    targets = Targets(0 * rows, energy, np.nan * energy, records.d_band)
    data = TrainingSet(graphs, targets, records.structures.offsets, rows, rows)
    optimiser = make_optimiser(predictor, settings.train)
    return lambda: run_epoch(predictor, optimiser, data, settings.train, 0)


def plain_step(records: Records, name: str, width: int) -> Callable[[], object]:
    network = PlainNetwork(width, 16 if name == "be-icgcnn" else None)
    optimiser = torch.optim.Adam(network.parameters(), 5e-4)
    graphs = [plain_graph(records.structures.to_atoms(row)) for row in range(BATCH)]
    labels = torch.tensor(records.table["e_ads"].to_numpy()[:BATCH])

    def step() -> None:
        optimiser.zero_grad()
        (network(plain_batch(graphs)) - labels).abs().mean().backward()
        optimiser.step()

    return step


def main() -> None:
    records = load_sources(["clusters"])
    records = records.take(np.flatnonzero(records.structures.sizes == 45)[: 6 * BATCH])
    count, peak = len(records), matrix_product_rate()
    print(f"{torch.get_num_threads()} threads; matrix products reach {peak / 1e9:.0f} GFLOP/s")
    print("| Work | Structures/s | Baseline | Ratio | Share of the matrix-product rate |")

    frames = [records.structures.to_atoms(row) for row in range(count)]
    rule = BOND_GRAPH.settings()
    ours = seconds(lambda: build_graphs(records.structures.from_atoms(frames), BOND_GRAPH, rule), 9)
    plain = seconds(lambda: [plain_graph(atoms) for atoms in frames], 1)
    print(f"| Graphs | {count / ours:.0f} | {count / plain:.0f} | {plain / ours:.1f}× | |")

    for name, width, repeats in (("be-ogcnn", 128, 9), ("be-icgcnn", 32, 3), ("be-ogcnn", 1536, 1)):
        epoch = our_epoch(records, name, width)
        with FlopCounterMode(display=False) as counter:
            epoch()
        ours, plain = seconds(epoch, repeats), seconds(plain_step(records, name, width), repeats)
        print(
            f"| {name}, width {width} | {count / ours:.0f} | {BATCH / plain:.1f} | "
            f"{count / ours * plain / BATCH:.1f}× | "
            f"{counter.get_total_flops() / ours / peak:.0%} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
