"""Every feature through every interface: `python -m benchmarks [small] [usual] [large]`.

Each cell is one run: wall seconds, and the peak memory of all its processes together.
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path
from statistics import median

from benchmarks import features
from benchmarks.predict import measure, wall
from benchmarks.serve import answered, milliseconds, serving
from sabatier.options import read_yaml
from sabatier.screening.shipped import HYDROGEN, SHIPPED_FOLDER

FEATURES = ("ingest", "check", "graphs", "train", "predict", "screen", "search", "tune", "design")
INTERFACES = ("Python", "CLI", "DVC stage", "Served")
IN_PYTHON = ("ingest", "check", "graphs", "train", "predict", "screen", "design")
STAGES = {"ingest": "ingest", "check": "validate", "graphs": "graphs", "train": "train@sitenet"}

Timings = Iterator[tuple[str, str, tuple[float, float]]]


def quietly(*command: str) -> None:
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def command_line(size: str) -> Timings:
    for feature, arguments in features.commands(size).items():
        yield feature, "CLI", measure("sabatier", *arguments)


def python(size: str) -> Timings:
    for feature in IN_PYTHON:
        _, peak = measure(sys.executable, "-m", "benchmarks.features", feature, size)
        yield feature, "Python", (float(Path("seconds").read_text()), peak)


def stages(size: str) -> Timings:
    quietly("sabatier", "init", "project", "labelled.xyz", *features.LABELS)
    with chdir("project"):
        params = read_yaml(Path("params.yaml"))
        params["runs"], params["train"]["epochs"] = {"sitenet": {}}, features.EPOCHS
        Path("params.yaml").write_text(json.dumps(params))
        quietly("dvc", "repro", "plan", "fetch")
        for feature, stage in STAGES.items():
            if feature == "train":
                quietly("dvc", "repro", "--single-item", "split")
            yield feature, "DVC stage", measure("dvc", "repro", "--single-item", stage)
        for feature in ("tune", "design"):
            name, file, *options = features.commands(size)[feature]
            command = shlex.join(["sabatier", name, f"../{file}", *options])
            out = options[-1].removeprefix("--out=")
            quietly("dvc", "stage", "add", "--name", feature, "--outs", out, command)
            yield feature, "DVC stage", measure("dvc", "repro", "--single-item", feature)


def served(size: str) -> Timings:
    from sabatier.tracking.design import register_design
    from sabatier.tracking.registry import register_model
    from sabatier.tracking.runs import log_run
    from sabatier.tracking.signature import SIGNATURE

    bundle, run = SHIPPED_FOLDER / HYDROGEN, log_run("benchmark", HYDROGEN)
    register_model("h", run, "sabatier.tracking.served", bundle, SIGNATURE, size, alias="champion")
    seen, candidates = features.design_model()
    requests = {
        "models:/h@champion": {
            "predict": {"inputs": [Path("labelled.xyz").read_text()]},
            "screen": {"inputs": [Path("host.xyz").read_text()], "params": {"task": "screen"}},
        },
        register_design(Path("design"), "design"): {
            "design": {"dataframe_records": seen.space.decode(candidates).to_dict("records")}
        },
    }
    for uri, bodies in requests.items():
        with serving(uri) as (port, server):
            for feature, body in bodies.items():
                answered(port, body)
                taken = milliseconds(answered, port, body) / 1000
                memory = sum(p.memory_info().rss for p in [server, *server.children(True)])
                yield feature, "Served", (taken, memory / 1e6)


def start_up() -> None:
    for command in ("sabatier", "--help"), (sys.executable, "-c", "import torch"):
        print(f"{command[-1]}: {median(wall(*command) for _ in range(3)):.2f} s")


def readable(seconds: float) -> str:
    if seconds < 1:
        return f"{1000 * seconds:.0f} ms"
    return f"{seconds:,.{int(seconds < 10)}f} s"


def run(size: str) -> None:
    features.write_inputs(size)
    cells = {
        (feature, interface): f"{readable(seconds)}, {megabytes / 1000:.1f} GB"
        for timings in (command_line, python, stages, served)
        for feature, interface, (seconds, megabytes) in timings(size)
    }
    baselines = features.baselines(size)
    print(f"\n| {size.title()} | {' | '.join(INTERFACES)} | Baseline |\n{'|---' * 6}|")
    for feature in FEATURES:
        row = [cells.get((feature, interface), "") for interface in INTERFACES]
        print(f"| {feature} | {' | '.join(row)} | {readable(baselines[feature])} |", flush=True)


if __name__ == "__main__":
    os.environ["PYTHONPATH"] = str(Path(__file__).parents[1])
    start_up()
    for size in sys.argv[1:] or features.STRUCTURES:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            run(size)
