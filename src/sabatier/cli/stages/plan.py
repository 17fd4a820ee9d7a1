"""Check params.yaml, and write down what each run needs.

A run's file holds its settings and a hash of its own network's code. Its training depends on that
file, so an edit to one network, or to another run, retrains nothing else.
"""

import ast
import re
from pathlib import Path
from typing import Any

from sabatier.cli.stages import layout
from sabatier.errors import SabatierError
from sabatier.files import sha256, write_json
from sabatier.models.table import network_class
from sabatier.options import merge
from sabatier.training.settings import SECTIONS, Settings, resolve_settings

SOURCE = Path(__file__).parents[3]
PLUMBING = ("errors", "files", "options", "parallel", "progress")  # they shape no result


def run() -> None:
    runs = resolve_runs(layout.read_params())
    graphs = {}
    for name, settings in runs.items():
        values, network = settings.as_dict(), settings.network_class
        code = sha256(*sorted(source_files(network.__module__)))
        write_json(layout.RUN_PLANS / f"{name}.json", {"settings": values, "code_sha256": code})
        graphs[name] = {
            "model": settings.name,
            "rule": network.graph_rule.name,
            "graph": values["graph"],
        }
    write_json(layout.GRAPH_PLAN, graphs)


def resolve_runs(params: dict[str, Any]) -> dict[str, Settings]:
    """Each run's settings: its own keys over the shared ones. Its name is its default model."""
    if not params["runs"] or not isinstance(params["runs"], dict):
        raise SabatierError(f"{layout.PARAMS}: runs must hold entries such as 'sitenet: {{}}'")
    shared = merge({key: params[key] for key in SECTIONS})
    preset = shared["model"].pop("preset", None) if isinstance(shared.get("model"), dict) else None
    runs, preset_used = {}, preset is None
    for name, own in params["runs"].items():
        try:
            _check_entry(name, own)
            layers = [{"model": {"name": name}}, shared, own or {}]
            # The papers' preset means nothing to a network that comes from no paper.
            if preset is not None and str(preset) in _presets(merge(*layers)):
                layers.insert(0, {"model": {"preset": preset}})
                preset_used = True
            runs[name] = resolve_settings(*layers)
        except SabatierError as error:
            raise SabatierError(f"{layout.PARAMS}: the run {name}: {error}") from None
    if not preset_used:
        raise SabatierError(f"{layout.PARAMS}: no model under runs has the preset {preset!r}")
    return runs


def _check_entry(name: object, own: object) -> None:
    # The name is also a folder, a DVC stage and an alias in MLflow, which reserves some.
    if not re.fullmatch(r"(?!(champion|latest|v\d+)$)[a-z][\w-]*", str(name), re.I | re.A):
        raise SabatierError(
            "a run's name has letters, digits, - and _, starts with a letter, "
            "and is not champion, latest or v1, v2, ...; model.name can name its model"
        )
    if not isinstance(own, dict | None):
        raise SabatierError("write its own keys, such as {model: {name: sitenet, width: 32}}")


def _presets(asked: dict[str, Any]) -> dict[str, Any]:
    model = asked["model"]
    return network_class(str(model["name"])).presets if isinstance(model, dict) else {}


def source_files(module: str, without: tuple[str, ...] = PLUMBING) -> set[Path]:
    """The file of a module of this package, and those of all that it imports from the package."""
    found, waiting = set(), [module]
    while waiting:
        name = waiting.pop()
        stem = SOURCE.joinpath(*name.split("."))
        file = stem / "__init__.py" if stem.is_dir() else stem.with_suffix(".py")
        is_wanted = name.startswith("sabatier.") and name.removeprefix("sabatier.") not in without
        if is_wanted and file.exists() and file not in found:
            found.add(file)
            for node in ast.walk(ast.parse(file.read_bytes())):
                if isinstance(node, ast.ImportFrom):
                    waiting += [str(node.module), *(f"{node.module}.{n.name}" for n in node.names)]
    return found
