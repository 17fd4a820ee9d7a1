"""Each verdict goes to disk as it comes, so that an interrupted search resumes."""

import json
import zlib
from pathlib import Path

from sabatier.screening.search.judging import Verdict
from sabatier.screening.search.proposals import Recipe


class Journal(dict[Recipe, Verdict]):
    """One line for each verdict, after its checksum. A torn or damaged line is judged again."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        for line in path.read_bytes().splitlines() if path and path.exists() else []:
            checksum, _, text = line.partition(b" ")
            if checksum == _checksum(text):
                self._keep(json.loads(text))

    def add(self, verdicts: list[Verdict]) -> None:
        for verdict in verdicts:
            self._keep(verdict)
        if self.path:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            texts = [json.dumps(verdict).encode() for verdict in verdicts]
            with self.path.open("ab") as stream:
                stream.write(b"".join(b"\n%s %s" % (_checksum(text), text) for text in texts))

    def _keep(self, verdict: Verdict) -> None:
        self[Recipe(*(verdict[name] for name in Recipe._fields))] = verdict


def _checksum(text: bytes) -> bytes:
    return b"%08x" % zlib.crc32(text)
