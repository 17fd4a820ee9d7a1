"""Writing results so that a crash never leaves half of one, and reading them back."""

import glob
import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from sabatier.errors import SabatierError


def _fresh_scratch(parent: Path, name: str) -> Path:
    """This process's scratch path for `name`. What killed writers left for it is removed."""
    for left in parent.glob(f".partial-*-{glob.escape(name)}"):
        from psutil import pid_exists

        _, writer, rest = left.name.split("-", 2)
        is_ours = rest == name and writer.isdecimal()
        # In a container every run may have the same process number.
        if is_ours and (int(writer) == os.getpid() or not pid_exists(int(writer))):
            _remove(left)
    return parent / f".partial-{os.getpid()}-{name}"


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path, which becomes the file `path` once the block ends without error."""
    if path.exists() and not path.is_file():  # a device or a pipe is written to, never replaced
        yield path
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = _fresh_scratch(path.parent, path.name)
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def filling(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder, whose entries move into `folder` once all are written.

    Entries of `folder` under other names are the user's, and stay.
    """
    folder = folder.resolve()
    # The parent of a folder that exists, such as the user's home, need not be writable.
    scratch = _fresh_scratch(folder.parent, folder.name)
    if folder.is_dir():
        scratch = _fresh_scratch(folder, folder.name)
    scratch.mkdir(parents=True)
    try:
        yield scratch
        folder.mkdir(exist_ok=True)
        for entry in sorted(scratch.iterdir()):
            target = folder / entry.name
            if entry.is_dir() and target.is_dir():
                shutil.rmtree(target)
            shutil.move(entry, target)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def sha256(*paths: Path) -> str:
    """The hash of one file, or of several files and folders in a fixed order."""
    files = [f for p in paths for f in (sorted(p.rglob("*")) if p.is_dir() else [p])]
    digest = hashlib.sha256()
    for file in files:
        if not file.is_dir():
            with file.open("rb") as stream:
                while block := stream.read(1 << 20):
                    digest.update(block)
    return digest.hexdigest()


def write_json(path: Path, values: object) -> None:
    with replacing(path) as scratch:
        text = json.dumps(values, indent=2, ensure_ascii=False, allow_nan=False)
        scratch.write_text(text + "\n", encoding="utf-8")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise SabatierError(f"{path} is damaged ({error}); make it again") from None


def check_format(found: object, supported: int, path: Path) -> None:
    if not isinstance(found, int):
        raise SabatierError(f"{path} is damaged (it states no format version); make it again")
    if found > supported:
        raise SabatierError(
            f"{path} has format version {found}, and this Sabatier reads up to {supported}; "
            "upgrade Sabatier"
        )


def _checksum(arrays: dict[str, np.ndarray]) -> str:
    digest = hashlib.sha256()
    for name in sorted(arrays):
        digest.update(name.encode())
        digest.update(np.ascontiguousarray(arrays[name]).reshape(-1).view(np.uint8).data)
    return digest.hexdigest()


def write_arrays(path: Path, arrays: dict[str, np.ndarray]) -> None:
    """Save as safetensors with a checksum, since that format alone misses flipped bytes."""
    arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    with replacing(path) as scratch:
        scratch.write_bytes(safetensors.numpy.save(arrays, {"sha256": _checksum(arrays)}))


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    try:
        with safetensors.safe_open(path, "np") as stored:
            arrays = {name: stored.get_tensor(name) for name in stored.keys()}  # noqa: SIM118
            intact = (stored.metadata() or {}).get("sha256") == _checksum(arrays)
    except safetensors.SafetensorError:
        intact = False
    if not intact:
        raise SabatierError(f"{path} is damaged (its checksum does not match); make it again")
    return arrays
