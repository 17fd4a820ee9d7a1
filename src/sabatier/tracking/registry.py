"""Models in MLflow's registry: putting one in, and getting its bundle out."""

import re
import shutil
import tempfile
import warnings
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path

import mlflow
from mlflow.entities.model_registry import ModelVersion
from mlflow.models import ModelSignature

from sabatier.errors import SabatierError
from sabatier.tracking.location import DATABASE, outside_store, project_root
from sabatier.tracking.runs import KEY_TAG
from sabatier.tracking.store import is_lost, open_store

CHAMPION = "champion"
PACKAGE = Path(__file__).parents[1]
NOT_FOR_SERVING = {"dvc", "great_expectations", "openpyxl", "optuna", "plotly", "pooch"}


def register_model(
    name: str,
    run_id: str,
    loader_module: str,
    data: Path,
    signature: ModelSignature,
    key: str,
    tags: Mapping[str, str] | None = None,
    alias: str | None = None,
) -> str:
    """Log a servable model under a run, as a version of `name`, and return the version.

    `loader_module` names a module of this package whose `_load_pyfunc(path)` gets a copy of `data`
    and returns an object with `predict(inputs, params=None)`. The package's code is stored with
    it, and nothing is pickled. A version with this `key` is registered only once.
    """
    with open_store() as client:
        if not any(model.name == name for model in client.search_registered_models(_named(name))):
            client.create_registered_model(name)
        found = next((v for v in versions(name) if v.tags.get(KEY_TAG) == key), None)
        if found is None:
            ended = client.get_run(run_id).info.end_time
            warnings.filterwarnings("ignore", ".*An input example was not provided")
            with tempfile.TemporaryDirectory() as scratch, mlflow.start_run(run_id):
                logged = mlflow.pyfunc.log_model(
                    name=re.sub(r"[^\w-]", "-", alias or name),
                    loader_module=loader_module,
                    data_path=str(data),
                    code_paths=[str(_copy_code(Path(scratch)))],
                    signature=signature,
                    pip_requirements=_requirements(),
                )
            client.set_terminated(run_id, end_time=ended)
            labels = {KEY_TAG: key, **(tags or {})}
            found = client.create_model_version(
                name, logged.model_uri, run_id, labels, model_id=logged.model_id
            )
        if alias:
            client.set_registered_model_alias(name, alias, found.version)
        return str(found.version)


def versions(name: str) -> list[ModelVersion]:
    """The versions of a model that can be served. One whose files have gone is deleted."""
    whole = []
    with open_store() as client:
        for version in client.search_model_versions(_named(name)):
            if is_lost(client.get_model_version_download_uri(name, version.version)):
                client.delete_model_version(name, version.version)
            else:
                whole.append(version)
    return whole


def download_bundle(uri: str) -> Path:
    """The bundle of `models:/NAME@ALIAS`, `models:/NAME/VERSION` or `runs:/ID`."""
    if not outside_store() and not (project_root() / DATABASE).exists():
        raise SabatierError(
            f"there is no {DATABASE} in {project_root()} to look up {uri} in; "
            "run this inside the project after `dvc repro`, or set MLFLOW_TRACKING_URI"
        )
    if re.fullmatch(r"runs:/\w+/?", uri):
        uri = f"{uri.rstrip('/')}/bundle"
    with open_store():
        folder = Path(mlflow.artifacts.download_artifacts(uri))
    for place in ("bundle.json", "data/*/bundle.json"):
        for manifest in folder.glob(place):
            return manifest.parent
    raise SabatierError(f"{uri} holds no Sabatier bundle")


def _named(name: str) -> str:
    return f"name = '{name}'"


def _copy_code(folder: Path) -> Path:
    unused = shutil.ignore_patterns("__pycache__", "shipped", "project", "cli")
    return shutil.copytree(PACKAGE, folder / PACKAGE.name, ignore=unused)


def _requirements() -> list[str]:
    """The installed versions of the package's dependencies, without tags such as '+cpu'."""
    from packaging.requirements import Requirement

    declared = map(Requirement, metadata.requires("sabatier") or [])
    names = [r.name for r in declared if r.marker is None or r.marker.evaluate({"extra": ""})]
    return [
        f"{name}=={metadata.version(name).partition('+')[0]}"
        for name in names
        if name not in NOT_FOR_SERVING
    ]
