"""Read the raw files into records."""

from sabatier.cli.stages import layout
from sabatier.data.sources import ingest
from sabatier.progress import say


def run() -> None:
    records = ingest(layout.RAW)
    records.save(layout.RECORDS)
    say(f"Read {len(records):,} structures.")
