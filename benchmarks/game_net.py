"""GAME-Net's graph building and training against the gamenet-uq package, on the FG set.

The peer pins old libraries, so install it alone: pip install --no-deps gamenet-uq rdkit
"""

import numpy as np
import torch
from gamenet_uq.constants import ADSORBATE_ELEMS
from gamenet_uq.graph import atoms_to_data, atoms_to_pyg
from gamenet_uq.nets import GameNetUQ
from gamenet_uq.training import nll_loss, train_loop
from torch.nn.functional import one_hot
from torch_geometric.data import Data
from torch_geometric.loader import DataLoader

from benchmarks.training import seconds
from sabatier.chemistry.structures import Structures
from sabatier.data.sources import load_sources
from sabatier.graphs.game_graph import GAME_GRAPH, GameRule
from sabatier.graphs.packed import Graphs
from sabatier.graphs.rule import build_graphs
from sabatier.models.predictor import Predictor
from sabatier.training.loop import TrainingSet, make_optimiser, run_epoch
from sabatier.training.settings import Settings, resolve_settings
from sabatier.training.targets import Targets

STRUCTURES, PEER_STRUCTURES = 256, 16


def as_pyg(graphs: Graphs, energy: np.ndarray) -> list[Data]:
    """Our graphs in the peer's form, so that both networks learn the same ones."""
    elements, found = np.unique(graphs.nodes["number"]), []
    for row, label in enumerate(energy):
        one = graphs.take(np.array([row]))
        kinds = one_hot(torch.tensor(np.searchsorted(elements, one.nodes["number"])), 20)
        features = torch.column_stack([kinds, torch.tensor(one.nodes["host_feature"])])
        ends = torch.tensor(np.stack([one.edges["neighbour"], one.edges["centre"]]))
        found.append(
            Data(features, ends, torch.zeros(ends.shape[1], 1), torch.tensor([label]).float())
        )
    return found


def epoch_seconds(structures: Structures, energy: np.ndarray, settings: Settings) -> list[float]:
    """Ours, the peer's own loop, and the peer's network in a loop with one forward pass."""
    graphs, rows = build_graphs(structures, GAME_GRAPH, settings.graph), np.arange(len(energy))
    predictor = Predictor(settings.network_class(settings.model), 1)
    targets = Targets(0 * rows, energy, np.nan * energy, np.full(len(structures.numbers), np.nan))
    data = TrainingSet(graphs, targets, structures.offsets, rows, rows)
    optimiser = make_optimiser(predictor, settings.train)

    peer = GameNetUQ(21, settings.model.width)
    loader = DataLoader(as_pyg(graphs, energy), settings.train.batch_size, shuffle=True)
    adam = torch.optim.Adam(peer.parameters(), 1e-4, amsgrad=True)

    def lean() -> None:
        for batch in loader:
            adam.zero_grad()
            nll_loss(peer, batch).backward()
            adam.step()

    return [
        seconds(lambda: run_epoch(predictor, optimiser, data, settings.train, 0), 5),
        seconds(lambda: train_loop(peer, "cpu", loader, adam, nll_loss), 2),
        seconds(lean, 2),
    ]


def same_graph(atoms, graph: Graphs) -> bool:
    """Whether both programs give the same elements, joined in the same way."""
    theirs = atoms_to_pyg(atoms, "int", 0.3, 1.25, 3, adsorbate_elems=ADSORBATE_ELEMS)
    kept = np.array(theirs.ase_indices)
    ends = np.searchsorted(np.sort(kept), kept[theirs.edge_index.numpy()])
    ours = zip(graph.edges["centre"], graph.edges["neighbour"], strict=True)
    same_atoms = list(atoms.numbers[np.sort(kept)]) == list(graph.nodes["number"])
    return same_atoms and set(map(tuple, ends.T)) == set(ours)


def report(work: str, count: int, ours: float, peer: float) -> None:
    print(
        f"| {work} | {count / ours:,.0f} | {count / peer:,.1f} | {peer / ours:.1f}× |", flush=True
    )


def main() -> None:
    records = load_sources(["gamenet"])
    records = records.take(np.random.default_rng(0).permutation(len(records))[:STRUCTURES])
    frames = [records.structures.to_atoms(row) for row in range(STRUCTURES)]
    few = frames[:PEER_STRUCTURES]

    def build(chosen: list) -> Graphs:
        return build_graphs(Structures.from_atoms(chosen), GAME_GRAPH, GameRule())

    print(f"{torch.get_num_threads()} threads\n| Work | Structures/s | gamenet-uq | Ratio |")
    peer = seconds(lambda: [atoms_to_data(atoms, 3, filter=False) for atoms in few], 1)
    report("Graphs, together", len(few), seconds(lambda: build(few), 9), peer)
    report("Graphs, one a call", len(few), seconds(lambda: [build([a]) for a in few], 5), peer)
    energy = records.table["e_ads"].to_numpy()
    for name in ("game-net", "game-net-ox"):
        settings = resolve_settings({"model": {"name": name, "preset": "paper"}})
        ours, loop, lean = epoch_seconds(records.structures, energy, settings)
        report(f"Training {name}", STRUCTURES, ours, loop)
        report(f"Training {name}, against one forward pass a step", STRUCTURES, ours, lean)
    agree = sum(same_graph(atoms, build([atoms])) for atoms in few)
    print(f"{agree} of {len(few)} graphs have the same atoms and edges in both programs.")


if __name__ == "__main__":
    main()
