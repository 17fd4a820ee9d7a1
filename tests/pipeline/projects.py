"""Copies of this repository in which the real DVC and MLflow can run."""

import json
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import yaml
from mlflow import MlflowClient

from sabatier.options import merge

REPOSITORY = Path(__file__).parents[2]
FILES = ["dvc.yaml", "params.yaml", "data.dvc", "data/starter.xyz", "pyproject.toml", "README.md"]
FILES += [".dvcignore", ".gitignore", ".dvc/config", ".dvc/.gitignore"]
MODEL = "sabatier-starter"
CHAMPION = f"models:/{MODEL}@champion"
TINY = {"model": {"width": 8}, "train": {"epochs": 2}}


def copy_source(folder):
    """The package with what it links to, as in a fresh clone."""
    unneeded = shutil.ignore_patterns("__pycache__", "*.egg-info")
    for name in ("src", "scripts"):
        shutil.copytree(REPOSITORY / name, folder / name, symlinks=True, ignore=unneeded)
    for name in FILES:
        (folder / name).parent.mkdir(exist_ok=True)
        shutil.copy(REPOSITORY / name, folder / name)


@dataclass(frozen=True)
class Project:
    root: Path

    def environment(self, **changes):
        """No mirror, no earlier download and no MLflow setting but the one against telemetry."""
        kept = {k: v for k, v in os.environ.items() if not k.startswith(("DVC_", "MLFLOW_"))}
        own = {
            "SABATIER_MIRROR": self.root.parent / "no mirror",
            "SABATIER_CACHE": self.root.parent / "no cache",
            "DVC_SITE_CACHE_DIR": self.root.parent / "dvc site cache",
            "MLFLOW_DISABLE_TELEMETRY": "true",
            "MLFLOW_MODEL_CATALOG_URI": "",
            **{f"GIT_{who}_NAME": "Test" for who in ("AUTHOR", "COMMITTER")},
            **{f"GIT_{who}_EMAIL": "test@example.org" for who in ("AUTHOR", "COMMITTER")},
        }
        return kept | {name: str(value) for name, value in (own | changes).items()}

    def run(self, *command, succeeds=True, **environment):
        """All that the command printed."""
        done = subprocess.run(
            list(map(str, command)),
            cwd=self.root,
            env=self.environment(**environment),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert (done.returncode == 0) == succeeds and "Traceback" not in done.stdout, done.stdout
        return done.stdout

    def set_params(self, *layers, **whole_keys):
        params = yaml.safe_load((self.root / "params.yaml").read_bytes())
        for key, value in merge(*layers).items():
            params[key] |= value
        (self.root / "params.yaml").write_text(yaml.safe_dump(params | whole_keys, sort_keys=False))

    def commit(self):
        self.run("git", "add", "--all")
        self.run("git", "-c", "commit.gpgsign=false", "commit", "--quiet", "-m", "Test")

    def read_json(self, name):
        return json.loads((self.root / name).read_bytes())

    @property
    def store(self):
        uri = f"sqlite:///{self.root / 'mlflow.db'}"
        return MlflowClient(uri, uri)

    def runs(self, experiment=MODEL):
        return self.store.search_runs([self.store.get_experiment_by_name(experiment).experiment_id])


def stages_run(output):
    return set(re.findall(r"Running stage '(.*)'", output))
