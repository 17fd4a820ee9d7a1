"""What `python -m benchmarks` times: each feature's input, command, Python call and baseline.

`python -m benchmarks.features FEATURE SIZE`, in a folder of inputs, prints the seconds of the call.
"""

import sys
import time
from collections.abc import Callable
from functools import cache, partial
from itertools import islice
from pathlib import Path

import ase.io
import torch

import sabatier
from benchmarks.baseline import PlainNetwork, plain_batch, plain_graph
from benchmarks.ingest import write_clusters
from benchmarks.screen import alloy
from benchmarks.training import BATCH, plain_step, seconds
from pipelines.design.make_example import example
from sabatier.data.gate import GateSettings, run_gate
from sabatier.data.sources import load_sources
from sabatier.data.splits import SplitSettings, assign_parts
from sabatier.graphs.rule import build_graphs
from sabatier.training.settings import resolve_settings
from sabatier.training.train import train

STRUCTURES = {"small": 100, "usual": 1000, "large": 10_000}
ATOMS = {"small": 38, "usual": 201, "large": 2000}
CANDIDATES = {"small": 10, "usual": 100, "large": 1000}
TRIALS = {"small": 2, "usual": 4, "large": 40}  # on the small file, with two folds
TABLE_ROWS = {"small": 20, "usual": 80, "large": 340}
EPOCHS = 10
SAMPLE = 32  # structures on which the plain baseline is timed; it is linear in their number
LABELS = ["--label", "ad", "--functional", "PBE"]
CRITERIA = ["E_form<0", "G_ads<0", "G_step<0.7"]


def write_inputs(size: str) -> None:
    write_clusters(Path("labelled.xyz"), STRUCTURES[size])
    write_clusters(Path("few.xyz"), STRUCTURES["small"])
    ase.io.write("host.xyz", alloy(ATOMS[size]))
    example(TABLE_ROWS[size], seed=1).to_csv("table.csv", index=False)


def commands(size: str) -> dict[str, list[str]]:
    def keys(**values: int) -> list[str]:
        return [f"--set={key}={value}" for key, value in values.items()]

    epochs = keys(**{"train.epochs": EPOCHS})
    sweep = keys(trials=TRIALS[size], folds=2, confirm=0)
    design = ["--sites=M,X", "--category=support", *(f"--target={text}" for text in CRITERIA)]
    return {
        "check": ["check", "labelled.xyz", *LABELS],
        "train": ["train", "labelled.xyz", *LABELS, *epochs, "--out=model"],
        "predict": ["predict", "labelled.xyz"],
        "screen": ["screen", "host.xyz", "--out=screened"],
        "search": ["search", "--elements=Pt,Ni,Cu", f"--candidates={CANDIDATES[size]}"],
        "tune": ["tune", "few.xyz", *LABELS, *epochs, *sweep, "--out=tuned"],
        "design": ["design", "table.csv", *design, "--out=design"],
    }


def ingest():
    return load_sources(["labelled.xyz"], "ad", "PBE")


def design_model():
    from sabatier.screening.design.model import DesignModel

    model = DesignModel.load("design")
    seen = model.table
    choices = [sorted(set(site)) for site in seen.space.elements(seen.combinations).T]
    return seen, seen.space.untried(seen.combinations[:0], choices)


def python_call(feature: str, size: str) -> Callable[[], object]:
    """The call, with its imports done and its input in memory."""
    model, settings = sabatier.load(), resolve_settings({"train": {"epochs": EPOCHS}})
    model.screen(alloy(38))
    if feature == "ingest":
        return ingest
    if feature == "predict":
        return partial(model.predict, ase.io.read("labelled.xyz", ":"))
    if feature == "screen":
        return partial(model.screen, ase.io.read("host.xyz"))
    if feature == "design":
        from sabatier.screening.design.model import DesignModel

        seen, candidates = design_model()
        return lambda: DesignModel(seen).predict_combinations(candidates)
    records = ingest()
    if feature == "check":
        __import__("great_expectations")
        return partial(run_gate, records, GateSettings())
    if feature == "graphs":
        rule = settings.network_class.graph_rule
        return partial(build_graphs, records.structures, rule, settings.graph)
    return partial(train, records, assign_parts(records, SplitSettings()), settings)


@torch.inference_mode()
def plain_seconds(frames: list[ase.Atoms]) -> tuple[float, float]:
    """For one structure: the graph alone, and the graph with the network."""
    network = PlainNetwork(128).eval()
    graph = seconds(lambda: [plain_graph(atoms) for atoms in frames], 1)
    batch = plain_batch([plain_graph(atoms) for atoms in frames])
    return graph / len(frames), (graph + seconds(lambda: network(batch), 1)) / len(frames)


@cache
def plain_screening(atoms: int) -> float:
    from sabatier.screening.screen import screen

    result = screen(None, alloy(atoms))
    return len(result.table) * plain_seconds([result.structure(row) for row in range(2)])[1]


def baselines(size: str) -> dict[str, float]:
    """Seconds for the same work done plainly. None of it includes starting Python."""
    from benchmarks.design import rank_with_libraries

    count = STRUCTURES[size]
    reading = seconds(lambda: ase.io.read("few.xyz", ":"), 3) / STRUCTURES["small"]
    frames = list(islice(ase.io.iread("few.xyz"), SAMPLE))
    for atoms in frames:
        atoms.arrays["adsorbate"] = atoms.numbers == 1
    graph, prediction = plain_seconds(frames)
    epoch = seconds(plain_step(ingest(), "be-ogcnn", 128), 3) / BATCH
    return {
        "ingest": count * reading,
        "check": count * (reading + graph),
        "graphs": count * graph,
        "train": count * (reading + graph + 0.8 * EPOCHS * epoch),
        "predict": count * (reading + prediction),
        "screen": plain_screening(ATOMS[size]),
        "search": CANDIDATES[size] * plain_screening(201),
        "tune": STRUCTURES["small"] * (graph + TRIALS[size] * 0.9 * EPOCHS * epoch),
        "design": seconds(partial(rank_with_libraries, *design_model()), 1),
    }


if __name__ == "__main__":
    call = python_call(*sys.argv[1:])
    start = time.perf_counter()
    call()
    Path("seconds").write_text(str(time.perf_counter() - start))
