"""The records that a study or a sweep works on."""

import tempfile
from pathlib import Path

from sabatier.data.fetch import Dataset, fetch_dataset
from sabatier.data.gate import GateSettings, run_gate
from sabatier.data.records import Records
from sabatier.data.sources import ingest
from sabatier.progress import say


def load_dataset(dataset: Dataset) -> Records:
    """The checked records of a name, a card, 'a+b', or the first of a list that can be had."""
    with tempfile.TemporaryDirectory() as scratch:
        say(fetch_dataset(dataset, Path(scratch)).note)
        checked = run_gate(ingest(Path(scratch)), GateSettings(), None)
    say(checked.summary())
    return checked.records
