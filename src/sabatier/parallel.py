"""Independent tasks, run side by side: in local processes, or on a Ray cluster."""

import logging
import os
import pickle
import signal
import socket
import threading
import time
import traceback
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

from sabatier.errors import SabatierError
from sabatier.files import sha256
from sabatier.startup import import_vesin_alone

ATTEMPTS = 4  # of a task whose worker dies
LOOK_AHEAD = 2  # tasks taken from the input for each worker, before a result is asked for
WORKER_ENVIRONMENT = {
    **dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1"),
    "TTY_COMPATIBLE": "0",  # no progress bars of their own
    "SABATIER_WORKER": "1",
}
DIED = f"a worker died {ATTEMPTS} times on one task; if memory ran out, use fewer --workers"


def run_tasks[Result](
    function: Callable[..., Result],
    tasks: Iterable[Any],
    workers: int | None = None,
    address: str | None = None,
    shared: object = None,
    ordered: bool = True,
) -> Iterator[Result]:
    """Yield `function(task)` for each task, or `function(shared, task)`. See `Workers`."""
    return Workers(workers, address, shared).map(function, tasks, ordered)


class Workers:
    """Warm, single-threaded workers: by default one for each core, here or at Ray's `address`.

    Each gets `shared` once, however many tasks and calls of `map` follow. A task whose worker dies
    runs again, so tasks must have no side effects. With one local worker, or one task, the work
    stays in this process.
    """

    def __init__(
        self, workers: int | None = None, address: str | None = None, shared: object = None
    ) -> None:
        if workers is not None and workers < 1:
            raise SabatierError(f"workers must be 1 or more, not {workers}")
        self.count, self.address, self.shared = workers, address, shared
        self._pool: _LocalPool | _RayPool | None = None

    def map[Result](
        self, function: Callable[..., Result], tasks: Iterable[Any], ordered: bool = True
    ) -> Iterator[Result]:
        """Results in the order of the tasks or, if not `ordered`, as they finish.

        `tasks` is read only a little ahead of the results, so it may be a stream of any length.
        """
        tasks = iter(tasks)
        first = [] if self.count == 1 else list(islice(tasks, 2))
        tasks = chain(first, tasks)
        if not self.address and (len(first) < 2 or "SABATIER_WORKER" in os.environ):
            given = () if self.shared is None else (self.shared,)
            yield from (function(*given, task) for task in tasks)
            return
        if self._pool is None:
            shared = _dumps(self.shared)
            self._pool = _RayPool(self.address, shared) if self.address else _LocalPool(shared)
        count = self.count or self._pool.cores()
        pending: deque[Future[bytes]] = deque()
        threads = ThreadPoolExecutor(count)  # each waits on one worker
        try:
            for task in tasks:
                pending.append(threads.submit(self._pool.call, _dumps((function, task))))
                if len(pending) >= LOOK_AHEAD * count:
                    yield _next_result(pending, ordered)
            while pending:
                yield _next_result(pending, ordered)
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
            if pending:
                self._pool.abandon()
                self._pool = None


def _dumps(value: object) -> bytes:
    import cloudpickle

    return cloudpickle.dumps(value)


def _next_result(pending: deque[Future[bytes]], ordered: bool) -> Any:
    future = pending[0] if ordered else wait(pending, return_when=FIRST_COMPLETED).done.pop()
    result, error = pickle.loads(future.result())
    pending.remove(future)
    if error:
        raise error
    return result


_held: dict[str, object] = {}  # in a worker: the shared input, under its pool's key


def _execute(work: bytes, key: str, fetch_shared: Callable[[], bytes]) -> bytes:
    try:
        if key not in _held:
            _held.clear()
            _held[key] = pickle.loads(fetch_shared())
        function, task = pickle.loads(work)
        return _dumps((function(task) if _held[key] is None else function(_held[key], task), None))
    except Exception as error:
        error.add_note(f"In a worker:\n{traceback.format_exc()}")
        return _dumps((None, error))


class _Process:
    """One local worker. It outlives its pool, so that the next pool finds it warm."""

    def __init__(self) -> None:
        # Unlike multiprocessing's own, loky's processes do not run the user's script again.
        from joblib.externals.loky.backend import get_context

        context = get_context("loky")
        self.pipe, far_end = context.Pipe()
        self.process = context.Process(
            target=_serve, args=(far_end, os.getpid()), daemon=True, env=WORKER_ENVIRONMENT
        )
        self.process.start()
        far_end.close()

    def call(self, work: bytes, key: str, shared: bytes) -> bytes:
        self.pipe.send((work, key, os.getcwd()))  # noqa: PTH109
        while not (reply := self.pipe.recv_bytes()):
            self.pipe.send_bytes(shared)
        return reply


def _serve(pipe: Any, parent: int) -> None:
    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    def fetch_shared() -> bytes:
        pipe.send_bytes(b"")
        return pipe.recv_bytes()

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()
    import_vesin_alone()
    with suppress(EOFError, ConnectionError):
        while True:
            work, key, folder = pipe.recv()
            os.chdir(folder)
            pipe.send_bytes(_execute(work, key, fetch_shared))
    os._exit(0)


_idle: list[_Process] = []


class _LocalPool:
    def __init__(self, shared: bytes) -> None:
        self.shared, self.key = shared, uuid.uuid4().hex
        self.busy: set[_Process] = set()
        self.abandoned = False
        self.lock = threading.Lock()

    def cores(self) -> int:
        import joblib

        return joblib.cpu_count()

    def call(self, work: bytes) -> bytes:
        for attempt in range(ATTEMPTS):
            with self.lock:
                if self.abandoned:
                    break
                worker = _idle.pop() if _idle and not attempt else _Process()
                self.busy.add(worker)
            try:
                reply = worker.call(work, self.key, self.shared)
            except EOFError, ConnectionError:
                reply = b""
            with self.lock:
                self.busy.remove(worker)
                if reply and not self.abandoned:
                    _idle.append(worker)
                    return reply
        raise SabatierError(DIED)

    def abandon(self) -> None:
        with self.lock:
            self.abandoned = True
            for worker in self.busy:
                worker.process.terminate()


class _RayPool:
    def __init__(self, address: str, shared: bytes) -> None:
        self.ray = ray = _connect(address)
        self.shared, self.key = ray.put(shared), uuid.uuid4().hex
        self.execute = ray.remote(num_cpus=1, max_retries=ATTEMPTS - 1)(_execute_on_ray)
        self.busy: set[Any] = set()

    def cores(self) -> int:
        return max(1, int(self.ray.cluster_resources().get("CPU", 0)))

    def call(self, work: bytes) -> bytes:
        # Inside a list, Ray passes the reference on without fetching the value.
        reply = self.execute.remote(work, self.key, [self.shared], _installed())
        self.busy.add(reply)
        try:
            return self.ray.get(reply)
        except self.ray.exceptions.RayError as error:
            raise SabatierError(f"Ray could not finish a task: {error}") from None
        finally:
            self.busy.discard(reply)

    def abandon(self) -> None:
        for reply in list(self.busy):
            self.ray.cancel(reply, force=True)


def _execute_on_ray(work: bytes, key: str, shared: list[Any], expected: str) -> bytes:
    import ray

    if _installed() != expected:
        fault = f"the Ray node {socket.gethostname()} has another Sabatier; install this one there"
        return _dumps((None, SabatierError(fault)))
    os.environ.update(WORKER_ENVIRONMENT)
    return _execute(work, key, lambda: ray.get(shared[0]))


@cache
def _installed() -> str:
    """The hash of the package's code and weights. Other code would give other numbers unnoticed."""
    files = Path(__file__).parent.rglob("*")
    return sha256(*sorted(file for file in files if file.suffix in (".py", ".safetensors")))


def _connect(address: str) -> Any:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        import ray
    except ImportError:
        raise SabatierError("--address needs Ray: pip install 'sabatier[ray]'") from None
    if ray.is_initialized():
        return ray
    host, _, port = address.rpartition(":")
    if address != "auto" and not (host and port.isdecimal() and int(port) < 2**16):
        raise SabatierError(f"--address {address}: give the Ray head's HOST:PORT, or auto")
    try:
        if address != "auto":  # Ray itself would wait for minutes
            socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except OSError as error:
        raise SabatierError(f"no Ray cluster answers at {address} ({error})") from None
    return ray
