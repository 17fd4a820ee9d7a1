"""Screening speed: `python -m benchmarks.screen [baseline|sizes|rate|others|commands|relax|gpu]...`

Hosts are random Pt–Ni–Cu alloys, so no two sites are alike. `relax` needs the extra `chgnet`.
"""

import re
import sys
import tempfile
import time
from copy import deepcopy
from multiprocessing import get_context
from pathlib import Path

import ase.io
import torch
from ase import Atoms
from ase.optimize import LBFGS
from torch.utils.flop_counter import FlopCounterMode

import sabatier
from benchmarks.baseline import PlainNetwork, plain_batch, plain_graph
from benchmarks.predict import measure
from benchmarks.training import matrix_product_rate, seconds
from sabatier.chemistry.builders import particle
from sabatier.chemistry.placement import place
from sabatier.chemistry.sites import find_sites
from sabatier.data.sources import load_sources
from sabatier.models.bundle import Bundle
from sabatier.screening.model import Model
from sabatier.screening.scoring import score_placements
from sabatier.screening.screen import screen
from sabatier.screening.shipped import HYDROGEN, shipped_bundle

MODEL = sabatier.load()


def alloy(size: int = 201) -> Atoms:
    return particle("truncated-octahedron", size).alloy({"Pt": 1, "Ni": 1, "Cu": 1})


def baseline() -> None:
    """The baseline builds one graph and runs its network for each of 40 of the sites."""
    host, network = alloy(), PlainNetwork(128).eval()
    result = screen(None, host)
    placed = [result.structure(row) for row in range(0, len(result.table), 17)]
    with torch.inference_mode():
        plain = seconds(lambda: [network(plain_batch([plain_graph(one)])) for one in placed], 3)
    theirs = len(placed) / plain
    ours = len(result.table) / seconds(lambda: MODEL.screen(host), 100)
    print(f"{ours:,.0f} sites/s, baseline {theirs:.1f} sites/s: {ours / theirs:,.0f}×")


def extra_memory(size: int) -> int:
    """The peak that one screening adds to a warm process, in kB. Linux only."""

    def resident(name: str) -> int:
        return int(re.search(rf"{name}:\s+(\d+)", Path("/proc/self/status").read_text())[1])

    host = alloy(size)
    MODEL.screen(alloy(38))
    Path("/proc/self/clear_refs").write_text("5")
    before = resident("VmRSS")
    MODEL.screen(host)
    return resident("VmHWM") - before


def sizes() -> None:
    for size in 201, 2000, 20_000:
        host = alloy(size)
        count, taken = len(MODEL.screen(host)), seconds(lambda host=host: MODEL.screen(host), 7)
        with get_context("spawn").Pool(1) as fresh:
            memory = fresh.apply(extra_memory, [size])
        print(
            f"{len(host):,} atoms, {count:,} sites: {taken * 1e3:.0f} ms, "
            f"{taken / count * 1e6:.0f} µs a site, {memory / 1e3:.0f} MB, "
            f"{memory / len(host):.1f} kB an atom"
        )


def rate() -> None:
    """The share of the matrix-product rate that is reached, and where the time goes."""
    host = alloy()
    result, whole = screen(None, host), seconds(lambda: MODEL.screen(host), 100)
    in_place = {torch.ops.aten.baddbmm_: lambda _, a, b, **__: 2 * a.numel() * b[-1]}
    with FlopCounterMode(display=False, custom_mapping=in_place) as counter:
        MODEL.screen(host)
    flops, peak = counter.get_total_flops(), matrix_product_rate()
    print(f"{flops / 1e9:.2f} GFLOP at {flops / whole / peak:.0%} of {peak / 1e9:.0f} GFLOP/s")
    asked = result.sites.host.packed(), result.molecule.numbers, result.placed.positions
    given, score = [], Bundle.score
    Bundle.score = lambda *arguments: given.append(arguments) or score(*arguments)
    score_placements(result.bundle, *asked)
    Bundle.score = score
    model = seconds(lambda: [score(*arguments) for arguments in given], 50)
    parts = {
        "finding sites": seconds(lambda: find_sites(host), 50),
        "placing": seconds(lambda: place(result.sites, result.molecule, result.poses), 50),
        "bonds and descriptors": seconds(lambda: score_placements(result.bundle, *asked), 50)
        - model,
        "the model": model,
    }
    parts["the table, and cold caches"] = whole - sum(parts.values())
    print("; ".join(f"{name} {taken / whole:.0%}" for name, taken in parts.items()))


def others() -> None:
    """Molecules, and a paper's model on the per-site route."""
    from sabatier.training.settings import resolve_settings
    from sabatier.training.train import train

    host = alloy()
    for name in "CO", "ethanol":
        count = len(MODEL.screen(host, name, all_orientations=True))
        taken = seconds(lambda name=name: MODEL.screen(host, name), 3)
        print(f"{name}: {count:,} placements in {taken * 1e3:.0f} ms")
    records = load_sources(["clusters"])
    records = records.take(records.table.index[records.table["set"] == "cluster_44"].to_numpy())
    settings = {"model": {"name": "be-ogcnn", "width": 128}, "train": {"epochs": 1}}
    parts = records.table.index.map(lambda row: "train" if row % 5 else "valid").to_numpy()
    bundle = train(records, parts, resolve_settings(settings)).bundle
    print(f"be-ogcnn at width 128: {674 / seconds(lambda: screen(bundle, host), 1):,.0f} sites/s")


def commands() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        runs = {"import torch, ase.io": ["-c", "import torch, ase.io"]}
        for size in 201, 20_000:
            ase.io.write(file := Path(scratch, f"{size}.xyz"), alloy(size))
            runs[f"screen, {size:,} atoms"] = ["-m", "sabatier", "screen", file]
        runs["search, 500 alloys"] = ["-m", "sabatier", "search", "--elements=Pt,Ni,Cu,Pd,Au"]
        for number, (name, arguments) in enumerate(runs.items()):
            out = ["--out", Path(scratch, str(number))] * (number > 0)
            taken, memory = measure(sys.executable, *arguments, *out)
            print(f"{name}: {taken:.1f} s, {memory:,.0f} MB")


def relax() -> None:
    """What users would do otherwise: relax one site with CHGNet, from a relaxed clean host."""
    from chgnet.model import CHGNetCalculator

    torch.set_num_threads(1)
    host, calculator = alloy(), CHGNetCalculator(use_device="cpu")
    host.center(vacuum=6)
    host.pbc, host.calc = True, calculator
    LBFGS(host, logfile=None).run(fmax=0.05, steps=200)
    result = screen(None, host)
    placed = result.structure(int(result.table["kind"].eq("fcc").argmax()))
    placed.calc, start = calculator, time.process_time()
    optimiser = LBFGS(placed, logfile=None)
    converged = optimiser.run(fmax=0.05, steps=200)
    taken = time.process_time() - start
    print(f"CHGNet: {taken:.0f} s of one core, {optimiser.nsteps} steps, converged: {converged}")


def gpu() -> None:
    """What screening would gain if its model ran on CUDA."""
    moved = Model(deepcopy(shipped_bundle(HYDROGEN)))
    moved.bundle.predictor.cuda()
    for size in 201, 2000, 20_000:
        host = alloy(size)
        cpu, cuda = (seconds(lambda m=model, h=host: m.screen(h), 15) for model in (MODEL, moved))
        print(f"{len(host):,} atoms: {cpu * 1e3:.0f} ms on the CPU, {cuda * 1e3:.0f} ms on CUDA")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["baseline", "sizes", "rate", "others", "commands"]:
        globals()[part]()
