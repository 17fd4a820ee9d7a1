"""The served model beside the same work in Python: overhead, load, memory and refusals.

Usage: python benchmarks/serve.py models:/sabatier-clusters@champion   (in the project's folder)
"""

import http.client
import io
import json
import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from statistics import median

import ase.io
import numpy as np
import psutil
from ase import Atoms
from ase.cluster import Octahedron

import sabatier
from sabatier.data.frames import parse_frames
from sabatier.data.limits import MAX_TEXT_LENGTH

CLIENTS, REQUESTS = 8, 2000


@contextmanager
def listening(command, folder=None, environment=None):
    """Run one of MLflow's servers on a free port. Yields the port and the process."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = subprocess.Popen(
        [*command, "--port", str(port)],
        cwd=folder,
        env=environment,
        stdout=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        while not _accepts(port):
            if server.poll() is not None:
                raise RuntimeError(f"{' '.join(command)} stopped with status {server.returncode}")
            time.sleep(0.2)
        yield port, psutil.Process(server.pid)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()


def _accepts(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


def serving(uri, folder=None, environment=None):
    command = ["mlflow", "models", "serve", "-m", uri, "--env-manager", "local"]
    return listening(command, folder, environment)


def post(port, body):
    """The status and the decoded reply."""
    sent = body if isinstance(body, bytes) else json.dumps(body).encode()
    with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("POST", "/invocations", sent, {"Content-Type": "application/json"})
        reply = connection.getresponse()
        return reply.status, json.loads(reply.read())


def particle(length, cutoff, seed, with_hydrogen):
    """A random PtPdAu octahedron as extended XYZ text."""
    atoms = Atoms(Octahedron("Pt", length, cutoff, latticeconstant=3.95))
    atoms.symbols = np.random.default_rng(seed).choice(["Pt", "Pd", "Au"], len(atoms))
    if with_hydrogen:
        vertex = atoms.positions[atoms.positions[:, 2].argmax()]
        atoms += Atoms("H", [vertex + np.array([0, 0, 1.55])])
    stream = io.StringIO()
    ase.io.write(stream, atoms, format="extxyz")
    return stream.getvalue()


def milliseconds(function, *arguments):
    started = time.perf_counter()
    function(*arguments)
    return 1000 * (time.perf_counter() - started)


def answered(port, body):
    status, reply = post(port, body)
    if status != 200:
        raise RuntimeError(reply["message"])
    return reply


def overhead(port, model):
    """Median times, taken in turn. Both sides start from the same text."""

    def local(texts, task):
        frames = [frame for text in texts for frame in parse_frames(text)]
        return model.predict(frames) if task == "predict" else model.screen(frames[0], "H")

    cases = [
        ("predict 1 structure of 45 atoms", [particle(4, 0, 0, True)], "predict", 200),
        ("predict 10", [particle(4, 0, k, True) for k in range(10)], "predict", 50),
        ("predict 100", [particle(4, 0, k, True) for k in range(100)], "predict", 20),
        ("screen 201 atoms", [particle(7, 2, 0, False)], "screen", 20),
        ("screen 2,406 atoms", [particle(16, 5, 0, False)], "screen", 10),
    ]
    print("| Request | Python (ms) | Served (ms) | Added (ms) |\n|---|---|---|---|")
    for name, texts, task, repeats in cases:
        records = [{"structure": text} for text in texts]
        body = json.dumps({"dataframe_records": records, "params": {"task": task}}).encode()
        pairs = [
            (milliseconds(local, texts, task), milliseconds(answered, port, body))
            for _ in range(repeats + 2)
        ]
        python, served = map(median, zip(*pairs[2:], strict=True))
        print(f"| {name} | {python:.1f} | {served:.1f} | {served - python:.1f} |")


def load(port, server):
    """Two rounds, so that the second shows growth once every thread has warmed up."""

    def megabytes():
        return max(process.memory_info().rss for process in server.children(True)) / 1e6

    bodies = [{"dataframe_records": [{"structure": particle(4, 0, k, True)}]} for k in range(50)]
    alone = [post(port, body) for body in bodies]
    repeats = REQUESTS // len(bodies)
    for _ in range(2):
        before, started = megabytes(), time.perf_counter()
        with ThreadPoolExecutor(CLIENTS) as pool:
            replies = list(pool.map(lambda body: post(port, body), bodies * repeats))
        rate = len(replies) / (time.perf_counter() - started)
        wrong = sum(r[0] != 200 or r != a for r, a in zip(replies, alone * repeats, strict=True))
        print(
            f"{CLIENTS} clients, {len(replies):,} requests: {rate:.0f} a second, {wrong} failed or "
            f"differed, memory {before:.0f} -> {megabytes():.0f} MB"
        )


def oversized(port):
    text = particle(4, 0, 0, True)
    body = json.dumps({"inputs": [text * (MAX_TEXT_LENGTH // len(text) + 1)]}).encode()
    started = time.perf_counter()
    status, reply = post(port, body)
    seconds = time.perf_counter() - started
    print(f"{len(body) / 1e6:.0f} MB: status {status} in {seconds:.2f} s ({reply['message']})")


if __name__ == "__main__":
    model = sabatier.load(sys.argv[1])
    with serving(sys.argv[1]) as (port, server):
        overhead(port, model)
        load(port, server)
        oversized(port)
