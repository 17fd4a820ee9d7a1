"""`sabatier predict`, with the shipped models."""

import io
import os
import resource
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
from ase.io import write

import sabatier
from tests import samples

COMMAND = [sys.executable, "-m", "sabatier", "predict"]


def table_of(text):
    return pd.read_csv(io.StringIO(text), dtype={"id": str, "problem": str}).fillna({"problem": ""})


@pytest.fixture
def clusters(tmp_path):
    write(tmp_path / "clusters.xyz", [samples.cluster(seed) for seed in range(50)])
    return tmp_path / "clusters.xyz"


def test_a_structure_gets_the_same_energy_alone_among_others_and_in_reverse(cli, tmp_path):
    frames = [samples.cluster(seed) for seed in range(50)]
    for index, frame in enumerate(frames):
        frame.info["id"] = f"c{index}"
    tables = []
    for chosen in (frames, frames[::-1], frames[7:8]):
        write(tmp_path / "chosen.xyz", chosen)
        done = cli("predict", tmp_path / "chosen.xyz")
        assert (done.returncode, done.stderr) == (0, "")
        tables.append(table_of(done.stdout).set_index("id"))
        assert list(tables[-1].index) == [frame.info["id"] for frame in chosen]
    assert {"energy_eV", "sigma_eV", "functional", "problem"} <= set(tables[0])
    expected = sabatier.load().predict(frames).set_index("id")["energy_eV"]
    for table in tables:
        np.testing.assert_allclose(table["energy_eV"], expected[table.index], atol=1e-5)


def test_refused_rows_name_their_cause_and_the_others_finish(cli, tmp_path):
    foreign, unbound, overlapping = (samples.cluster() for _ in range(3))
    foreign.symbols[0] = "Hf"
    unbound.positions[-1, 2] += 6
    overlapping.positions[1] = overlapping.positions[0] + 0.1
    write(tmp_path / "mixed.xyz", [foreign, samples.cluster(), unbound, overlapping])
    done = cli("predict", tmp_path / "mixed.xyz", "--out", tmp_path / "new" / "out.csv")
    assert (done.returncode, done.stdout) == (1, "")
    assert "3 of 4 structures" in done.stderr
    table = table_of((tmp_path / "new" / "out.csv").read_text())
    assert list(table["energy_eV"].notna()) == [False, True, False, False]
    for problem, cause in zip(table["problem"], ["Hf", "", "unbound", "overlapping"], strict=True):
        assert cause in problem
    assert table["problem"][1] == ""


@pytest.mark.parametrize("name", ["saved.xyz", "POSCAR", "saved.cif"])
def test_a_file_saved_on_windows_gives_the_same_energy(cli, tmp_path, name):
    atoms = samples.cluster()
    atoms.center(vacuum=8)
    atoms.pbc = True
    expected = sabatier.load().predict(atoms)["energy_eV"][0]
    file = tmp_path / name
    write(file, atoms)
    file.write_text(file.read_text() + "\n", encoding="utf-8-sig", newline="\r\n")
    assert table_of(cli("predict", file).stdout)["energy_eV"][0] == pytest.approx(
        expected, abs=1e-5
    )


def test_an_id_is_never_a_formula_in_a_spreadsheet(cli, tmp_path):
    atoms = samples.cluster()
    atoms.info["id"] = "=SUM(1,2)"
    write(tmp_path / "one.xyz", atoms)
    assert table_of(cli("predict", tmp_path / "one.xyz").stdout)["id"][0] == "'=SUM(1,2)"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.xyz"], "missing.xyz does not exist"),
        (["pipe"], "is a pipe"),
        (["clusters.xyz", "--out", "./clusters.xyz"], "would overwrite the input"),
        (["clusters.xyz", "--out", "."], "is a folder"),
        (["clusters.xyz", "--model", "nothing"], "there is no model 'nothing'"),
        (["clusters.xyz", "--adsorbate", "hydrogen"], "not a chemical formula"),
        (["clusters.xyz", "--functional", "HSE06"], "HSE06"),
    ],
)
def test_a_faulty_request_is_named(cli, clusters, monkeypatch, arguments, message):
    monkeypatch.chdir(clusters.parent)
    os.mkfifo("pipe")
    before = clusters.read_bytes()
    done = cli("predict", *arguments)
    assert (done.returncode, done.stdout) == (1, "")
    assert message in done.stderr
    assert clusters.read_bytes() == before


def test_a_full_disk_keeps_the_earlier_result(clusters):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    out = clusters.with_name("out.csv")
    out.write_text("earlier")
    done = subprocess.run(
        [*COMMAND, clusters, "--out", out],
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=limit_file_size,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    assert done.stderr.startswith("Error:")
    assert out.read_text() == "earlier"
    assert sorted(file.name for file in out.parent.iterdir()) == ["clusters.xyz", "out.csv"]


def test_a_kill_keeps_the_earlier_result(clusters):
    clusters.write_text(clusters.read_text() * 400)
    out = clusters.with_name("out.csv")
    out.write_text("earlier")
    with subprocess.Popen([*COMMAND, clusters, "--out", out, "--workers", "1"]) as process:
        while not any(file.stat().st_size for file in out.parent.glob(".partial-*")):
            assert process.poll() is None
            time.sleep(0.01)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert out.read_text() == "earlier"


def test_predicting_imports_no_pipeline_library(clusters):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], clusters]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "torch" in imported
    assert not imported & {"mlflow", "dvc", "optuna", "great_expectations", "torch_geometric"}
