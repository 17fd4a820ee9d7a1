"""The real `mlflow models serve` and `mlflow ui`, started as the manual says."""

import io
import shutil

import ase.io
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.serve import listening, particle, post, serving
from tests.pipeline.projects import CHAMPION, MODEL


@pytest.fixture(scope="module")
def served(finished):
    with serving(CHAMPION, finished.root, finished.environment()) as server:
        yield server


def test_the_server_gives_the_numbers_of_the_command_line(finished, served, tmp_path):
    frames = ase.io.read(finished.root / "data/starter.xyz", ":")
    by_size = {len(frame): frame for frame in frames if "H" in frame.symbols}
    ase.io.write(tmp_path / "asked.xyz", by_size.values())
    command = "sabatier", "predict", tmp_path / "asked.xyz", "--model", CHAMPION
    finished.run(*command, "--out", tmp_path / "cli.csv")
    text = (tmp_path / "asked.xyz").read_text()
    status, reply = post(served[0], {"dataframe_records": [{"structure": text}]})
    columns = ["id", "energy_eV", "sigma_eV", "functional"]
    assert status == 200 and len(reply["predictions"]) == len(by_size) > 1
    pd.testing.assert_frame_equal(
        pd.DataFrame(reply["predictions"])[columns],
        pd.read_csv(tmp_path / "cli.csv")[columns],
        atol=2e-6,
    )


def test_the_server_screens_a_particle(served):
    host = particle(4, 0, seed=0, with_hydrogen=False)
    status, reply = post(served[0], {"inputs": [host], "params": {"task": "screen"}})
    sites = pd.DataFrame(reply["predictions"])
    assert status == 200 and sites["energy_eV"].notna().all()
    assert (sites["kind"] == "top").sum() == len(ase.io.read(io.StringIO(host), format="xyz")) - 6


def test_the_server_names_the_cause_of_a_400(served):
    text = particle(4, 0, seed=0, with_hydrogen=True).replace("Pt", "Hf")
    status, reply = post(served[0], {"inputs": [text]})
    assert status == 400 and "Hf" in reply["message"]


def test_the_server_listens_on_loopback_alone(served):
    sockets = [c for child in served[1].children(True) for c in child.net_connections()]
    assert {c.laddr.ip for c in sockets if c.status == "LISTEN"} == {"127.0.0.1"}


def test_the_ui_compares_the_runs(finished):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    lean = finished.environment(MLFLOW_WORKERS=1, MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false")
    expect.set_options(timeout=60_000)
    with listening(["mlflow", "ui"], finished.root, lean) as (port, _), sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=chromium).new_page()
        page.set_default_timeout(60_000)
        home = f"http://127.0.0.1:{port}/"
        page.route(lambda url: not url.startswith(home), lambda route: route.abort())
        page.goto(home)
        page.get_by_role("link", name=MODEL, exact=True).click()
        page.get_by_role("link", name="Training runs").click()
        expect(page.get_by_role("link", name="be-ogcnn", exact=True).first).to_be_visible()
        page.get_by_role("columnheader").get_by_role("checkbox").first.check()
        page.get_by_role("button", name="Compare", exact=True).click()
        expect(page.get_by_text("Comparing 2 Runs")).to_be_visible()
        expect(page.get_by_role("row").filter(has_text="valid_mae").first).to_be_attached()
