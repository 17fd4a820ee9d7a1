"""Gather the first dataset that can be had. It runs every time, to move up the list when it can."""

from sabatier.cli.stages import layout
from sabatier.data.fetch import fetch_dataset
from sabatier.progress import say


def run() -> None:
    say(fetch_dataset(layout.read_params()["dataset"] or [], layout.RAW).note)
