"""`sabatier predict` from a cold start and on a large file, against importing and reading alone."""

import io
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from ase import Atoms
from ase.cluster import Octahedron
from ase.io import write

METALS = ["Ag", "Au", "Co", "Cu", "Ir", "Ni", "Pd", "Pt", "Rh"]
DISTINCT = 1000  # structures, which a larger file repeats
PREDICT = [sys.executable, "-m", "sabatier", "predict"]
READ = "import sys, ase.io; sum(1 for _ in ase.io.iread(sys.argv[1]))"


def write_clusters(path: Path, count: int) -> Path:
    """Binary 44-atom octahedra with H on a vertex, and no mark on the adsorbate."""
    random, host = np.random.default_rng(0), Octahedron("Pt", 4, latticeconstant=3.8)
    top = host.positions[host.positions[:, 2].argmax()] + [0, 0, 1.55]
    text = io.StringIO()
    for _ in range(min(count, DISTINCT)):
        symbols = [*random.choice(random.choice(METALS, 2), len(host)), "H"]
        positions = np.vstack([host.positions, top]) + random.normal(0, 0.03, (len(symbols), 3))
        write(text, Atoms(symbols, positions + 8, cell=[26] * 3, pbc=True), format="extxyz")
    path.write_text(text.getvalue() * max(1, count // DISTINCT))
    return path


def measure(*command: object) -> tuple[float, float]:
    """Wall seconds, and the peak of the summed memory of its processes in MB."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen([str(word) for word in command], stdout=subprocess.DEVNULL)
    while True:
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        with suppress(psutil.TimeoutExpired):
            if process.wait(timeout=0.25):
                raise SystemExit(f"failed: {command}")
            return time.perf_counter() - start, peak / 1e6


def wall(*command: object) -> float:
    start = time.perf_counter()
    subprocess.run([str(word) for word in command], stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def main(counts: tuple[int, ...] = (10_000, 100_000)) -> None:
    print("| Structures | Seconds | Peak MB | Baseline | Its seconds | Ratio |")
    with tempfile.TemporaryDirectory() as folder:
        one = write_clusters(Path(folder, "one.xyz"), 1)
        imports = "import torch, ase.io"
        pairs = [(wall(*PREDICT, one), wall(sys.executable, "-c", imports)) for _ in range(5)]
        ours, plain = np.median(pairs, axis=0)
        peak = measure(*PREDICT, one)[1]
        print(f"| 1 | {ours:.2f} | {peak:.0f} | `{imports}` | {plain:.2f} | {ours / plain:.2f}× |")
        for count in counts:
            file = write_clusters(Path(folder, "many.xyz"), count)
            (ours, peak), plain = measure(*PREDICT, file), wall(sys.executable, "-c", READ, file)
            print(
                f"| {count:,} | {ours:.1f} | {peak:.0f} | `ase.io.iread` | {plain:.1f} | "
                f"{ours / plain:.2f}× |",
                flush=True,
            )


if __name__ == "__main__":
    main()
