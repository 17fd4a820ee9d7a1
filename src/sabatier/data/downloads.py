"""A card's pinned files: from the mirror, the cache or their public address, in that order."""

import hashlib
import os
import shutil
import tarfile
import tempfile
from fnmatch import fnmatch
from pathlib import Path
from urllib.parse import quote

from sabatier.data.archives import DAMAGE, unpacked
from sabatier.data.cards import Download, Pin
from sabatier.errors import SabatierError
from sabatier.files import replacing, sha256
from sabatier.progress import say

DEFAULT_MIRROR = Path("../shared/data")
TIMEOUT = (5, 60)  # seconds to connect, and between bytes


class Unavailable(SabatierError):
    """A dataset cannot be had on this machine now."""


def mirror_folder() -> Path:
    # A DVC experiment runs in a scratch copy of the project, and DVC_ROOT names the real one.
    project = Path(os.environ.get("DVC_ROOT", "."))
    return project / Path(os.environ.get("SABATIER_MIRROR") or DEFAULT_MIRROR).expanduser()


def obtain(download: Download, at_hand: Path | None = None) -> dict[str, Path]:
    """Where each file of `download` now is. Copies under `at_hand` are used if they are intact."""
    return {name: _obtain(download, name, pin, at_hand) for name, pin in download.files.items()}


def content_hash(path: Path, kind: str) -> str:
    if kind == "git":
        content = path.read_bytes()
        return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()
    if kind == "members":  # the same for any packing of the same files
        with tarfile.open(path) as archive:
            lines = [
                f"{hashlib.sha256(stream.read()).hexdigest()} {member.name}\n"
                for member in archive
                if member.isfile() and (stream := archive.extractfile(member))
            ]
        return hashlib.sha256("".join(sorted(lines)).encode()).hexdigest()
    return sha256(path)


def _intact(path: Path, pin: Pin) -> bool:
    if not path.is_file() or pin.hash is None:
        return path.is_file()
    kind, expected = pin.hash.split(":")
    try:
        return content_hash(path, kind) == expected
    except (tarfile.TarError, *DAMAGE):
        return False


def _obtain(download: Download, name: str, pin: Pin, at_hand: Path | None) -> Path:
    if Path(name).is_absolute() or ".." in Path(name).parts:
        raise SabatierError(f"the download {name!r} must lie within its own folder")
    mirrored = mirror_folder() / download.mirror / name
    if _intact(mirrored, pin):
        return mirrored
    url = pin.url or f"{download.url.rstrip('/')}/{quote(name)}"
    cached = _cache_folder() / hashlib.sha256(f"{url} {name}".encode()).hexdigest()[:16]
    cached /= Path(name).name
    for copy in [cached] if at_hand is None or pin.hash is None else [at_hand / name, cached]:
        if _intact(copy, pin):
            return copy
    damaged = mirrored.exists()
    fault = f"{mirrored} does not match its pinned hash" if damaged else f"{mirrored} is not there"
    if os.environ.get("SABATIER_OFFLINE", "").lower() not in ("", "0", "false", "no"):
        fault += ", and SABATIER_OFFLINE forbids downloads"
    elif failure := _download(url, cached, pin):
        fault += f", and {url} could not be downloaded ({failure})"
    else:
        return cached
    # Damage must not pass for absence, or a pipeline would quietly move on to another dataset.
    raise (SabatierError if damaged else Unavailable)(fault)


def _cache_folder() -> Path:
    import platformdirs

    return Path(os.environ.get("SABATIER_CACHE") or platformdirs.user_cache_dir("sabatier"))


def _download(url: str, target: Path, pin: Pin) -> str:
    """Why the download failed, or '' if it did not."""
    import pooch
    import requests

    say(f"Downloading {url}")
    with tempfile.TemporaryDirectory(prefix="sabatier-") as folder:
        received = Path(folder, "download")
        try:
            pooch.HTTPDownloader(timeout=TIMEOUT)(url, received, None)
        except requests.RequestException as error:
            answer = error.response
            return type(error).__name__ if answer is None else f"HTTP {answer.status_code}"
        with replacing(target) as scratch:
            if pin.members:
                _repack(received, scratch, pin.members)
            else:
                shutil.move(received, scratch)
            if not _intact(scratch, pin):
                raise SabatierError(f"{url} does not match its pinned hash, so it was discarded")
    return ""


def _repack(snapshot: Path, target: Path, patterns: list[str]) -> None:
    """Pack the wanted files of a repository's snapshot, without its top folder."""
    with unpacked(snapshot) as folder, tarfile.open(target, "w:xz") as archive:
        for file in sorted(folder.glob("*/**/*")):
            name = "/".join(file.relative_to(folder).parts[1:])
            if file.is_file() and any(fnmatch(name, pattern) for pattern in patterns):
                archive.add(file, name)
