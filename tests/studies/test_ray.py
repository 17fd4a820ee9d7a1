"""A real Ray cluster of two nodes on loopback."""

import os
import secrets
import shutil
import signal
import socket
import tempfile
import time

import pandas as pd
import pytest

from sabatier.errors import SabatierError
from sabatier.parallel import run_tasks
from sabatier.training.studies.runner import run_plan
from tests.studies.test_runner import plan_of
from tests.studies.test_tune import outcomes, problem_of, run

# Ray reads this on import. It then takes loopback for the node's address, and binds to no other.
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
ray = pytest.importorskip("ray")
pytestmark = pytest.mark.xdist_group("ray")


@pytest.fixture(scope="module")
def cluster():
    from ray.cluster_utils import Cluster

    scratch = tempfile.mkdtemp(prefix="ray")  # pytest's paths are too long for Ray's sockets
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_AUTH_TOKEN", secrets.token_hex())
        patch.setenv("RAY_TMPDIR", scratch)
        # The dashboard's process asks cloud metadata services, even with usage statistics off.
        patch.setattr("ray._private.node.Node.start_api_server", lambda *_, **__: None)
        nodes = Cluster()
        try:
            nodes.add_node(node_ip_address="127.0.0.1", include_dashboard=False, no_monitor=True)
            nodes.add_node(node_ip_address="127.0.0.1", include_dashboard=False)
            yield nodes
        finally:
            ray.shutdown()
            nodes.shutdown()
            shutil.rmtree(scratch, ignore_errors=True)


def test_an_address_where_nothing_listens_is_refused_at_once():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(SabatierError, match="no Ray cluster answers"):
            list(run_tasks(abs, [1], address=f"127.0.0.1:{unused.getsockname()[1]}"))
    with pytest.raises(SabatierError, match="HOST:PORT"):
        list(run_tasks(abs, [1], address="127.0.0.1"))


def test_both_nodes_work_and_listen_on_loopback_only(cluster, tmp_path):
    def meet(shared, _):
        (tmp_path / ray.get_runtime_context().get_node_id()).touch()
        while len(list(tmp_path.iterdir())) < 2:
            time.sleep(0.05)
        return shared

    assert list(run_tasks(meet, range(2), address=cluster.address, shared="x")) == ["x", "x"]
    psutil = pytest.importorskip("psutil")
    listening = {
        link.laddr.ip.removeprefix("::ffff:")
        for process in psutil.Process().children(recursive=True)
        if process.status() != psutil.STATUS_ZOMBIE
        for link in process.net_connections()
        if link.status == psutil.CONN_LISTEN
    }
    assert listening - {"::1"} == {"127.0.0.1"}


def test_an_error_arrives_as_itself(cluster):
    def fail(_):
        raise SabatierError("the cause")

    with pytest.raises(SabatierError) as caught:
        list(run_tasks(fail, [1], address=cluster.address))
    assert str(caught.value) == "the cause"


def test_a_node_with_other_code_is_refused(cluster, monkeypatch):
    monkeypatch.setattr("sabatier.parallel._installed", lambda: "another hash")
    with pytest.raises(SabatierError, match="has another Sabatier"):
        list(run_tasks(abs, [1], address=cluster.address))


def test_a_study_equals_the_local_one(cluster, tmp_path):
    local = run_plan(plan_of(4), tmp_path / "local", workers=1)
    remote = run_plan(plan_of(4), tmp_path / "remote", address=cluster.address)
    pd.testing.assert_frame_equal(remote.predictions, local.predictions, check_exact=True)


def test_a_sweep_equals_the_local_one(cluster, tmp_path):
    remote = run(problem_of(), tmp_path / "remote", workers=None, address=cluster.address)
    assert outcomes(remote) == outcomes(run(problem_of(), tmp_path / "local"))


@pytest.mark.usefixtures("small_tasks")
def test_bulk_prediction_equals_the_local_one(cluster, cli, bundle_folder, structure_file):
    command = "predict", structure_file, "--model", bundle_folder
    local, remote = cli(*command, "--workers", 1), cli(*command, "--address", cluster.address)
    assert remote.returncode == 0, remote.stderr
    assert len(local.stdout.splitlines()) == 41
    assert remote.stdout == local.stdout


def test_a_search_equals_the_local_one(cluster, cli, tmp_path):
    command = "search", "--elements", "Pt,Ni", "--atoms", 38, "--candidates", 80, "--shortlist", 2
    cli(*command, "--out", tmp_path / "local", "--workers", 1)
    done = cli(*command, "--out", tmp_path / "remote", "--address", cluster.address)
    assert done.returncode == 0, done.stderr
    local, remote = (pd.read_csv(tmp_path / at / "candidates.csv") for at in ("local", "remote"))
    pd.testing.assert_frame_equal(remote, local, atol=1e-5)


def test_a_killed_worker_loses_nothing(cluster, tmp_path):
    def die_once(shared, k):
        if k == 2 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return shared + k

    assert list(run_tasks(die_once, range(6), address=cluster.address, shared=10)) == [
        *range(10, 16)
    ]
    assert (tmp_path / "died").exists()


def test_a_lost_node_loses_nothing(cluster, tmp_path):
    doomed = next(iter(cluster.worker_nodes))
    doomed_id = doomed.node_id

    def stall_there(k):
        if ray.get_runtime_context().get_node_id() == doomed_id:
            (tmp_path / "started").touch()
            time.sleep(3600)
        while not (tmp_path / "started").exists():
            time.sleep(0.05)
        return k

    results = run_tasks(stall_there, range(4), address=cluster.address, ordered=False)
    first = next(results)
    cluster.remove_node(doomed, allow_graceful=False)
    assert sorted([first, *results]) == [0, 1, 2, 3]
