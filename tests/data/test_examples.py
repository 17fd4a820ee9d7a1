import re
from pathlib import Path

import numpy as np
import pytest

from sabatier.data.cards import read_card
from sabatier.data.sources import load_sources
from scripts import make_starter

REPOSITORY = Path(__file__).parents[2]
MANUAL = (REPOSITORY / "docs/your-own-data.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("text", re.findall(r"(?s)```yaml\n(.*?)```", MANUAL), ids=lambda t: t[:20])
def test_the_manuals_cards_are_valid(text):
    Path("own.yaml").write_text(text, encoding="utf-8")
    assert all(reading.files for reading in read_card(Path("own.yaml")).sets)


def test_the_starter_set_is_small_marked_and_made_by_its_script():
    assert (REPOSITORY / "data/starter.xyz").stat().st_size < 2e6
    table = load_sources(["starter"]).table
    assert set(table["functional"]) == {"EMT"}
    assert set(table["set"]) == {"cluster", "slab", "bulk"}
    first = next(make_starter.adsorptions(np.random.default_rng(make_starter.SEED)))
    assert table["e_ads"][0] == pytest.approx(first.info["e_ads"], abs=1e-3)
