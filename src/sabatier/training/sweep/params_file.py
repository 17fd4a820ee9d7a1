"""A sweep's result as a params.yaml that `dvc repro` takes."""

from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from sabatier.files import replacing


def write_params(project: Path, changes: dict[str, Any], target: Path) -> None:
    """The project's file, with its comments, and with `changes` laid over its sections."""
    yaml = YAML()
    yaml.representer.add_representer(  # spelt out, as in the project's file
        type(None), lambda writer, _: writer.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    values = yaml.load(project)
    for key, value in changes.items():
        if isinstance(value, dict) and values.get(key):
            values[key].update(value)
        else:
            values[key] = value
    with replacing(target) as scratch:
        yaml.dump(values, scratch)
