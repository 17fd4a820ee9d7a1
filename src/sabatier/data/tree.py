"""Finding the files that a card's patterns name. An archive is entered like a folder."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from sabatier.data.archives import is_archive, unpacked
from sabatier.data.frames import is_hidden, natural_order, structure_files

RESULTS_FIRST = ("vasprun.xml", "outcar", "contcar", "poscar")
PLACEHOLDER = re.compile(r"\{([^{}]+)\}")


@dataclass(frozen=True)
class Found:
    path: Path  # on disk, perhaps in a scratch folder
    name: str  # as the user knows it
    keys: dict[str, str]  # what the pattern's {placeholders} matched


class Tree(ExitStack):
    """The files under `root`. Archives stay unpacked until the `with` block ends."""

    def __init__(self, root: Path, open_archives: bool = True) -> None:
        super().__init__()
        self.root = root
        self._open_archives = open_archives
        self._unpacked: dict[Path, Path] = {}

    def find(self, pattern: str) -> list[Found]:
        """Files matching `*`, `**` and `{key}`. A folder or archive stands for its structures."""
        found = []
        for match in self._matches(pattern):
            folder = self._enter(match.path)
            if not folder.is_dir():
                found.append(match)
                continue
            for file in structure_files(folder, RESULTS_FIRST):
                name = posixpath.join(match.name, file.relative_to(folder).as_posix())
                found.append(Found(file, name, match.keys))
        return sorted(found, key=lambda match: natural_order(match.name))

    def _matches(self, pattern: str) -> Iterator[Found]:
        parts = Path(posixpath.normpath(pattern.replace("\\", "/"))).expanduser().parts
        return self._walk(Found(self.root, "", {}), parts)

    def _walk(self, at: Found, parts: tuple[str, ...]) -> Iterator[Found]:
        if not parts or (is_archive(at.path) and not self._open_archives):
            yield at
            return
        folder, (part, *rest) = self._enter(at.path), parts
        if not folder.is_dir():
            return

        def child(name: str, keys: dict[str, str]) -> Found:
            return Found(folder / name, posixpath.join(at.name, name), at.keys | keys)

        if (folder / part).exists():
            yield from self._walk(child(part, {}), tuple(rest))
            return
        names = [entry.name for entry in folder.iterdir() if not is_hidden(entry.name)]
        if part == "**":
            yield from self._walk(at, tuple(rest))
            for name in names if rest else []:
                if (folder / name).is_dir() and not (folder / name).is_symlink():
                    yield from self._walk(child(name, {}), parts)
            return
        expression, keys = _expression(part), PLACEHOLDER.findall(part)
        for name in names:
            if match := expression.fullmatch(name):
                fields = dict(zip(keys, match.groups(), strict=True))
                yield from self._walk(child(name, fields), tuple(rest))

    def _enter(self, path: Path) -> Path:
        if not (self._open_archives and is_archive(path)):
            return path
        if path not in self._unpacked:
            self._unpacked[path] = self.enter_context(unpacked(path))
        return self._unpacked[path]


def _expression(part: str) -> re.Pattern[str]:
    literals = [re.escape(text) for text in PLACEHOLDER.split(part)[::2]]
    return re.compile("(.+?)".join(literals).replace(r"\*", ".*"), re.IGNORECASE)
