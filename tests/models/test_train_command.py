import json
import subprocess
import sys
from pathlib import Path

import ase.io
import pandas as pd
import pytest

from tests import samples

QUICK = ("--set", "train.epochs=3", "--set", "model.width=16")


@pytest.fixture
def labelled(tmp_path):
    frames = samples.structures(40)
    for atoms in frames:
        atoms.info["dE"] = samples.invented_energy(atoms)
    ase.io.write(tmp_path / "my data.xyz", frames)
    return tmp_path / "my data.xyz", "--label", "dE", "--functional", "PBE"


def test_predict_repeats_the_test_scores_that_train_wrote(cli, labelled, tmp_path):
    out = tmp_path / "model"
    done = cli("train", *labelled, "--out", out, *QUICK)
    assert done.returncode == 0, done.stderr
    held_out = pd.read_csv(out / "predictions.csv").query("part == 'test'")
    scores = json.loads((out / "metrics.json").read_text())
    errors = (held_out["energy_eV"] - held_out["e_ads"]).abs()
    assert scores["test"]["mae"] == pytest.approx(errors.mean(), abs=1e-5)
    assert cli("predict", labelled[0], "--model", out, "--out", tmp_path / "p.csv").returncode == 0
    frames = held_out["id"].str.rpartition(":")[2].astype(int)
    again = pd.read_csv(tmp_path / "p.csv")["energy_eV"][frames]
    assert list(again) == pytest.approx(list(held_out["energy_eV"]), abs=1e-4)


def test_a_shipped_model_is_fine_tuned_to_a_new_adsorbate(cli, labelled, tmp_path):
    out = tmp_path / "model"
    done = cli("train", *labelled, "--init", "h-clusters", "--out", out, *QUICK[:2])
    assert done.returncode == 0, done.stderr
    domain = json.loads((out / "bundle.json").read_text())["domain"]
    assert {"Ir", "Pt"} <= set(domain["host_elements"])
    assert domain["adsorbates"] == ["CO", "H"]


@pytest.mark.parametrize("key", ["model.widht=3", "epochs=3", "split.valid=2", "train.epochs"])
def test_a_wrong_key_is_refused_before_any_work(cli, labelled, tmp_path, key):
    done = cli("train", *labelled, "--out", tmp_path / "model", "--set", key)
    assert done.returncode == 1
    assert key.split("=")[0].split(".")[-1] in done.stderr
    assert not (tmp_path / "model").exists()


STARTER = Path(__file__).parents[2] / "data/starter.xyz"
COMMAND = (
    "from sabatier.cli.app import main\ntry: main({})\nexcept SystemExit as e: assert not e.code"
)


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("from sabatier.cli.app import main; main(['--help'])", {"torch", "numpy", "typer"}),
        (
            "import ase, sabatier; m = sabatier.load(); "
            "m.predict(ase.Atoms('Pt2H', [[0, 0, 0], [0, 0, 2.6], [0, 1.1, 1.3]]))",
            {"mlflow", "dvc", "optuna", "great_expectations", "pymatgen", "sklearn"},
        ),
        (COMMAND.format(["build", "--elements=Pt,Ni", "--out=host.xyz"]), {"torch"}),
        (COMMAND.format(["check", str(STARTER), "--label=e_ads"]), {"torch", "mlflow"}),
    ],
)
def test_light_work_imports_no_heavy_tool(code, unwanted, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command = [sys.executable, "-c", f"{code}\nimport sys; print(*sys.modules)"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert "sabatier" in imported
    assert not unwanted & set(imported)
