"""The README's commands run as printed, and the manual's links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest

from tests.pipeline.projects import CHAMPION

REPOSITORY = Path(__file__).parents[1]
PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]
BLOCKS = re.findall(r"(?s)```sh\n(.*?)```", PAGES[0].read_text(encoding="utf-8"))
COMMANDS = [shlex.split(line, comments=True) for block in BLOCKS for line in block.splitlines()]


def test_the_readmes_sabatier_commands_run_in_order(cli, tmp_path, monkeypatch):
    shutil.copytree(REPOSITORY / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    for program, *arguments in COMMANDS:
        if program == "sabatier":
            done = cli(*arguments)
            assert done.returncode == 0, done.stderr
    for folder, functional in ("screened", "PBE"), ("screened-emt", "EMT"):
        sites = pd.read_csv(tmp_path / folder / "sites.csv")
        assert sites["energy_eV"].notna().all()
        assert set(sites["functional"]) == {functional}
    assert (tmp_path / "searched/report.html").is_file()


def test_the_readmes_other_commands_are_those_that_the_pipeline_tests_run():
    others = [shlex.join(command) for command in COMMANDS if command[0] != "sabatier"]
    serve = f"mlflow models serve -m {CHAMPION} --env-manager local".replace("starter", "clusters")
    assert others == ["make", "make test", "mlflow ui", serve]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)", page.read_text(encoding="utf-8"))
    for name, anchor in links:
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
