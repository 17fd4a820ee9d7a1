"""The cards of the public datasets, and what a source's name refers to."""

from pathlib import Path

from sabatier.data.cards import Card, read_card

FOLDER = Path(__file__).parent


def catalogue_names() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.yaml"))


def find_card(source: str) -> tuple[Card, Path] | None:
    """The card of a catalogue name or YAML file, with the folder that its paths start from."""
    path = Path(source).expanduser()
    if path.suffix.lower() in (".yaml", ".yml") and path.is_file():
        return read_card(path), path.parent
    if source not in catalogue_names():
        return None
    # A project versions its own copy of the starter set; the package's serves everywhere else.
    own = source == "starter" and Path("data/starter.xyz").is_file()
    return read_card(FOLDER / f"{source}.yaml"), Path("data") if own else FOLDER
