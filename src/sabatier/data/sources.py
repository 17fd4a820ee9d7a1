"""Records from catalogue names, cards and plain files, or from a fetched folder."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sabatier.data.cards import Card
from sabatier.data.catalogue import catalogue_names, find_card
from sabatier.data.downloads import obtain
from sabatier.data.fetch import FORMAT_VERSION, MANIFEST, place_files
from sabatier.data.ingest.plain import read_plain
from sabatier.data.ingest.reading import read_source
from sabatier.data.records import Records
from sabatier.errors import SabatierError
from sabatier.files import check_format, read_json


def load_sources(
    sources: Sequence[str | Path],
    label: str | None = None,
    functional: str | None = None,
    adsorbate: str | None = None,
) -> Records:
    """Read catalogue names, cards, and structure files, folders or archives.

    The three options describe the plain files; a card speaks for itself. Faulty rows are kept, so
    pass the result through `run_gate` before training.
    """
    cards, paths = [], []
    for source in dict.fromkeys(map(str, sources)):
        path = Path(source).expanduser()
        if path.is_dir() and (path / "card.yaml").is_file():
            source = str(path / "card.yaml")
        # With --label, a folder that happens to bear a catalogue name is the user's own.
        if not (label and path.exists() and source in catalogue_names()) and (
            found := find_card(source)
        ):
            cards.append(found)
        elif path.exists():
            paths.append(path)
        else:
            raise SabatierError(
                f"{source} is not a file or folder, nor in the catalogue: "
                + ", ".join(catalogue_names())
            )
    if not paths and (label or functional or adsorbate):
        _refuse_contradiction([card for card, _ in cards], label, functional, adsorbate)
    parts = [_read_card(card, root) for card, root in cards]
    return _together(parts + ([read_plain(paths, label, functional, adsorbate)] if paths else []))


def ingest(folder: Path) -> Records:
    """Read what `fetch_dataset` gathered in `folder`."""
    manifest = read_json(folder / MANIFEST)
    check_format(manifest.get("format_version"), FORMAT_VERSION, folder / MANIFEST)
    parts = []
    for source in manifest["sources"]:
        card = Card.parse(source["card"], str(folder / MANIFEST))
        parts.append(read_source(card, Path(source.get("root", folder / card.name))))
    return _together(parts)


def _refuse_contradiction(
    cards: list[Card], label: str | None, functional: str | None, adsorbate: str | None
) -> None:
    readings = [reading for card in cards for reading in card.sets]
    for flag, given, stated in [
        ("--label", label, [reading.adsorption_energy for reading in readings]),
        ("--functional", functional, [reading.functional for reading in readings]),
        ("--adsorbate", adsorbate, [reading.adsorbate.formula for reading in readings]),
    ]:
        if given and given.lower() not in [str(value).lower() for value in stated]:
            raise SabatierError(f"{flag} {given} is for structure files; a card states its own")


def _read_card(card: Card, root: Path) -> Records:
    if card.download is None:
        return read_source(card, root)
    with tempfile.TemporaryDirectory(prefix="sabatier-") as folder:
        place_files(obtain(card.download), Path(folder))
        return read_source(card, Path(folder))


def _together(parts: list[Records]) -> Records:
    if not parts:
        raise SabatierError("name at least one source")
    names = [name for part in parts for name in part.table["source"].unique()]
    if len(set(names)) < len(names):
        raise SabatierError(f"two sources share a name ({', '.join(names)}); set `name` in a card")
    records = Records.concatenate(parts)
    table = records.table
    ids = table["id"]
    for prefix in ("set", "source"):
        within = ["id", "source"] if prefix == "set" else ["id"]
        ids = ids.mask(
            table.assign(id=ids).duplicated(within, keep=False), table[prefix] + "/" + ids
        )
    if ids.duplicated().any():
        first = table[ids.duplicated()].iloc[0]
        raise SabatierError(f"{first['source']}: several structures have the id {first['id']!r}")
    return replace(records, table=table.assign(id=ids))
