"""Opening the MLflow store: created once, shared between processes, and mended after a move."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import quote, urlparse

import mlflow
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException
from mlflow.utils.file_utils import local_file_uri_to_path
from sqlalchemy import URL
from sqlalchemy.exc import SQLAlchemyError

from sabatier.errors import SabatierError
from sabatier.files import replacing
from sabatier.tracking.location import ARTIFACTS, DATABASE, outside_store, project_root

# MLflow stores absolute paths in these columns.
PATH_COLUMNS = [
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "storage_location"),
    ("model_versions", "source"),
]


@contextmanager
def open_store() -> Iterator[MlflowClient]:
    """A client of the project's store, which other Sabatier processes wait for meanwhile.

    Blocks may be nested. Keep them short: log a result once it is there.
    """
    root = project_root()
    (root / ARTIFACTS).mkdir(exist_ok=True)
    uri = outside_store()
    try:
        with FileLock(root / f"{DATABASE}.lock", is_singleton=True):
            if uri is None:
                if not (root / DATABASE).exists():
                    _create(root)
                _follow_move(root)
                uri = _database_uri(root / DATABASE)
                mlflow.set_tracking_uri(uri)
                os.environ.pop("MLFLOW_TRACKING_URI", None)  # it would pass for the user's choice
            else:
                mlflow.set_tracking_uri(uri)
            yield MlflowClient(uri, uri)
    except MlflowException as error:
        raise SabatierError(f"MLflow: {error.message}") from None
    except (sqlite3.Error, SQLAlchemyError) as error:
        raise SabatierError(
            f"{root / DATABASE} cannot be used ({getattr(error, 'orig', error)}). If it is "
            "damaged, move it away: `dvc repro` then logs the present models again"
        ) from None


def experiment_id(client: MlflowClient, name: str) -> str:
    """The experiment of this name, created or brought back if need be."""
    found = client.get_experiment_by_name(name)
    if found is None:
        folder = project_root() / ARTIFACTS / quote(name, safe="")
        return client.create_experiment(name, None if outside_store() else folder.as_uri())
    if found.lifecycle_stage == "deleted":
        client.restore_experiment(found.experiment_id)
    return found.experiment_id


def is_lost(artifact_uri: str) -> bool:
    """Whether these are local artifacts whose files have gone."""
    is_local = urlparse(artifact_uri).scheme in ("", "file")
    return is_local and not Path(local_file_uri_to_path(artifact_uri)).exists()


def _database_uri(path: Path) -> str:
    return URL.create("sqlite", database=str(path)).render_as_string()


def _create(root: Path) -> None:
    # Under another name, since a kill during MLflow's migrations leaves a database it cannot open.
    with replacing(root / DATABASE) as scratch:
        MlflowClient(_database_uri(scratch)).get_experiment("0")
        with closing(sqlite3.connect(scratch)) as database, database:
            default = (root / ARTIFACTS / "0").as_uri()
            database.execute("UPDATE experiments SET artifact_location = ?", [default])


def _follow_move(root: Path) -> None:
    """Point stored paths at this folder. The default experiment's shows where the store was."""
    with closing(sqlite3.connect(root / DATABASE, timeout=60)) as database, database:
        query = "SELECT artifact_location FROM experiments WHERE experiment_id = 0"
        default = database.execute(query).fetchone()[0]
        here = f"{(root / ARTIFACTS).as_uri()}/"
        if default == f"{here}0":
            return
        # A store that `mlflow ui` created has a plain path or a proxy's address here.
        was = default.removesuffix("0")
        database.execute(
            "UPDATE experiments SET artifact_location = ? WHERE experiment_id = 0", [f"{here}0"]
        )
        if not was.endswith(f"/{ARTIFACTS}/"):
            return
        for table, column in PATH_COLUMNS:
            database.execute(
                f"UPDATE {table} SET {column} = :here || substr({column}, length(:was) + 1) "
                f"WHERE substr({column}, 1, length(:was)) = :was",
                {"here": here, "was": was},
            )
