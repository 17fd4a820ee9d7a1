from pathlib import Path

import pandas as pd
import pytest

from sabatier.screening.design.settings import DesignSettings
from sabatier.screening.design.table import read_design_table

EXAMPLE = Path(__file__).parents[2] / "pipelines/design/synthetic_example.csv"
TARGETS = ["E_form<0", "G_ads<0", "G_step<0.7"]


@pytest.fixture
def example():
    return pd.read_csv(EXAMPLE)


@pytest.fixture(scope="session")
def example_options():
    targets = [f"--target={text}" for text in TARGETS]
    return ["--sites=M,X", "--category=support", *targets]


@pytest.fixture(scope="session")
def example_table():
    settings = DesignSettings(
        table=EXAMPLE, sites=["M", "X"], categories=["support"], targets=TARGETS
    )
    return read_design_table(settings).table
