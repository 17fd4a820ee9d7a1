"""Opening compressed files and unpacking archives, within limits."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from sabatier.data import limits
from sabatier.errors import SabatierError

OPENERS: dict[str, Any] = {".gz": gzip.open, ".xz": lzma.open, ".bz2": bz2.open}
DAMAGE = (EOFError, gzip.BadGzipFile, lzma.LZMAError, zlib.error)
_ARCHIVE = re.compile(r"\.(zip|tgz|txz|tbz2|tar(\.(gz|xz|bz2|zst))?)$", re.IGNORECASE)


def is_archive(path: Path) -> bool:
    return bool(_ARCHIVE.search(path.name)) and path.is_file()


def plain_name(path: Path) -> str:
    """The file's name without the ending of its compression."""
    return path.stem if path.suffix.lower() in OPENERS else path.name


def open_text(path: Path) -> IO[str]:
    return io.TextIOWrapper(open_bytes(path), encoding="utf-8-sig", errors="replace")


def open_bytes(path: Path) -> IO[bytes]:
    return io.BufferedReader(_Bounded(path)) if path.suffix.lower() in OPENERS else path.open("rb")


class _Bounded(io.RawIOBase):
    """A compressed file, which states no size that could be checked beforehand."""

    def __init__(self, path: Path) -> None:
        self.name, self._limit = path, limits.unpacked_limit(path)
        self._stream = OPENERS[path.suffix.lower()](path)

    def readinto(self, buffer: Any) -> int:
        count = self._stream.readinto(buffer)
        _check_size(self.name, self._stream.tell(), self._limit)
        return count

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._stream.seek(offset, whence)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def close(self) -> None:
        self._stream.close()
        super().close()


@contextmanager
def unpacked(archive: Path) -> Iterator[Path]:
    """A scratch folder that holds the archive's files while the block runs."""
    with tempfile.TemporaryDirectory(prefix="sabatier-") as scratch:
        try:
            (_unzip if archive.suffix.lower() == ".zip" else _untar)(archive, Path(scratch))
        except tarfile.FilterError as error:
            raise SabatierError(f"{archive} is refused: {error}") from None
        except Exception as error:  # each decompressor has errors of its own
            if isinstance(error, SabatierError) or getattr(error, "errno", None):
                raise
            raise SabatierError(f"{archive} is damaged or cut short ({error})") from None
        yield Path(scratch)


def _unzip(archive: Path, folder: Path) -> None:
    with zipfile.ZipFile(archive) as packed:
        members = packed.infolist()
        size = sum(member.file_size for member in members)
        _check_size(archive, size, limits.unpacked_limit(archive), len(members))
        for member in members:
            _check_name(archive, member.filename)
        packed.extractall(folder)


def _untar(archive: Path, folder: Path) -> None:
    size, limit = 0, limits.unpacked_limit(archive)
    with tarfile.open(archive) as packed:
        for count, member in enumerate(packed, 1):
            size += member.size
            _check_size(archive, size, limit, count)
            _check_name(archive, member.name)
            packed.extract(member, folder, filter="data")
        # tarfile takes the end of the bytes for the end of the archive, which has a zero block.
        assert packed.fileobj is not None
        packed.fileobj.seek(packed.offset)
        if packed.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise EOFError("it has no end mark")


def _check_name(archive: Path, name: str) -> None:
    if ".." in name.split("/"):
        raise SabatierError(f"{archive} is refused: {name!r} lies outside the archive's folder")


def _check_size(archive: Path, size: int, limit: int, members: int = 1) -> None:
    if size > limit or members > limits.MAX_MEMBERS:
        raise SabatierError(
            f"{archive} unpacks to more than its limit of {limit / 2**30:.3g} GB "
            f"or {limits.MAX_MEMBERS:,} files; unpack it yourself"
        )
