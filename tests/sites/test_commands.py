import os
import re
import shutil
import signal
import subprocess
import sys
import time
from base64 import b64decode
from io import BytesIO, StringIO
from pathlib import Path

import ase.io
import numpy as np
import pandas as pd
import pytest
from ase.build import fcc111, molecule
from ase.constraints import FixAtoms
from matplotlib.image import imread
from playwright.sync_api import sync_playwright
from scipy.ndimage import binary_erosion
from scipy.spatial.distance import pdist

import sabatier
from tests.samples import alloy

pytestmark = pytest.mark.usefixtures("in_scratch")
SEARCH = ("search", "--elements=Pt,Ni,Cu", "--atoms=38", "--shortlist=4")


@pytest.fixture
def particle(cli, in_scratch):
    cli("build", "--elements=Pt2NiCu", "--atoms=79", "--out=p.xyz")
    return Path("p.xyz")


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(p.relative_to(folder)): p.read_bytes() for p in files if p.suffix != ".log"}


def predicted(cli, path):
    return pd.read_csv(StringIO(cli("predict", path).stdout))


def test_screen_writes_the_table_of_python_and_structures_that_predict_agrees_with(cli, particle):
    done = cli("screen", particle)
    assert done.returncode == 0
    assert "extrapolating" in done.stderr
    sites = pd.read_csv("screen/sites.csv", keep_default_na=False)
    expected = sabatier.load().screen(ase.io.read(particle), "H")
    pd.testing.assert_frame_equal(sites, expected, check_dtype=False, atol=1e-6)
    placed = ase.io.read("screen/structures/placed.extxyz", ":")
    chosen = sites["energy_eV"][[atoms.info["site"] for atoms in placed]].to_numpy()
    assert len(chosen) == 10
    assert chosen[0] == sites["energy_eV"][sites["free_energy_eV"].abs().idxmin()]
    poscars = [f"screen/structures/{atoms.info['id']}.vasp" for atoms in placed[:2]]
    for path, rows in ("screen/structures/placed.extxyz", slice(None)), (poscars[1], [1]):
        assert predicted(cli, path)["energy_eV"].to_numpy() == pytest.approx(chosen[rows], abs=1e-4)
    assert Path(poscars[0]).read_text().splitlines()[5].split()[-1] == "H"
    assert (ase.io.read(poscars[0]).cell == ase.io.read("screen/structures/host.vasp").cell).all()


def test_a_slab_keeps_its_cell_and_its_fixed_layers(cli, model_folder):
    slab = alloy(fcc111("Pt", (3, 3, 3), vacuum=8, periodic=True), 0)
    slab.constraints = [FixAtoms(mask=slab.get_tags() == 3)]
    ase.io.write("POSCAR", slab)
    ase.io.write("mine.xyz", molecule("CO"))
    done = cli("screen", "POSCAR", "--adsorbate=mine.xyz", "--model", model_folder, "--best=1")
    assert done.returncode == 0
    best = ase.io.read(next(Path("screen/structures").glob("1-*.vasp")))
    assert best.cell.array == pytest.approx(slab.cell.array)
    fixed = best.constraints[0].index
    assert best.positions[fixed, 2] == pytest.approx(np.full(9, 8), abs=0.1)
    assert np.count_nonzero(np.diff(best.numbers)) == 4  # one block for each element


def test_a_refused_host_gets_its_sites_and_a_failing_status(cli):
    cli("build", "--elements=PtHf", "--atoms=38", "--out=p.xyz")
    done = cli("screen", "p.xyz")
    assert done.returncode == 1
    assert "untrained element in the host: Hf" in done.stderr
    assert pd.read_csv("screen/sites.csv")["energy_eV"].isna().sum() == 170


def test_one_frame_of_several_must_be_chosen(cli, particle):
    ase.io.write("run.traj", [ase.io.read(particle), fcc111("Pt", (1, 1, 3), vacuum=8)])
    assert "--frame" in cli("screen", "run.traj").stderr
    assert "no frame 2" in cli("screen", "run.traj", "--frame=2").stderr
    assert "6 sites on Pt3" in cli("screen", "run.traj", "--frame=-1").stderr


def test_a_rerun_replaces_its_own_structures_and_never_the_users(cli, particle):
    cli("screen", particle, "--best=3")
    Path("screen/notes.txt").write_text("mine")
    assert cli("screen", particle, "--best=1").returncode == 0
    assert len(list(Path("screen/structures").glob("*.vasp"))) == 2
    assert "would replace" in cli("screen", "screen/structures/host.vasp").stderr
    for name in "OUTCAR", "host.vasp":
        Path("screen/structures", name).write_text("hours of DFT")
        before = contents("screen")
        assert "your own files" in cli("screen", particle).stderr
        assert contents("screen") == before
        Path("screen/structures", name).unlink()
    assert Path("screen/notes.txt").read_text() == "mine"


@pytest.mark.parametrize("command", [("screen", "p.xyz"), (*SEARCH, "--candidates=6")])
def test_a_full_disk_leaves_the_last_result_whole(cli, particle, command):
    resource = pytest.importorskip("resource")
    cli(*command, "--out=out")
    before, limits = contents("out"), resource.getrlimit(resource.RLIMIT_FSIZE)
    for room in 700, 200_000:  # too little for a table, and for the report
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
        try:
            done = cli(*command, "--out=out", "--window=-0.5,-0.4")
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert (done.returncode, "File too large" in done.stderr) == (1, True)
        assert contents("out") == before
    for folder in "out", "clean":
        assert cli(*command, "--out", folder, "--window=-0.5,-0.4").returncode == 0
    assert contents("out") == contents("clean")


def test_search_ranks_alloys_that_build_and_screen_reproduce(cli):
    assert cli(*SEARCH, "--candidates=60").returncode == 0
    ranking, listed = pd.read_csv("search/candidates.csv"), pd.read_csv("search/shortlist.csv")
    assert len(ranking.drop_duplicates(["elements", "arrangement"])) == 60
    assert ranking["share"].is_monotonic_decreasing
    assert ranking["share"].between(ranking["share_low"], ranking["share_high"]).all()
    assert set(ranking["arrangement"]) == {"random", "core-shell", "ordered"}
    assert {"Pt38", "Ni38", "Cu38"} <= set(ranking["elements"])
    for row in ranking[::25].itertuples():
        recipe = "--elements", row.elements, "--arrangement", row.arrangement, "--seed", row.seed
        cli("build", *recipe, "--atoms=38", "--out=p.xyz")
        sites = sabatier.load().screen(ase.io.read("p.xyz"))
        assert sites["energy_eV"].mean() == pytest.approx(row.mean_energy_eV, abs=1e-4)
        near = (sites["free_energy_eV"].abs() <= 0.1).mean()
        assert near == pytest.approx(row.share_predicted, abs=1e-4)

    again = predicted(cli, "search/structures/placed.extxyz")
    assert list(again["id"]) == list(listed["name"])
    assert again["energy_eV"].to_numpy() == pytest.approx(listed["energy_eV"], abs=1e-4)
    surfaces = ranking.filter(like="surface_").to_numpy()
    assert listed["rank"][0] == 1
    assert pdist(surfaces[listed["rank"] - 1]).min() > max(0.2, pdist(surfaces[:4]).min())


def test_search_follows_the_window_and_keeps_a_least_share(cli):
    def leader(window):
        options = "--elements=Pt,Ni,Cu,Ag,Au", "--min-share=0.1", "--candidates=30"
        cli(*SEARCH, *options, "--window", window)
        ranking = pd.read_csv("search/candidates.csv")
        assert ranking[["Pt", "Ni", "Cu", "Ag", "Au"]].min(axis=None) >= 0.1
        return ranking.iloc[0]

    strong, weak = leader("-0.7,-0.4"), leader("0.1,0.4")
    assert strong["mean_energy_eV"] < weak["mean_energy_eV"] - 0.1
    assert strong["Pt"] + strong["Ni"] > weak["Pt"] + weak["Ni"]


def test_a_killed_search_resumes_to_the_same_result(cli):
    command = (*SEARCH, "--candidates=90")
    started = [sys.executable, "-m", "sabatier", *command, "--workers=2", "--out=killed"]
    with subprocess.Popen(started, start_new_session=True) as process:
        while not any(log.stat().st_size for log in Path("killed").glob("*.log")):
            assert process.poll() is None
            time.sleep(0.01)
        os.killpg(process.pid, signal.SIGKILL)
    assert not Path("killed/candidates.csv").exists()
    (log,) = Path("killed").glob("*.log")
    log.write_bytes(log.read_bytes().replace(b'"share": 0.', b'"share": 9.', 1)[:-20])
    assert "Resuming with" in cli(*command, "--out=killed").stderr
    cli(*command, "--out=whole")
    resumed, whole = (pd.read_csv(f"{folder}/candidates.csv") for folder in ("killed", "whole"))
    pd.testing.assert_frame_equal(resumed, whole, atol=2e-5)
    assert len(log.read_text().splitlines()) <= 1 + 90 + 2  # only the two damaged, twice


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--elements=Pt", "two or more"),
        ("--elements=Pt3Ni", "no amounts"),
        ("--elements=Pt,Hf", "untrained element in the host: Hf"),
        ("--min-share=0.4", "cannot hold"),
        ("--arrangement=janus", "no arrangement"),
        ("--window=-0,3,-0,1", "two different energies"),
        ("--adsorbate=CO", "--window=LOW,HIGH"),
        ("--adsorbate=missing.xyz", "does not exist"),
    ],
)
def test_a_hopeless_search_stops_at_once(cli, options, cause):
    done = cli(*SEARCH, options)
    assert (done.returncode, cause in done.stderr) == (1, True)
    assert not Path("search").exists()


def test_the_reports_draw_offline_and_keep_a_file_name_as_text(cli, particle):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Chromium")
    name = particle.rename("<img src=x onerror=alert(1)>.xyz")
    cli("screen", name)
    cli(*SEARCH, "--candidates=12")
    sites, faults, asked = pd.read_csv("screen/sites.csv"), [], []
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-gpu"]
        page = playwright.chromium.launch(executable_path=chromium, args=flags).new_page()
        page.set_default_timeout(300_000)
        page.on("pageerror", faults.append)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda request: asked.append(request.url))

        def show(folder):
            page.goto(Path(folder, "report.html").resolve().as_uri())
            page.wait_for_selector("body[data-drawn]")

        show("screen")
        assert str(name) in page.inner_text("main")
        assert page.inner_text("#sites") == f"{len(sites)} sites"
        assert page.inner_text("#share") == f"{(sites['free_energy_eV'].abs() <= 0.1).mean():.0%}"
        assert page.locator("[data-name=volcano] .point").count() > 10
        assert page.locator("[data-name=elements] path.box").count() >= 12
        picture = page.locator("#host canvas")

        def coloured():
            page.evaluate("new Promise(requestAnimationFrame)")
            data = b64decode(picture.evaluate("canvas => canvas.toDataURL()").partition(",")[2])
            return np.ptp(imread(BytesIO(data))[..., :3], axis=-1) > 0.4

        marks = coloured()
        assert 0.01 < marks.mean() < 0.2
        y, x = np.argwhere(binary_erosion(marks, iterations=4))[0].tolist()
        picture.hover(position={"x": x, "y": y})
        site, kind, energy = re.match(
            r"site (\d+): (\w+).*\n(\S+)", page.inner_text(".tip")
        ).groups()
        assert sites["kind"][int(site)] == kind
        assert sites["energy_eV"][int(site)] == pytest.approx(float(energy), abs=0.006)
        picture.drag_to(picture, target_position={"x": x, "y": y})
        assert (coloured() != marks).mean() > 0.01
        page.get_by_label("bridge").uncheck()
        assert coloured().sum() < 0.85 * marks.sum()
        show("search")
        assert page.locator("[data-name=landscape] .point").count() == 12 + 4
    assert faults == []
    assert {url.partition(":")[0] for url in asked} <= {"file", "data", "blob"}
