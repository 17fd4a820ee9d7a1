"""Structures from any file, folder or archive that ASE can read."""

import io
import json
import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO

from ase import Atoms

from sabatier.data import cif, limits, poscar, xyz
from sabatier.data.archives import is_archive, open_bytes, open_text, plain_name, unpacked
from sabatier.errors import SabatierError

ORIGIN_KEY = "read_from"  # in each frame's `info`: 'FILE:FRAME', counting frames from 0

# In a folder only these count as structures, so that notes, tables and logs can lie beside them.
ENDINGS = {
    **dict.fromkeys([".xyz", ".extxyz"], "extxyz"),
    **dict.fromkeys([".vasp", ".poscar", ".contcar"], "vasp"),
    ".cif": "cif",
    ".traj": "traj",
    ".db": "db",
    ".xsf": "xsf",
    ".pwo": "espresso-out",
    ".pdb": "proteindatabank",
    ".gen": "gen",
    ".xsd": "xsd",
    ".cell": "castep-cell",
}
GEOMETRY_FIRST = ("contcar", "poscar", "vasprun.xml", "outcar")

Batch = Callable[[], Iterable[Atoms]]


def read_frames(path: Path) -> Iterator[Atoms]:
    """Every structure in a file, or in all the structure files of a folder or archive."""
    path = Path(path)
    if not path.exists():
        raise SabatierError(f"{path} does not exist")
    if is_archive(path):
        with unpacked(path) as folder:
            yield from _read_folder(folder, str(path))
    elif path.is_dir():
        yield from _read_folder(path, str(path))
    else:
        yield from _read_file(path, str(path))


def parse_frames(text: str, format: str | None = None) -> list[Atoms]:
    """The structures in extended XYZ, POSCAR or CIF text."""
    if len(text) > limits.MAX_TEXT_LENGTH:
        raise SabatierError(
            f"the structure text is over the limit of {limits.MAX_TEXT_LENGTH:,} characters"
        )
    stream = io.StringIO(text.removeprefix("\ufeff"), newline=None)
    formats = {"xyz": "extxyz", "extxyz": "extxyz", "poscar": "vasp", "vasp": "vasp", "cif": "cif"}
    chosen = formats.get(format.lower()) if format else _sniff(stream.getvalue()[:20_000])
    if chosen is None:
        raise SabatierError("the structure text must be extended XYZ, POSCAR or CIF")
    name = "the structure text"
    if chosen == "extxyz":
        frames = [f for block in xyz.text_blocks(stream, name) for f in xyz.parse_block(block)]
    else:
        frames = list(_checked(_parse_text(stream, chosen), name, chosen))
    if not frames:
        raise SabatierError(f"{name} holds no structure")
    return frames


def frame_batches(path: Path, name: str, only_last: bool = False) -> Iterator[Batch]:
    """The work of reading one file, in pieces that other processes can take over."""
    format = _format_of(path, name)
    if format != "extxyz":
        yield partial(_read_with_ase, path, name, format, only_last)
        return
    with open_text(path) as stream:
        blocks: Iterable[list[xyz.FrameText]] = xyz.text_blocks(stream, name)
        if only_last:
            blocks = [block[-1:] for block in deque(blocks, maxlen=1)]
        for block in blocks:
            yield partial(xyz.parse_block, block)


def structure_files(folder: Path, vasp_order: tuple[str, ...] = GEOMETRY_FIRST) -> list[Path]:
    """The structure files under `folder`. Of a VASP run, only the first in `vasp_order`."""
    found = []
    for files in visible_files(folder):
        names = {plain_name(file).lower(): file for file in files if file.stat().st_size}
        run = [names[name] for name in vasp_order if name in names]
        found += run[:1] or [f for f in files if _format_by_name(f) or _is_ase_json(f)]
    return sorted(found, key=natural_order)


def visible_files(folder: Path) -> Iterator[list[Path]]:
    """The files of `folder`, and then those of each folder below it."""
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not is_hidden(name)]
        paths = [Path(parent, name) for name in files if not is_hidden(name)]
        yield [path for path in paths if path.is_file()]


def is_hidden(name: str) -> bool:
    """True for what operating systems and editors leave behind."""
    return name.startswith((".", "~$", "__MACOSX"))


def natural_order(path: Path | str) -> list[str]:
    """A sort key that puts 2.cif before 10.cif."""
    return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", str(path))]


@contextmanager
def naming_faults(place: Callable[[], str], format: str) -> Iterator[None]:
    """Report whatever a library's parser raises as a fault of the file."""
    try:
        yield
    except SabatierError, PermissionError:
        raise
    except limits.Refused as error:
        raise SabatierError(f"{place()}: {error}") from None
    except Exception as error:
        detail = str(error) or type(error).__name__
        raise SabatierError(
            f"{place()} is cut short, or is not valid {format} ({detail[:200]})"
        ) from None


def _read_folder(folder: Path, name: str) -> Iterator[Atoms]:
    files = structure_files(folder)
    if not files:
        raise SabatierError(f"{name} holds no structure file, such as POSCAR, *.cif or *.xyz")
    for file in files:
        yield from _read_file(file, f"{name}/{file.relative_to(folder).as_posix()}")


def _read_file(path: Path, name: str) -> Iterator[Atoms]:
    count = 0
    for batch in frame_batches(path, name):
        for frame in batch():
            frame.info[ORIGIN_KEY] = f"{name}:{count}"
            count += 1
            yield frame
    if not count:
        raise SabatierError(f"{name} holds no structure")


def _format_by_name(path: Path) -> str | None:
    name = plain_name(path).lower()
    known = ENDINGS.get(Path(name).suffix)
    return known or ("vasp" if name.startswith(("poscar", "contcar")) else None)


def _is_ase_json(path: Path) -> bool:
    if not plain_name(path).lower().endswith(".json"):
        return False
    with naming_faults(lambda: path.name, "compressed data"), open_text(path) as stream:
        return bool(re.match(r'\s*\{\s*"\d+"\s*:\s*\{', stream.read(200)))


def _format_of(path: Path, name: str) -> str:
    if known := _format_by_name(path):
        return known
    if not path.stat().st_size:
        raise SabatierError(f"{name} is empty")
    from ase.io.formats import UnknownFileTypeError, filetype, ioformats

    with naming_faults(lambda: name, "compressed data"):
        try:
            format = filetype(str(path.absolute()))
        except UnknownFileTypeError:
            format = ""
        if format in ioformats and format != "xyz" and ioformats[format].can_read:
            return format
        with open_text(path) as stream:
            sniffed = _sniff(stream.read(20_000))
    if sniffed is None:
        raise SabatierError(f"{name} is in no structure format that ASE reads")
    return sniffed


def _sniff(head: str) -> str | None:
    if re.search(r"^\s*data_", head, re.MULTILINE) and "_atom_site" in head.lower():
        return "cif"
    if re.match(r"[^\n]*\n[ \t]*[-\d.][^\n]*\n(?:[ \t]*[-+.]*\d[^\n]*\n){3}", head):
        return "vasp"
    return "extxyz" if re.match(r"\s*\d+[ \t]*\n", head) else None


def _read_with_ase(path: Path, name: str, format: str, only_last: bool) -> Iterable[Atoms]:
    frames = _checked(_parse_file(path, format), name, format)
    return deque(frames, maxlen=1) if only_last else frames


def _parse_file(path: Path, format: str) -> Iterator[Atoms]:
    from ase.io.formats import ioformats, iread

    if format in ("db", "json"):
        yield from _database_rows(path, format)
    elif format == "cif" or (ioformats[format].acceptsfd and not ioformats[format].isbinary):
        with open_text(path) as stream:
            yield from _parse_text(stream, format)
    elif ioformats[format].acceptsfd:
        with open_bytes(path) as packed:
            yield from iread(packed, ":", format, parallel=False)
    else:
        yield from iread(path.absolute(), ":", format, False, do_not_split_by_at_sign=True)


def _parse_text(stream: IO[str], format: str) -> Iterator[Atoms]:
    from ase.io.formats import iread

    if format == "cif":
        yield from cif.parse(stream.read())
    elif format == "vasp":
        yield poscar.parse(stream)
    else:
        yield from iread(stream, ":", format, parallel=False)


def _database_rows(path: Path, format: str) -> Iterator[Atoms]:
    """Rows of an ASE database, with their keys and calculator settings in `info`."""
    from ase.db import connect
    from ase.db.jsondb import JSONDatabase

    if format == "json":
        with open_text(path) as stream:
            rows = list(JSONDatabase(io.StringIO(stream.read())).select())  # type: ignore[arg-type]
    else:
        rows = connect(path.absolute(), use_lock_file=False, type=_database_type(path)).select()
    for row in rows:
        frame = row.toatoms()
        settings = row.get("calculator_parameters") or {}
        while isinstance(settings, str):
            settings = json.loads(settings)
        frame.info = {"id": row.id, "calculator": row.get("calculator"), **settings}
        frame.info |= {**row.data, **row.key_value_pairs}
        yield frame


def _database_type(path: Path) -> str:
    return "aselmdb" if path.suffix == ".aselmdb" else "db"


def _checked(frames: Iterator[Atoms], name: str, format: str) -> Iterator[Atoms]:
    index = 0
    with naming_faults(lambda: f"{name}, frame {index}", "POSCAR" if format == "vasp" else format):
        for frame in frames:
            limits.check_atoms(len(frame))
            yield frame
            index += 1
