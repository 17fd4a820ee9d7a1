import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path
from typing import Annotated

import typer

from sabatier.errors import SabatierError

app = typer.Typer(add_completion=False)

PACKAGE = Path(__file__).parents[1]
TEMPLATES = PACKAGE / "project"  # links to the repository's own dvc.yaml and params.yaml
CARD = "data/card.yaml"
VERSION_FILE = "outputs/version.txt"
VERSION_STAGE = f"""stages:
  version:
    desc: Rerun everything once Sabatier is upgraded.
    cmd: mkdir -p outputs && sabatier --version > {VERSION_FILE}
    always_changed: true
    outs:
      - {VERSION_FILE}

"""
FIXED = {
    ".dvc/config": "[core]\n    analytics = false\n    check_update = false\n",
    "data.dvc": "outs:\n- path: data\n  hash: md5\n  cache: false\n",
}
IGNORED = {
    ".gitignore": "outputs/\n.partial-*\nmlflow.db*\n/mlruns/\n",
    ".dvcignore": ".partial-*\n.DS_Store\n",
    ".dvc/.gitignore": "/config.local\n/tmp\n/cache\n",
}


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The project's folder.")],
    source: Annotated[
        Path | None,
        typer.Argument(
            help="A structure file, folder or archive with labels, to copy to DIR/data."
        ),
    ] = None,
    label: Annotated[
        str | None, typer.Option(metavar="KEY", help="SOURCE's adsorption-energy key.")
    ] = None,
    functional: Annotated[str | None, typer.Option(help="The functional of its labels.")] = None,
    adsorbate: Annotated[
        str | None,
        typer.Option(metavar="FORMULA", help="The adsorbate, where SOURCE does not mark it."),
    ] = None,
) -> None:
    """Write a DVC project in which `dvc repro` trains on SOURCE, or else on the public data."""
    from sabatier.files import replacing
    from sabatier.progress import say

    files = FIXED | {
        "dvc.yaml": installed_pipeline((TEMPLATES / "pipeline.yaml").read_text(encoding="utf-8")),
        "params.yaml": (TEMPLATES / "params.yaml").read_text(encoding="utf-8"),
    }
    if source is not None:
        if not source.exists():
            raise SabatierError(f"{source} does not exist")
        if not functional:
            raise SabatierError("say what SOURCE holds, as in --label e_ads --functional PBE")
        source = source.absolute() if source.is_file() else source.resolve()
        files[CARD] = _card_text(source, label, functional, adsorbate)
        files["params.yaml"] = re.sub(r"(?m)^dataset:.*", f"dataset: {CARD}", files["params.yaml"])
    elif label or functional or adsorbate:
        raise SabatierError("--label, --functional and --adsorbate describe a SOURCE; name one")
    else:
        source = PACKAGE / "data/catalogue/starter.xyz"

    copy = folder / "data" / source.name
    in_place = copy.exists() and copy.samefile(source)
    taken = [path for path in (*(folder / name for name in files), copy) if path.exists()]
    if taken[: len(taken) - in_place]:
        raise SabatierError(f"{taken[0]} exists already, so nothing was written")
    if folder.resolve().is_relative_to(source):
        raise SabatierError(f"{source} cannot be copied into itself; put DIR beside it")

    folder.mkdir(parents=True, exist_ok=True)
    if subprocess.run(["git", "rev-parse"], cwd=folder, capture_output=True).returncode:
        subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)
    if not in_place:
        with replacing(copy) as scratch:
            (shutil.copytree if source.is_dir() else shutil.copyfile)(source, scratch)
    for name, lines in IGNORED.items():
        old = (folder / name).read_text(encoding="utf-8") if (folder / name).exists() else ""
        files[name] = f"{old}\n{lines}" if old else lines
    for name, text in files.items():
        with replacing(folder / name) as scratch:
            scratch.write_text(text, encoding="utf-8")
    say(f"Wrote a project. Run it with:\n  cd {shlex.quote(str(folder))} && dvc repro")
    if CARD not in files:
        say(f"For your own data, describe it in {CARD} and name that as `dataset` in params.yaml.")


def installed_pipeline(definition: str) -> str:
    """The repository's dvc.yaml for a project with no src/: the version stands for the code."""
    definition = re.sub(r"(?m)(?:^( +)- src/.*\n)+", rf"\1- {VERSION_FILE}\n", definition)
    return definition.replace("scripts/sabatier", "sabatier").replace("stages:\n", VERSION_STAGE, 1)


def _card_text(source: Path, label: str | None, functional: str, adsorbate: str | None) -> str:
    from sabatier.data.ingest.plain import card_keys

    name = re.sub(r"[^\w-]+", "-", source.name.lstrip(".").partition(".")[0]) or "own"
    keys = {"name": name, **card_keys(source, label), "functional": functional, "units": "eV"}
    keys |= {"adsorbate": adsorbate} if adsorbate else {}
    return "".join(f"{key}: {json.dumps(v, ensure_ascii=False)}\n" for key, v in keys.items())
