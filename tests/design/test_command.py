import json
import resource
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from sabatier.data.tables import read_table

BROWSER_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
]


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_table_gives_ranked_candidates_and_a_batch(cli, example, example_options):
    example.astype(object).replace({example["G_ads"][0]: "#VALUE!"}).to_csv("t.csv", index=False)
    done = cli("design", "t.csv", *example_options)
    assert done.returncode == 0
    assert "row 2: G_ads is '#VALUE!', not a number (its other targets are used)" in done.stderr
    candidates, batch = pd.read_csv("design/candidates.csv"), pd.read_csv("design/next_batch.csv")
    assert len(candidates) == example["M"].nunique() * example["X"].nunique() * 2 - 80
    assert candidates.merge(example, on=["M", "X", "support"]).empty
    assert candidates["probability"].is_monotonic_decreasing
    assert len(batch) == 10
    assert (batch[["E_form_predicted", "G_ads_predicted"]] < 0).all(axis=None)


def test_text_from_the_table_stays_text(cli, example):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Chromium")
    markup, formula = "</script><img src=x onerror=alert(1)>", "=1+1"
    example["support"] = np.where(example["support"] == "support A", markup, formula)
    example[:30].to_csv("t.csv", index=False)
    cli("design", "t.csv", "--sites=M", "--category=support", "--target=G_ads<0", "--batch=200",
        "--elements=M=Ti,Ag,Au")  # fmt: skip
    assert set(pd.read_csv("design/candidates.csv")["support"]) == {markup, f"'{formula}"}
    events = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=BROWSER_FLAGS).new_page()
        for event in ("pageerror", "dialog", "request"):
            page.on(event, events.append)
        page.goto((path := Path("design/report.html").resolve()).as_uri())
        page.wait_for_selector("body[data-drawn]", timeout=120_000)
        assert [event.url for event in events if not event.url.startswith("data:")] == [
            path.as_uri()
        ]
        assert page.locator("img").count() == 0
        assert markup in page.locator("td").all_inner_texts()
        assert markup in page.locator("[data-name=probability] .xtick").all_text_contents()


def test_the_preset_screens_all_its_substitutions(cli):
    options = ["design", "cop.csv", "--preset=cobalt-phosphide"]
    assert cli(*options, "--blank").returncode == 0
    assert "E_f has 0 usable rows" in cli(*options).stderr
    table = pd.read_csv("cop.csv")
    table.iloc[:30, 2:5] = np.random.default_rng(0).normal(size=(30, 3))
    table.to_csv("cop.csv", index=False)
    assert "exists" in cli(*options, "--blank").stderr
    assert cli(*options).returncode == 0
    assert len(read_table("design/candidates.csv")) == 29 * 43 - 30


def test_a_full_grid_is_still_validated(cli):
    metals = ["Ti", "V", "Cr", "Mn", "Fe"]
    rows = [(a, b, i + j - 4) for i, a in enumerate(metals) for j, b in enumerate(metals[i:], i)]
    pd.DataFrame(rows, columns=["A", "B", "E"]).to_csv("t.csv", index=False)
    assert cli("design", "t.csv", "--sites=A,B", "--target=E<-9", "--symmetric").returncode == 0
    summary = json.loads(Path("design/design_summary.json").read_text())
    assert (summary["candidates"], summary["leads"]) == (0, 0)
    assert summary["mean_r2"] > 0.8


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--sites=M,Y", "--target=G_ads<0"], "no column 'Y'"),
        (["--sites=M,X", "--target=G<0"], "no column 'G'"),
        (["--sites=M,X"], "at least one criterion"),
        (["--target=G_ads<0"], "--sites"),
        (["--sites=M,m", "--target=G_ads<0"], "named twice"),
        (["--sites=support", "--target=G_ads<0"], "'support A', not an element"),
        (["--sites=M", "--target=G_ads<0", "--elements=M=Fe,Qq"], "'Qq', not an element"),
        (["--sites=M", "--target=G_ads<0", "--elements=Fe,Ni"], "not one of ['M']"),
        (["--sites=M", "--target=G_ads<0", "--batch=0"], "batch"),
        (["--sites=M", "--target=G_ads<0", "--out=."], "would replace"),
    ],
)
def test_a_fault_is_named_and_nothing_is_written(cli, example, tmp_path, options, cause):
    example[::4].to_csv("candidates.csv", index=False)
    before = Path("candidates.csv").read_text()
    done = cli("design", "candidates.csv", *options)
    assert done.returncode == 1
    assert cause in done.stderr
    assert [file.read_text() for file in tmp_path.iterdir()] == [before]


def test_a_full_disk_leaves_the_earlier_results(cli, example, tmp_path):
    example[::4].to_csv("t.csv", index=False)
    options = ["design", "t.csv", "--sites=M,X"]
    assert cli(*options, "--target=G_ads<0").returncode == 0
    before = {file: file.read_bytes() for file in tmp_path.rglob("*.*")}
    done = subprocess.run(
        ["sabatier", *options, "--target=E_form<0"],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, 2**20)),
    )
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert {file: file.read_bytes() for file in tmp_path.rglob("*.*")} == before
