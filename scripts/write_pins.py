"""Write constraints.txt: the installed version of all that pyproject.toml needs, and no more."""

import tomllib
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

HEADER = "# The versions that `make` installs, tested on Python 3.14. `make pins` writes this.\n"


def needed(lines: list[str], extra: str, seen: set[tuple[str, str]]) -> set[tuple[str, str]]:
    for requirement in map(Requirement, lines):
        name, marker = canonicalize_name(requirement.name), requirement.marker
        if name == "sabatier" or (marker and not marker.evaluate({"extra": extra})):
            continue
        for wanted in ["", *requirement.extras]:
            if (name, wanted) not in seen:
                seen.add((name, wanted))
                needed(metadata.requires(name) or [], wanted, seen)
    return seen


project = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["project"]
extras = project["optional-dependencies"]
names = {
    name for name, _ in needed(project["dependencies"] + extras["dev"] + extras["ray"], "", set())
}
# Without a local tag such as '+cpu', a pin admits any build of that version.
pins = [f"{name}=={metadata.version(name).partition('+')[0]}\n" for name in sorted(names)]
Path("constraints.txt").write_text(HEADER + "".join(pins), encoding="utf-8")
