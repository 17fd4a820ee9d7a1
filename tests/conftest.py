import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

REPOSITORY = Path(__file__).parents[1]

os.environ.update(
    SABATIER_OFFLINE="1",
    MLFLOW_DISABLE_TELEMETRY="true",
    MLFLOW_MODEL_CATALOG_URI="",
    DVC_NO_ANALYTICS="1",
    RAY_USAGE_STATS_ENABLED="0",
    PATH=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
)
settings.register_profile("seeded", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real DFT data beside the checkout."""
    folder = REPOSITORY.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the real DFT data in ../shared/data")
    return folder


@pytest.fixture
def cli(capsys):
    """Run `sabatier` in this process; returns its exit status, stdout and stderr."""
    from sabatier.cli.app import main

    def run(*arguments):
        capsys.readouterr()
        status = 0
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code or 0
        return subprocess.CompletedProcess(arguments, status, *capsys.readouterr())

    return run
