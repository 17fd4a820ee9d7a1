import json
import os
import shutil
import signal
import socket
import subprocess
import time
import urllib.error
import urllib.request
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest

REPOSITORY = Path(__file__).parents[2]
LOOPBACK = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def run(project, *command):
    done = subprocess.run(command, cwd=project, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A copy of the pipeline, far from any shared data, after `dvc repro`."""
    root = tmp_path_factory.mktemp("project")
    unneeded = shutil.ignore_patterns("__pycache__", "outputs", "dvc.lock", "shipped")
    for folder in ("pipelines/design", "scripts", "src/sabatier"):
        shutil.copytree(REPOSITORY / folder, root / folder, ignore=unneeded)
    params = root / "pipelines/design/params.yaml"
    params.write_text(params.read_text().replace("compare: true", "compare: false"))
    run(root, "dvc", "init", "--no-scm")
    shutil.copy(REPOSITORY / ".dvcignore", root)
    run(root, "dvc", "repro", "pipelines/design/dvc.yaml")
    return root


@pytest.fixture(scope="module")
def ask(project):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = "mlflow models serve -m models:/sabatier-design-example@champion --env-manager local"
    server = subprocess.Popen([*command.split(), f"-p{port}"], cwd=project, start_new_session=True)

    def post(records):
        body = json.dumps({"dataframe_records": records}).encode()
        headers = {"Content-Type": "application/json"}
        request = urllib.request.Request(f"http://127.0.0.1:{port}/invocations", body, headers)
        try:
            reply = LOOPBACK.open(request)
        except urllib.error.HTTPError as error:
            reply = error
        return reply.status, json.load(reply)

    try:
        for _ in range(1500):
            assert server.poll() is None
            with suppress(OSError), LOOPBACK.open(f"http://127.0.0.1:{port}/ping"):
                break
            time.sleep(0.2)
        yield post
    finally:
        os.killpg(server.pid, signal.SIGTERM)
        server.wait()


def test_a_second_repro_recomputes_and_registers_nothing(project):
    assert "design' didn't change" in run(project, "dvc", "repro", "pipelines/design/dvc.yaml")
    assert len(list(project.glob("mlruns/**/MLmodel"))) == 1
    assert len(list(project.glob("mlruns/**/report.html"))) == 1
    assert not list(project.glob("mlruns/**/*.pkl"))


def test_the_served_model_agrees_with_the_ranking(project, ask):
    best = pd.read_csv(project / "pipelines/design/outputs/design/candidates.csv")[::50]
    status, reply = ask(best[["M", "X", "support"]].to_dict("records"))
    assert status == 200
    for column in ("probability", "G_ads_predicted"):
        served = [row[column] for row in reply["predictions"]]
        assert served == pytest.approx(best[column].tolist(), abs=1e-4)


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ({"M": "Qq", "X": "O", "support": "support A"}, "'Qq', not an element"),
        ({"M": None, "X": 8, "support": "C"}, "M is empty"),
        ({"M": "Fe", "X": "O"}, "no column 'support'"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(ask, record, cause):
    status, reply = ask([record])
    assert status == 400
    assert cause in reply["message"]
