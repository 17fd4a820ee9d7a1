"""Reading a set's files into packed structures, with their keys in a table."""

import posixpath
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from numbers import Number
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from ase import Atoms

from sabatier.chemistry.structures import MASK_KEY, Structures
from sabatier.data.archives import plain_name
from sabatier.data.cards import Reading
from sabatier.data.frames import Batch, frame_batches
from sabatier.data.ingest import alexandria, vasp
from sabatier.data.ingest.methods import method_of
from sabatier.data.tree import RESULTS_FIRST, Found, Tree
from sabatier.errors import SabatierError
from sabatier.parallel import run_tasks
from sabatier.ragged import gather

D_BAND_KEYS = ("d_band_center", "d_band_centers", "d_band_centre", "d_band_centres")
TASK_SECONDS = 0.2
WORKERS_FROM = 3.0  # seconds of reading; for less, starting the workers is not worth it


@dataclass(frozen=True)
class Loaded:
    """`values` has a column for each key of the frames."""

    values: pd.DataFrame
    structures: Structures
    d_band: np.ndarray

    @classmethod
    def concatenate(cls, parts: list[Self]) -> Self:
        return cls(
            pd.concat([part.values for part in parts], ignore_index=True),
            Structures.concatenate([part.structures for part in parts]),
            np.concatenate([part.d_band for part in parts]),
        )

    def where(self, chosen: np.ndarray) -> Self:
        if chosen.all():
            return self
        rows = np.flatnonzero(chosen)
        atoms, _ = gather(self.structures.offsets, rows)
        values = self.values.iloc[rows].reset_index(drop=True)
        return type(self)(values, self.structures.take(rows), self.d_band[atoms])


def load_files(patterns: list[str], reading: Reading, tree: Tree) -> Loaded:
    """The frames of every file that the patterns match.

    Beside their own keys they get `file`, `folder`, `name` and `frame`, and, in columns that start
    with '_', the method that made them and whether their adsorbate is marked.
    """
    files: dict[str, Found] = {}
    for pattern in patterns:
        found = tree.find(pattern)
        if not found:
            raise SabatierError(f"no structure file matches {tree.root / pattern}")
        files |= {file.name: file for file in found}
    tasks = _tasks(list(files.values()), reading)
    run = partial(_run, reading=reading)
    slow = sum(map(_seconds, files.values())) > WORKERS_FROM
    parts = [part for part in (run_tasks(run, tasks) if slow else map(run, tasks)) if part]
    if not parts:
        raise SabatierError(f"{', '.join(patterns)} holds no structure")
    loaded = Loaded.concatenate(parts)
    barren = files.keys() - set(loaded.values["file"])
    if barren and reading.reader != "alexandria":  # whose filter may pass nothing of a file
        raise SabatierError(f"{min(barren)} holds no structure")
    frame = loaded.values.groupby("file", sort=False).cumcount()
    return replace(loaded, values=loaded.values.assign(frame=frame))


def _seconds(file: Found) -> float:
    """A rough cost of reading the file."""
    size = file.path.stat().st_size * (1 if plain_name(file.path) == file.path.name else 8)
    name = plain_name(file.path).lower()
    return 5e-4 + size / (3e7 if name.endswith("xyz") else 1e6 if name.endswith("cif") else 1e7)


def _tasks(files: list[Found], reading: Reading) -> Iterator[list[tuple[Found, Batch]]]:
    task: list[tuple[Found, Batch]] = []
    seconds = 0.0
    for file in files:
        for batch in _batches(file, reading):
            task.append((file, batch))
            seconds += _seconds(file)
            if seconds > TASK_SECONDS:
                yield task
                task, seconds = [], 0.0
    yield task


def _batches(file: Found, reading: Reading) -> Iterable[Batch]:
    if vasp.is_output(file.path):
        return [partial(vasp.read_run, file.path, file.name)]
    if reading.reader == "alexandria":
        only_metals = reading.elements == "transition_metals"
        return [partial(alexandria.read_entries, file.path, file.name, only_metals)]
    if reading.frames == "last":  # finding the last frame is all the work, so a worker does it
        return [partial(_last_frame, file)]
    return frame_batches(file.path, file.name)


def _last_frame(file: Found) -> list[Atoms]:
    return [f for batch in frame_batches(file.path, file.name, only_last=True) for f in batch()]


def _run(task: list[tuple[Found, Batch]], reading: Reading) -> Loaded | None:
    frames, rows, d_band = [], [], []
    for file, batch in task:
        place = _place_keys(file)
        for frame in batch():
            keys = {**getattr(frame.calc, "results", {}), **frame.info}
            row = {k: v for k, v in keys.items() if isinstance(v, float | str | Number | np.bool_)}
            if isinstance(site := reading.adsorbate.site, str) and site in keys:
                row[site] = " ".join(map(str, np.ravel(keys[site])))
            row |= method_of(frame, keys) | file.keys | {"_marked": _mark(frame, reading)}
            rows.append(place | row | {"file": file.name})
            d_band.append(_d_band(frame, reading, file))
            frames.append(frame)
    if not frames:
        return None
    return Loaded(pd.DataFrame(rows), Structures.from_atoms(frames), np.concatenate(d_band))


def _place_keys(file: Found) -> dict[str, Any]:
    folder, name = posixpath.dirname(file.name), plain_name(Path(file.name))
    # VASP's files all have the same names, so it is their folder that tells them apart.
    is_run = name.lower() in RESULTS_FIRST and folder
    return {
        "folder": folder or ".",
        "name": posixpath.basename(folder) if is_run else Path(name).stem,
    }


def _mark(frame: Atoms, reading: Reading) -> bool:
    """Set the frame's mask as the card says; False if the adsorbate is still to be found."""
    how = reading.adsorbate
    if how.column and how.column in frame.arrays:
        frame.arrays[MASK_KEY] = frame.arrays[how.column]
    elif how.tag is not None and len(set(frame.get_tags())) > 1:
        frame.arrays[MASK_KEY] = frame.get_tags() == how.tag
    elif how.atoms:
        frame.arrays[MASK_KEY] = np.isin(np.arange(len(frame)), np.mod(how.atoms, len(frame) or 1))
    elif how.elements:
        frame.arrays[MASK_KEY] = np.isin(frame.get_chemical_symbols(), how.elements)
    return MASK_KEY in frame.arrays


def _d_band(frame: Atoms, reading: Reading, file: Found) -> np.ndarray:
    for key in (reading.d_band,) if reading.d_band else D_BAND_KEYS:
        if (values := frame.arrays.get(key)) is not None:
            if values.ndim > 1 or values.dtype.kind not in "fi":
                raise SabatierError(f"{file.name}: {key} must be one number for each atom")
            return values.astype(float)
    return np.full(len(frame), np.nan)
