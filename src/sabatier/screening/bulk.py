"""Predictions for files of any size, with reading and the network spread over workers."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

from ase import Atoms

from sabatier.data import xyz
from sabatier.data.archives import is_archive, open_text, plain_name
from sabatier.data.frames import ENDINGS, ORIGIN_KEY, Batch, read_frames, structure_files
from sabatier.parallel import run_tasks

if TYPE_CHECKING:
    import pandas as pd

    from sabatier.screening.model import Model

TASK_BYTES = 2_000_000  # about a thousand small structures
FILE_BYTES = 10_000  # opening and parsing a file costs as much as this much more text
FEW_TASKS = 6  # fewer are done before workers would have started


@dataclass
class _Request:
    source: Model | Callable[[], Model]
    adsorbate: str | None
    functional: str | None

    @cached_property
    def model(self) -> Model:
        return self.source() if callable(self.source) else self.source


def predict_files(
    paths: Sequence[Path],
    model: Model | Callable[[], Model],
    adsorbate: str | None = None,
    functional: str | None = None,
    workers: int | None = None,
    address: str | None = None,
) -> Iterator[pd.DataFrame]:
    """`Model.predict`'s table, in pieces and in order. A frame with no id is FILE@INDEX.

    Given a function that loads the model, each worker calls it, and this process needs no PyTorch.
    """
    request = _Request(model, adsorbate, functional)
    tasks = _grouped(piece for path in paths for piece in _pieces(path, local=not address))
    first = list(islice(tasks, FEW_TASKS))
    if workers is None and not address and len(first) < FEW_TASKS:
        workers = 1
    return run_tasks(_predict, chain(first, tasks), workers, address, request)


def _predict(request: _Request, batches: list[Batch]) -> pd.DataFrame:
    frames = (_with_id(frame) for batch in batches for frame in batch())
    return request.model.predict(frames, request.adsorbate, request.functional)


def _with_id(frame: Atoms) -> Atoms:
    frame.info.setdefault("id", "@".join(frame.info[ORIGIN_KEY].rsplit(":", 1)))
    return frame


def _pieces(path: Path, local: bool) -> Iterator[tuple[Batch, int]]:
    """The reading that is left to workers, with its size. Remote ones cannot open our files."""
    for file in (structure_files(path) if path.is_dir() else []) or [path]:
        size, plain = file.stat().st_size, file.is_file() and not is_archive(file)
        if plain and size < TASK_BYTES and local:
            yield partial(read_frames, file), size + FILE_BYTES
        elif plain and size >= TASK_BYTES and _is_xyz(file):
            with open_text(file) as stream:
                start = 0
                for block in xyz.text_blocks(stream, str(file)):
                    yield partial(_parse, block, file, start), TASK_BYTES
                    start += len(block)
        else:
            for frame in read_frames(file):
                yield partial(list, [frame]), TASK_BYTES * (len(frame) + 1) // xyz.BLOCK_ATOMS


def _is_xyz(file: Path) -> bool:
    return ENDINGS.get(Path(plain_name(file).lower()).suffix) == "extxyz"


def _parse(block: list[xyz.FrameText], file: Path, start: int) -> list[Atoms]:
    frames = xyz.parse_block(block)
    for index, frame in enumerate(frames, start):
        frame.info[ORIGIN_KEY] = f"{file}:{index}"
    return frames


def _grouped(pieces: Iterable[tuple[Batch, int]]) -> Iterator[list[Batch]]:
    group: list[Batch] = []
    total = 0
    for batch, size in pieces:
        group.append(batch)
        total += size
        if total >= TASK_BYTES:
            yield group
            group, total = [], 0
    if group:
        yield group
