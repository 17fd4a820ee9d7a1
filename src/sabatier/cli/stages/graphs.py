"""Build each distinct set of graphs once.

RUN.json names a run's set and holds its hash. The run depends on that file alone, so a new set for
another run does not retrain it.
"""

import hashlib

from sabatier.cli.stages import layout
from sabatier.data.records import Records
from sabatier.files import read_json, sha256, write_json
from sabatier.graphs.rule import build_graphs
from sabatier.models.table import network_class
from sabatier.progress import say


def run() -> None:
    structures = Records.load(layout.CHECKED).structures
    hashes = {}
    for name, asked in read_json(layout.GRAPH_PLAN).items():
        rule = network_class(asked["model"]).graph_rule
        settings = rule.settings.parse(asked["graph"], str(layout.GRAPH_PLAN))
        variant = hashlib.sha256(settings.model_dump_json().encode()).hexdigest()[:8]
        file = layout.GRAPHS / f"{rule.name}-{variant}.safetensors"
        if file not in hashes:
            build_graphs(structures, rule, settings).save(file)
            hashes[file] = sha256(file)
            say(f"Built {len(structures):,} graphs in {file}.")
        write_json(layout.GRAPHS / f"{name}.json", {"file": file.name, "sha256": hashes[file]})
