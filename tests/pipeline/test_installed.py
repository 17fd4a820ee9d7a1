"""`sabatier init`, and the package as a wheel installs it."""

import os
import sys
import sysconfig
import venv

import ase.io
import pandas as pd
import pytest
import yaml

from tests.pipeline.projects import REPOSITORY, TINY, Project, copy_source

STARTER = REPOSITORY / "data/starter.xyz"
DESCRIBED = "--label", "e_ads", "--functional", "EMT"


@pytest.fixture
def installed(tmp_path):
    """PATH with a new environment first. It borrows our dependencies, so it needs no network."""
    copy_source(tmp_path / "clone")
    run = Project(tmp_path).run
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", "dist", "clone")
    (tmp_path / "clone").rename(tmp_path / "out of reach")
    venv.create(tmp_path / "env", symlinks=True)
    pip = sys.executable, "-m", "pip", "--python", "env/bin/python"
    run(*pip, "install", "--no-index", "--no-deps", "--no-compile", *tmp_path.glob("dist/*.whl"))
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    place = run("env/bin/python", "-c", "import sabatier; print(sabatier.__file__)")
    assert place.startswith(str(packages))
    return f"{tmp_path / 'env/bin'}{os.pathsep}{os.environ['PATH']}"


def test_a_wheel_trains_and_screens_in_a_new_project_with_own_data(installed, tmp_path):
    frames = [frame for frame in ase.io.read(STARTER, ":") if "H" in frame.symbols][:80]
    ase.io.write(tmp_path / "my sites.xyz", frames)
    ase.io.write(tmp_path / "host.xyz", frames[0][:-1])
    Project(tmp_path).run("sabatier", "init", "study", "my sites.xyz", *DESCRIBED, PATH=installed)
    project = Project(tmp_path / "study")
    project.set_params(TINY, runs={"sitenet": {}})
    assert "models:/sabatier-my-sites@champion" in project.run("dvc", "repro", PATH=installed)
    assert project.read_json("metrics.json")["records"]["read"] == 80
    screen = "sabatier", "screen", "../host.xyz", "--model", "outputs/runs/sitenet", "--out", "map"
    project.run(*screen, PATH=installed)
    assert pd.read_csv(project.root / "map/sites.csv")["energy_eV"].notna().all()
    assert (project.root / "map/report.html").exists()


def test_init_writes_the_repositorys_own_pipeline(cli, tmp_path):
    assert cli("init", tmp_path).returncode == 0
    ours, written = (yaml.safe_load((f / "dvc.yaml").read_bytes()) for f in (REPOSITORY, tmp_path))
    assert list(written["stages"]) == ["version", *ours["stages"]]
    assert "src/" not in str(written) and "scripts/" not in str(written)
    assert (tmp_path / "params.yaml").read_bytes() == (REPOSITORY / "params.yaml").read_bytes()
    assert (tmp_path / "data/starter.xyz").read_bytes() == STARTER.read_bytes()


def test_init_overwrites_nothing(cli, tmp_path):
    (tmp_path / "params.yaml").write_text("mine")
    result = cli("init", tmp_path, STARTER, *DESCRIBED)
    assert result.returncode == 1 and "params.yaml exists already" in result.stderr
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_init_keeps_an_existing_ignore_file_and_data_in_place(cli, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/own.xyz").write_bytes(STARTER.read_bytes())
    (tmp_path / ".gitignore").write_text("notes.txt")
    assert cli("init", tmp_path, tmp_path / "data/own.xyz", *DESCRIBED).returncode == 0
    assert {"notes.txt", "outputs/"} <= set((tmp_path / ".gitignore").read_text().splitlines())
    assert (tmp_path / "data/own.xyz").read_bytes() == STARTER.read_bytes()


def test_init_asks_what_a_source_holds(cli, tmp_path):
    result = cli("init", tmp_path / "new", STARTER)
    assert result.returncode == 1 and "--label" in result.stderr
    assert not (tmp_path / "new").exists()


def test_init_refuses_labels_in_several_tables(cli, tmp_path):
    for folder in tmp_path / "cifs/a", tmp_path / "cifs/b":
        folder.mkdir(parents=True)
        ase.io.write(folder / "one.xyz", ase.io.read(STARTER, 0), write_info=False)
        (folder / "labels.csv").write_text("name,e_ads\none,-0.3\n")
    result = cli("init", tmp_path / "study", tmp_path / "cifs", *DESCRIBED)
    assert "several tables" in result.stderr
    assert not (tmp_path / "study").exists()
