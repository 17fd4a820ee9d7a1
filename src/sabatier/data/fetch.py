"""Choosing a dataset, and gathering its raw files in one folder."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sabatier.data.cards import Card
from sabatier.data.catalogue import FOLDER, catalogue_names, find_card
from sabatier.data.downloads import Unavailable, obtain
from sabatier.data.tree import Tree
from sabatier.errors import SabatierError
from sabatier.files import filling, sha256, write_json

FORMAT_VERSION = 1
MANIFEST = "dataset.json"

Dataset = str | Sequence[str | Sequence[str]]


@dataclass(frozen=True)
class Fetched:
    name: str  # the cards' names, joined by '-'
    note: str  # which dataset is used, and why


def fetch_dataset(dataset: Dataset, folder: Path) -> Fetched:
    """Gather the first of the listed datasets that can be had. A single name is strict.

    An entry is a catalogue name or a card; 'a+b', or a nested list, is several trained together.
    Downloads are copied into `folder`. A card's local files stay where they are, and the
    manifest holds their hash, so the folder changes exactly when the data does.
    """
    choices = [dataset] if isinstance(dataset, str) else list(dataset)
    if not choices:
        raise SabatierError("dataset: name at least one")
    passed_over = []
    for choice in choices:
        sources = _sources(choice)
        cards = [_card(source) for source in sources]
        try:
            files = [
                obtain(card.download, folder / card.name) if card.download else {}
                for card, _ in cards
            ]
        except Unavailable as reason:
            passed_over.append(f"{'+'.join(sources)} cannot be had: {reason}.")
            continue
        _gather(cards, files, folder)
        name = "-".join(card.name for card, _ in cards)
        about = " ".join(card.description.strip() for card, _ in cards)
        return Fetched(name, " ".join([*passed_over, f"Using the dataset {name}.", about]).strip())
    raise Unavailable(f"{' '.join(passed_over)} Set SABATIER_MIRROR to a folder with the files.")


def place_files(files: dict[str, Path], folder: Path) -> None:
    for name, path in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, folder / name)


def _sources(choice: str | Sequence[str]) -> list[str]:
    if not isinstance(choice, str):
        return list(choice)
    return [choice] if Path(choice).is_file() else [name.strip() for name in choice.split("+")]


def _card(source: str) -> tuple[Card, Path]:
    if found := find_card(source):
        return found
    raise SabatierError(
        f"the dataset {source!r} is neither a card (a .yaml file) nor in the catalogue: "
        + ", ".join(catalogue_names())
    )


def _gather(cards: list[tuple[Card, Path]], files: list[dict[str, Path]], folder: Path) -> None:
    entries = []
    with filling(folder) as scratch:
        for (card, root), obtained in zip(cards, files, strict=True):
            entry: dict[str, object] = {"card": card.model_dump(mode="json", exclude_defaults=True)}
            if root == FOLDER and not obtained:  # the package's own place differs between machines
                obtained = {name: root / name for reading in card.sets for name in reading.files}
            if obtained:
                place_files(obtained, scratch / card.name)
                entries.append(entry)
            else:
                entries.append(entry | {"root": root.as_posix(), "sha256": _local_hash(card, root)})
        name = "-".join(card.name for card, _ in cards)
        manifest = {"format_version": FORMAT_VERSION, "name": name, "sources": entries}
        write_json(scratch / MANIFEST, manifest)


def _local_hash(card: Card, root: Path) -> str:
    patterns = []
    for reading in card.sets:
        patterns += [*reading.files, *(table.file for table in reading.tables)]
        patterns += reading.hosts.files if reading.hosts else []
        patterns += reading.gases if isinstance(reading.gases, list) else []
    with Tree(root, open_archives=False) as tree:
        return sha256(*sorted({found.path for p in patterns for found in tree.find(p)}))
