"""Time and memory of ingest, the gate and graphs, beside ASE reading the same file.

python -m benchmarks.ingest [COUNT...] [--model be-ogcnn] [--ase]
"""

import argparse
import multiprocessing
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from ase.cluster import Octahedron

METALS = np.array(["Pt", "Pd", "Ir", "Rh", "Ag", "Au"])
BINDING = np.array([-0.5, -0.45, -0.55, -0.5, 0.3, 0.2])
BULK = np.array([-6.1, -5.2, -8.8, -7.3, -2.7, -3.2])


def write_clusters(path, count):
    """Distinct 44-atom alloy clusters with H on a vertex, and invented labels."""
    rng = np.random.default_rng(0)
    host = Octahedron("Pt", 4, latticeconstant=3.95).positions + 8
    vertex = host[:, 2].argmax()
    positions = np.vstack([host, host[vertex] + [0, 0, 1.6]])
    columns = "Properties=species:S:1:pos:R:3:forces:R:3"
    shaken = [positions + rng.normal(0, 0.02, positions.shape) for _ in range(500)]
    lines = [[" %15.8f" * 6 % (*xyz, 0.01, -0.02, 0.003) + "\n" for xyz in p] for p in shaken]
    with path.open("w") as file:
        for index in range(count):
            metal = rng.choice(rng.permutation(6)[:3], len(host))
            label, energy = BINDING[metal[vertex]] + rng.normal(0, 0.03), 0.85 * BULK[metal].sum()
            file.write(f'45\nLattice="27 0 0 0 27 0 0 0 27" {columns} ad={label} energy={energy}\n')
            file.writelines(
                map(str.__add__, [*METALS[metal], "H"], lines[index % len(lines)], strict=True)
            )


def stages(path, model, with_ase):
    from sabatier.data.gate import GateSettings, run_gate
    from sabatier.data.sources import load_sources
    from sabatier.graphs.rule import build_graphs
    from sabatier.training.settings import resolve_settings

    settings = resolve_settings({"model": {"name": model}})
    seconds = {}

    def timed(name, work):
        start = time.perf_counter()
        result = work()
        seconds[name] = time.perf_counter() - start
        return result

    records = timed("ingest", lambda: load_sources([path], "ad", "PBE"))
    timed("import of Great Expectations", lambda: __import__("great_expectations"))
    records = timed("gate", lambda: run_gate(records, GateSettings())).records
    rule = settings.network_class.graph_rule
    timed("graphs", lambda: build_graphs(records.structures, rule, settings.graph))
    rest = seconds["ingest"] + seconds["graphs"]
    added = sum(seconds.values()) / rest - 1, seconds["gate"] / rest
    if with_ase:
        import ase.io

        from sabatier.data.frames import read_frames

        timed("read_frames", lambda: sum(1 for _ in read_frames(path)))
        timed("ase.io.iread", lambda: sum(1 for _ in ase.io.iread(path)))
    print(f"{len(records):,} kept:", ", ".join(f"{k} {v:.2f} s" for k, v in seconds.items()))
    print("  the gate adds {:.0%}, or {:.0%} without its import".format(*added), flush=True)


def peak_memory(process):
    """GB of the process and its workers together, sampled until it ends."""
    peak, watched = 0, psutil.Process(process.pid)
    while process.is_alive():
        try:
            family = [watched, *watched.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        except psutil.NoSuchProcess:
            pass
        time.sleep(0.1)
    return peak / 1e9


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", nargs="*", type=int, default=[10_000, 100_000])
    parser.add_argument("--model", default="be-ogcnn")
    parser.add_argument("--ase", action="store_true", help="also time reading alone")
    asked = parser.parse_args()
    for count in asked.counts:
        with tempfile.TemporaryDirectory() as folder:
            write_clusters(path := Path(folder, "clusters.xyz"), count)
            arguments = path, asked.model, asked.ase
            process = multiprocessing.get_context("spawn").Process(target=stages, args=arguments)
            process.start()
            print(f"  peak memory {peak_memory(process):.2f} GB")


if __name__ == "__main__":
    main()
