"""Where the project's MLflow store is. Asking does not import MLflow, which takes seconds."""

import hashlib
import os
from pathlib import Path

DATABASE, ARTIFACTS = "mlflow.db", "mlruns"


def project_root() -> Path:
    """The folder in which a bare `mlflow ui` finds the store."""
    # DVC sets this to the real project, also while an experiment runs in a temporary copy.
    if named := os.environ.get("DVC_ROOT"):
        return Path(named).resolve()
    here = Path.cwd()
    for folder in (here, *here.parents):
        if (folder / DATABASE).exists() or (folder / ".dvc").is_dir():
            return folder
    return here


def outside_store() -> str | None:
    """The user's own tracking server or database, which takes the place of the project's."""
    return os.environ.get("MLFLOW_TRACKING_URI") or None


def store_state() -> str | None:
    """A text that changes when the store is written, moved or emptied; None if it is not local."""
    root = project_root()
    if outside_store() or not (root / DATABASE).exists():
        return None
    database = (root / DATABASE).stat()
    entries = sorted(map(str, (root / ARTIFACTS).glob("*/*/*/*")))
    state = [str(root), database.st_size, database.st_mtime_ns, entries]
    return hashlib.sha256(repr(state).encode()).hexdigest()
