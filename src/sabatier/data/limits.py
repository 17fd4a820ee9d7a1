"""The largest inputs that are read. Each is far above real use."""

from pathlib import Path

MAX_ATOMS = 200_000  # in one structure
MAX_UNPACKED_BYTES = 64 * 2**30  # of one archive or compressed file
MAX_EXPANSION = 300  # times the packed size; structure files reach about 10
ANY_EXPANSION_UP_TO = 2**30  # bytes
MAX_MEMBERS = 2_000_000  # files in one archive
MAX_TEXT_LENGTH = 64 * 2**20  # characters of structure text in one request


class Refused(ValueError):
    """A structure that is well formed but not taken. The reader adds its file and frame."""


def check_atoms(count: int) -> None:
    if count > MAX_ATOMS:
        raise Refused(f"it has {count:,} atoms; the limit is {MAX_ATOMS:,}")


def unpacked_limit(packed: Path) -> int:
    return min(MAX_UNPACKED_BYTES, max(ANY_EXPANSION_UP_TO, MAX_EXPANSION * packed.stat().st_size))
