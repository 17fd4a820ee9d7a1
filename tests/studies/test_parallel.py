import itertools
import os
import signal
import subprocess
import sys
import time

import pytest

from sabatier.errors import SabatierError
from sabatier.parallel import LOOK_AHEAD, Workers, run_tasks


def test_results_keep_their_order_and_come_from_other_single_threaded_processes():
    def slow_first(k):
        time.sleep(0.2 * (k == 0))
        return k, os.getpid(), os.environ["OMP_NUM_THREADS"]

    order, pids, threads = zip(*run_tasks(slow_first, range(6), workers=2), strict=True)
    assert order == tuple(range(6))
    assert os.getpid() not in pids
    assert set(threads) == {"1"}


def test_unordered_results_do_not_wait_for_a_slow_task(tmp_path):
    def held_back(k):
        while k == 0 and not (tmp_path / "go").exists():
            time.sleep(0.01)
        return k

    results = run_tasks(held_back, range(9), workers=2, ordered=False)
    assert sorted(itertools.islice(results, 8)) == list(range(1, 9))
    (tmp_path / "go").touch()
    assert list(results) == [0]


@pytest.mark.parametrize(("tasks", "workers"), [(1, 2), (1, None), (3, 1)])
def test_one_task_or_one_worker_stays_in_this_process(tasks, workers):
    assert set(run_tasks(lambda _: os.getpid(), range(tasks), workers)) == {os.getpid()}


def test_each_worker_gets_the_shared_input_once():
    def count(seen, _):
        seen.append(0)
        return os.getpid(), len(seen)

    workers = Workers(2, shared=[])
    calls = [call for _ in range(3) for call in workers.map(count, range(4))]
    assert len(set(calls)) == 12  # a fresh copy would count from 1 again
    assert list(run_tasks(lambda shared, k: shared + k, [1, 2], 2, shared=10)) == [11, 12]


def test_an_endless_stream_is_read_only_a_little_ahead():
    stream = itertools.count()
    assert list(itertools.islice(run_tasks(abs, stream, workers=2), 5)) == [0, 1, 2, 3, 4]
    assert next(stream) <= 5 + 2 * LOOK_AHEAD


def test_a_killed_worker_loses_nothing(tmp_path):
    def die_once(k):
        if k == 2 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return k

    assert list(run_tasks(die_once, range(6), workers=2)) == list(range(6))
    assert (tmp_path / "died").exists()


def test_a_task_that_always_kills_its_worker_is_an_error():
    with pytest.raises(SabatierError, match="a worker died"):
        list(run_tasks(lambda k: k and os._exit(1), range(2), workers=2))


def test_an_error_arrives_as_itself_without_waiting_for_other_tasks():
    def fail_first(k):
        if k == 0:
            raise SabatierError("the cause")
        time.sleep(3600)

    with pytest.raises(SabatierError) as caught:
        list(run_tasks(fail_first, range(4), workers=2))
    assert str(caught.value) == "the cause"
    assert list(run_tasks(abs, [-1, -2], workers=2)) == [1, 2]


def test_warm_workers_follow_the_working_folder(tmp_path, monkeypatch):
    list(run_tasks(abs, range(4), workers=2))
    monkeypatch.chdir(tmp_path)
    assert set(run_tasks(lambda _: os.getcwd(), range(4), workers=2)) == {str(tmp_path)}  # noqa: PTH109


def test_workers_end_when_a_script_with_no_main_guard_is_killed(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import os, time\n"
        "from sabatier.parallel import run_tasks\n"
        "def work(_):\n"
        "    os.write(1, b'%d\\n' % os.getpid())\n"
        "    time.sleep(3600)\n"
        "list(run_tasks(work, range(2), workers=2))\n"
    )
    with subprocess.Popen([sys.executable, script], stdout=subprocess.PIPE) as parent:
        workers = {int(parent.stdout.readline()) for _ in range(2)}
        parent.kill()
        assert parent.stdout.read() == b""  # returns once every process has closed it
    assert len(workers) == 2


def test_workers_that_only_find_bonds_load_no_pytorch():
    script = (
        "import sys\n"
        "from sabatier.parallel import run_tasks\n"
        "def work(_):\n"
        "    import sabatier.data.survey\n"
        "    return 'torch' in sys.modules\n"
        "print(list(run_tasks(work, range(2), workers=2)))\n"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[False, False]\n"
