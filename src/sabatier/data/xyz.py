"""Extended XYZ, read a block of frames at a time.

ASE converts each number with a Python call, and ends silently at a blank line. Here one NumPy
call parses the atom lines of a whole block; whatever is unusual still goes to ASE. Values such as
`energy` and `forces` stay in `info` and `arrays`.
"""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, groupby, islice
from typing import IO, Any

import numpy as np
from ase import Atoms
from ase.data import atomic_numbers

from sabatier.data import limits
from sabatier.data.archives import DAMAGE
from sabatier.errors import SabatierError

BLOCK_ATOMS = 20_000
PLAIN_COLUMNS = "species:S:1:pos:R:3"
_LONGEST_LINE = 2**24
_PAIR = r"""([\w.-]+)=(?:"([^"\\]*)"|([^\s"'\\{\[=]+))(?:\s+|$)"""
_PAIRS, _ONLY_PAIRS = re.compile(_PAIR), re.compile(f"(?:{_PAIR})*+")
_TYPES = {"R": "f8", "I": "i8", "L": "U6", "S": "U8"}
_TRUTH = {"T": True, "TRUE": True, "1": True, "F": False, "FALSE": False, "0": False}
_RESPELLED = {"lattice": "Lattice", "properties": "Properties", "pbc": "pbc"}


@dataclass(frozen=True)
class FrameText:
    place: str  # file and frame, for messages
    comment: str
    atoms: list[str]
    vectors: list[str]  # the VEC lines that some programs write in place of a Lattice


def text_blocks(stream: IO[str], name: str) -> Iterator[list[FrameText]]:
    """The frames of a file, unparsed, in blocks of about `BLOCK_ATOMS` atoms."""
    block: list[FrameText] = []
    index = size = 0
    try:
        while line := stream.readline(_LONGEST_LINE):
            if line.isspace():
                continue
            if block and line.lstrip().startswith("VEC"):
                block[-1].vectors.append(line)
                continue
            if size >= BLOCK_ATOMS:
                yield block
                block, size = [], 0
            place = f"{name}, frame {index}"
            count = _atom_count(line, place)
            comment, atoms = stream.readline(_LONGEST_LINE), list(islice(stream, count))
            if len(atoms) < count:
                raise SabatierError(f"{place} is cut short: it has {len(atoms)} of {count} atoms")
            block.append(FrameText(place, comment.strip(), atoms, []))
            index, size = index + 1, size + count + 1
    except (OSError, *DAMAGE) as error:  # bz2 has no error class of its own
        raise SabatierError(f"{name} is damaged or cut short at frame {index} ({error})") from None
    if block:
        yield block


def parse_block(block: list[FrameText]) -> list[Atoms]:
    headed = [(frame, _header(frame)) for frame in block]
    frames: list[Atoms] = []
    for columns, run in groupby(headed, lambda pair: pair[1].pop("Properties", PLAIN_COLUMNS)):
        pairs = list(run)
        try:
            frames += _parse_run(pairs, str(columns))
        except ValueError, KeyError:
            frames += [_parse_alone(text, info, str(columns)) for text, info in pairs]
    return frames


def _atom_count(line: str, place: str) -> int:
    text = line.strip().lstrip("\ufeff")  # files joined end to end each bring their mark
    if "\0" in text:
        raise SabatierError(f"{place} is not UTF-8 text; save the file as UTF-8")
    if not text.isdecimal() or len(text) > 18:
        raise SabatierError(
            f"{place} should start with its number of atoms, but starts with {text[:60]!r}"
        )
    if int(text) > limits.MAX_ATOMS:
        raise SabatierError(f"{place} has {int(text):,} atoms; the limit is {limits.MAX_ATOMS:,}")
    return int(text)


def _header(frame: FrameText) -> dict[str, Any]:
    if _ONLY_PAIRS.fullmatch(frame.comment):
        info = {key: _value(quoted or bare) for key, quoted, bare in _PAIRS.findall(frame.comment)}
    elif "=" not in frame.comment:
        info = {"comment": frame.comment}
    else:
        from ase.io.extxyz import key_val_str_to_dict

        try:
            info = key_val_str_to_dict(frame.comment)
        except (ValueError, IndexError) as error:
            raise SabatierError(f"{frame.place}: its second line is malformed ({error})") from None
    info = {_RESPELLED.get(key.lower(), key): value for key, value in info.items()}
    if "Lattice" in info and np.size(info["Lattice"]) != 9:
        raise SabatierError(f"{frame.place}: Lattice must be nine numbers within double quotes")
    return info


def _value(text: str) -> Any:
    words = text.split()
    if len(words) == 1 and words[0].lstrip("+-").isdecimal() and len(text) < 19:
        return int(text)
    try:
        values: list[Any] = [float(word) for word in words if "_" not in word]
    except ValueError:
        values = [_TRUTH[word] for word in text.upper().split() if word in _TRUTH]
    if text.startswith("_JSON ") or ("," in text and len(words) > 1):
        from ase.io.extxyz import key_val_str_to_dict

        return key_val_str_to_dict(f'value="{text}"')["value"]
    if not words or len(values) < len(words):
        return text
    return values[0] if len(values) == 1 else np.array(values)


@lru_cache(maxsize=64)
def _layout(columns: str) -> np.dtype:
    fields = columns.split(":")
    layout = []
    for name, kind, width in zip(fields[::3], fields[1::3], map(int, fields[2::3]), strict=True):
        if name in ("Z", "charge", "mass") or (kind == "S" and name != "species") or width > 999:
            raise ValueError(f"the column {name} needs ASE")
        layout.append((name, _TYPES[kind], (width,) if width > 1 else ()))
    return np.dtype(layout)


def _parse_run(run: list[tuple[FrameText, dict[str, Any]]], columns: str) -> list[Atoms]:
    """Frames that share their columns."""
    lines = list(chain.from_iterable(text.atoms for text, _ in run))
    if not lines or not lines[0].strip() or any(text.vectors for text, _ in run):
        raise ValueError("not plain extended XYZ")
    layout = _layout(columns)
    table = np.loadtxt(lines, layout, comments=None, ndmin=1)
    if len(table) < len(lines):
        raise ValueError("there is a blank line among the atoms")
    numbers = _translate(table["species"], _atomic_number)
    arrays = {
        name: _translate(table[name], lambda word: _TRUTH[word.upper()])
        if layout[name].base.kind == "U"
        else np.ascontiguousarray(table[name])
        for name in layout.names or ()
        if name != "species"
    }
    positions = arrays.pop("pos")
    frames, start = [], 0
    for text, header in run:
        atoms = slice(start, start := start + len(text.atoms))
        info = dict(header)
        # Column order suits both nine numbers and the transposed matrix of ASE's header parser.
        cell = np.ravel(info.pop("Lattice"), "F").reshape(3, 3) if "Lattice" in info else None
        pbc = info.pop("pbc", cell is not None)
        frame = Atoms(numbers=numbers[atoms], positions=positions[atoms], cell=cell, pbc=pbc)
        frame.info = info
        frame.arrays.update({name: array[atoms].copy() for name, array in arrays.items()})
        if "move_mask" in arrays:
            _constrain(frame)
        frames.append(frame)
    return frames


def _translate(words: np.ndarray, meaning: Any) -> np.ndarray:
    listed = words.ravel().tolist()
    known = {word: meaning(word) for word in set(listed)}
    return np.array(list(map(known.__getitem__, listed))).reshape(words.shape)


def _atomic_number(species: str) -> int:
    if species.isdecimal() and 0 < int(species) < len(atomic_numbers):
        return int(species)
    return atomic_numbers[species.capitalize()]


def _constrain(frame: Atoms) -> None:
    from ase.constraints import FixAtoms

    free = frame.arrays.pop("move_mask").reshape(len(frame), -1).any(axis=1)
    frame.set_constraint(FixAtoms(mask=~free))


def _parse_alone(text: FrameText, info: dict[str, Any], columns: str) -> Atoms:
    from ase.io import read

    try:
        return _parse_run([(text, info)], columns)[0]
    except ValueError, KeyError:
        lines = [str(len(text.atoms)), text.comment, *text.atoms, *text.vectors]
    try:
        source = io.StringIO("".join(line.rstrip("\n") + "\n" for line in lines))
        frame = read(source, format="extxyz", parallel=False)
    except KeyError as error:
        raise SabatierError(f"{text.place}: {error} is not an element") from None
    except Exception as error:
        raise SabatierError(f"{text.place}: {_line_fault(text, columns) or error}") from None
    assert isinstance(frame, Atoms)
    return frame


def _line_fault(text: FrameText, columns: str) -> str:
    width = sum(int(count) for count in columns.split(":")[2::3] if count.isdecimal())
    for index, line in enumerate(text.atoms):
        if len(line.split()) < width:
            return f"the line of atom {index} has {len(line.split())} of {width} values"
    return ""
