"""SiteNet's errors on real DFT data. Run as `python -m benchmarks.accuracy SECTION [SEEDS]`.

`ablation` and `sources` score validation rows only. The other sections score test rows.
"""

import sys
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
import torch

from sabatier.data.gate import GateSettings, run_gate
from sabatier.data.records import Records
from sabatier.data.sources import load_sources
from sabatier.data.splits import SplitSettings, assign_parts, check_split
from sabatier.graphs.packed import Graphs
from sabatier.graphs.rule import build_graphs
from sabatier.graphs.site_graph import SITE_COUNTS, SITE_GRAPH
from sabatier.options import nest
from sabatier.training.evaluate import evaluate, summarise
from sabatier.training.settings import Settings, fine_tuning_settings, resolve_settings
from sabatier.training.train import train

FOLDS = 5
NETWORKS_ALONE = {"model.gaussian_process": False}
NO_BULK = {"train.weights.d_band": 0, "train.weights.total_energy": 0}


def checked(*sources: str) -> Records:
    return run_gate(load_sources(sources), GateSettings()).records


def settings(seed: int, keys: dict | None = None) -> Settings:
    return resolve_settings(nest({"train.seed": seed} | (keys or {})))


def rows_of(records: Records, column: str, value: str) -> np.ndarray:
    return np.flatnonzero(records.table[column] == value)


def report(name: str, runs: list[pd.DataFrame]) -> None:
    """One table of predictions for each seed."""
    scores = pd.DataFrame(map(summarise, runs))
    print(
        f"| {name} | MAE {scores['mae'].mean():.4f} ± {scores['mae'].std():.4f} | "
        f"{scores['coverage_90'].mean():.1%} inside the 90% interval | "
        f"{len(runs[0])} rows, {len(runs)} seeds |",
        flush=True,
    )


def folds(records: Records, seed: int, valid: int) -> Iterator[np.ndarray]:
    """Fold k tests every fifth 44-atom cluster from k. `valid` of the others validate."""
    small = rows_of(records, "set", "cluster_44")
    for fold in range(FOLDS):
        parts = np.where(records.table["set"] == "cluster_85", "test", "train")
        parts[small[fold::FOLDS]] = "test"
        others = np.delete(small, np.s_[fold::FOLDS])
        parts[np.random.default_rng([seed, fold]).permutation(others)[:valid]] = "valid"
        yield parts


def five_fold(seeds: int) -> None:
    records = checked("clusters")
    small = rows_of(records, "set", "cluster_44")
    print(f"{records.table['graph_hash'][small].duplicated().sum()} clusters repeat a graph")
    for name in ("sitenet", "be-ogcnn"):
        runs = []
        for seed in range(seeds):
            chosen, tables = settings(seed, {"model.name": name}), []
            for parts in folds(records, seed, valid=20):
                bundle = train(records, parts, chosen).bundle
                tables.append(evaluate(bundle, records, small[parts[small] == "test"]))
            runs.append(pd.concat(tables))
        report(f"{name}, five folds", runs)


def size(seeds: int) -> None:
    records, runs = checked("clusters"), []
    for seed in range(seeds):
        parts = assign_parts(records, SplitSettings(seed=seed, valid=0.15, test=0))
        bundle = train(records, parts, settings(seed)).bundle
        runs.append(evaluate(bundle, records, rows_of(records, "set", "cluster_85")))
    report("sitenet, 85 atoms", runs)


def molecules(seeds: int, source: str = "gamenet", method: str = "random") -> None:
    records = checked(source)
    parts = assign_parts(records, SplitSettings(method=method, valid=0.2, test=0.2))
    check_split(records, parts)
    bundles = (train(records, parts, settings(seed)).bundle for seed in range(seeds))
    runs = [evaluate(bundle, records, np.flatnonzero(parts == "test")) for bundle in bundles]
    report(f"sitenet, {source}, {method} split", runs)


def without_gcn(graphs: Graphs) -> Graphs:
    context, is_host = graphs.nodes["context"].copy(), graphs.nodes["host_atom"] >= 0
    context[is_host, 1] = context[~is_host, SITE_COUNTS.index("mean_gcn")] = 0
    return replace(graphs, nodes=graphs.nodes | {"context": context})


def inner_folds(
    name: str, records: Records, seeds: int, keys: dict, graphs: Graphs | None = None
) -> None:
    graphs = graphs or build_graphs(records.structures, SITE_GRAPH, SITE_GRAPH.settings())
    runs = [
        pd.concat(
            train(records, parts, settings(seed, keys), graphs).validation
            for parts in folds(records, seed, valid=32)
        )
        for seed in range(seeds)
    ]
    report(name, runs)


def ablation(seeds: int) -> None:
    records = checked("clusters")
    graphs = build_graphs(records.structures, SITE_GRAPH, SITE_GRAPH.settings())
    inner_folds("sitenet", records, seeds, {}, graphs)
    inner_folds("no generalised coordination", records, seeds, {}, without_gcn(graphs))
    inner_folds("networks alone", records, seeds, NETWORKS_ALONE, graphs)
    inner_folds("and no bulk tasks", records, seeds, NETWORKS_ALONE | NO_BULK, graphs)
    inner_folds("and one member", records, seeds, NETWORKS_ALONE | NO_BULK | {"model.members": 1})
    slabs = checked("gaspy_h")
    start = train(
        slabs, assign_parts(slabs, SplitSettings(valid=0.2, test=0.2)), settings(0)
    ).bundle
    runs = []
    for seed in range(seeds):
        tuning = fine_tuning_settings(start.manifest, {"train": {"seed": seed}})
        tables = (
            train(records, parts, tuning, graphs, init=start).validation
            for parts in folds(records, seed, valid=32)
        )
        runs.append(pd.concat(tables))
    report("pretrained on gaspy_h", runs)


def sources(seeds: int) -> None:
    """PBE clusters with H on RPBE slabs: a label head for each source, against plain pooling."""
    clusters, slabs = checked("clusters"), checked("hea_rpbe")
    slab_parts = assign_parts(slabs, SplitSettings(method="group", valid=0.2, test=0.2))
    hydrogen = rows_of(slabs, "adsorbate", "H")
    both = Records.concatenate([clusters, slabs.take(hydrogen)])
    both = replace(both, table=both.table.assign(origin=both.table["source"]))
    pooled = replace(both, table=both.table.assign(source="pooled", functional="PBE"))
    for name, records in (("a head for each source", both), ("plain pooling", pooled)):
        runs = [
            pd.concat(
                train(records, np.append(parts, slab_parts[hydrogen]), settings(seed)).validation
                for parts in folds(clusters, seed, valid=32)
            )
            for seed in range(seeds)
        ]
        for origin in ("clusters", "hea_rpbe"):
            report(f"{name}: {origin}", [run[run["origin"] == origin] for run in runs])


SECTIONS = {
    "five-fold": five_fold,
    "size": size,
    "molecules": molecules,
    "new-molecules": lambda seeds: molecules(seeds, method="group"),
    "initial-geometries": lambda seeds: molecules(seeds, source="gamenet_initial"),
    "ablation": ablation,
    "sources": sources,
}

if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] not in SECTIONS:
        sys.exit(f"Name a section: {', '.join(SECTIONS)}")
    torch.set_num_threads(1)
    SECTIONS[sys.argv[1]](int(sys.argv[2]) if len(sys.argv) > 2 else 5)
