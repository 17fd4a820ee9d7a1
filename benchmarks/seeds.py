"""Twenty seeds of a small model in warm workers, against one process for each run.

Every way starts cold, uses all cores with one thread each, and must give the same test errors.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SEEDS = 20
SMALL = ["model.name=be-ogcnn", "model.width=16", "model.depth=2", "train.epochs=30"]
SMALL += ["train.weights.d_band=0", "train.weights.total_energy=0"]
READING = ["--label", "e_ads", "--functional", "PBE"]


def settings_of(seed: int):
    from sabatier.options import parse_assignments
    from sabatier.training.settings import resolve_settings

    return resolve_settings(parse_assignments([*SMALL, f"train.seed={seed}"]))


def checked_records(folder: Path):
    from sabatier.data.gate import GateSettings, run_gate
    from sabatier.data.sources import load_sources

    return run_gate(load_sources([folder / "clusters.xyz"], *READING[1::2]), GateSettings()).records


def prepare(folder: Path) -> None:
    """The 200 clusters of 44 atoms, as a user's file and as checked records."""
    import numpy as np
    from ase.io import write

    from sabatier.data.sources import load_sources

    records = load_sources(["clusters"])
    frames = []
    for row in np.flatnonzero(records.table["set"] == "cluster_44"):
        frames.append(records.structures.to_atoms(row))
        frames[-1].info["e_ads"] = records.table["e_ads"][row]
    write(folder / "clusters.xyz", frames)
    checked_records(folder).save(folder / "records")


def together(folder: Path) -> None:
    from sabatier.data.splits import SplitSettings, assign_parts
    from sabatier.training.studies.runner import run_plan
    from sabatier.training.studies.study import Plan, Run

    records = checked_records(folder)
    parts = assign_parts(records, SplitSettings())
    runs = [Run({"seed": seed}, "data", parts, settings_of(seed)) for seed in range(SEEDS)]
    scores, _ = run_plan(Plan({"data": records}, runs), folder / "finished").of_part("test")
    print(scores["mae"].tolist())


def alone(folder: Path, seed: str) -> None:
    """The least that a process for one run can do: the records are read and checked already."""
    import numpy as np

    from sabatier.data.records import Records
    from sabatier.data.splits import SplitSettings, assign_parts
    from sabatier.training.evaluate import evaluate, summarise
    from sabatier.training.train import train

    records = Records.load(folder / "records")
    parts = assign_parts(records, SplitSettings())
    bundle = train(records, parts, settings_of(int(seed))).bundle
    print(summarise(evaluate(bundle, records, np.flatnonzero(parts == "test")))["mae"])


def python(*arguments: object) -> str:
    command = [sys.executable, *map(str, arguments)]
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    return subprocess.run(command, env=environment, capture_output=True, check=True).stdout.decode()


def train_command(folder: Path, seed: int) -> float:
    options = [word for key in [*SMALL, f"train.seed={seed}"] for word in ("--set", key)]
    out = folder / str(seed)
    python("-m", "sabatier", "train", folder / "clusters.xyz", *READING, *options, "--out", out)
    return json.loads((out / "metrics.json").read_text())["test"]["mae"]


def clocks() -> tuple[float, float]:
    """Wall time, and the CPU time of all processes that have ended."""
    return time.perf_counter(), os.times().children_user + os.times().children_system


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        folder, seeds = Path(scratch), range(SEEDS)
        python(__file__, "prepare", folder)
        ways = {
            "Warm workers": lambda: json.loads(python(__file__, "together", folder)),
            "`sabatier train` for each": lambda: pool.map(
                lambda k: train_command(folder, k), seeds
            ),
            "A bare script for each": lambda: pool.map(
                lambda k: float(python(__file__, "alone", folder, k)), seeds
            ),
        }
        print(
            "| Way | Seconds | Ratio | CPU seconds | Ratio | Largest difference in test MAE (eV) |"
        )
        first = None
        for name, way in ways.items():
            start = clocks()
            errors, times = (
                list(way()),
                [now - then for now, then in zip(clocks(), start, strict=True)],
            )
            first = first or (errors, times)
            gap = max(abs(one - other) for one, other in zip(errors, first[0], strict=True))
            cells = [f"{t:.1f} | {t / ours:.1f}×" for t, ours in zip(times, first[1], strict=True)]
            print(f"| {name} | {' | '.join(cells)} | {gap:.0e} |", flush=True)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        step = {"prepare": prepare, "together": together, "alone": alone}[sys.argv[1]]
        step(Path(sys.argv[2]), *sys.argv[3:])
    else:
        main()
