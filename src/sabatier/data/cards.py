"""Source cards: short YAML files that say where a set of DFT data is and how to read it."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field

from sabatier.errors import SabatierError
from sabatier.files import check_format
from sabatier.options import Options, read_yaml

FORMAT_VERSION = 1

# From CODATA 2018; a test compares them with ASE's.
EV_PER_UNIT = {
    "eV": 1.0,
    "meV": 1e-3,
    "kJ/mol": 0.01036426966,
    "kcal/mol": 0.04336410424,
    "Ry": 13.605693123,
    "Hartree": 27.211386246,
}
_UNIT_SPELLINGS = {unit.lower(): unit for unit in EV_PER_UNIT} | {"ha": "Hartree", "rydberg": "Ry"}

# What `reader: oc20` stands for: the layout of OC20's per-adsorbate trajectory archives.
OC20 = {
    "functional": "RPBE",
    "frames": "last",
    "tables": {"file": "{folder}/../system.txt", "columns": ["system_id", "reference_energy"]},
    "adsorption_energy": "energy - reference_energy",
    "per": "total",
    "total_energy": "energy",
    "adsorbate": {"tag": 2},
    "reference": ["H2", "H2O", "CO", "N2"],
    "id": "{name}",
}
PRESETS: dict[str, dict[str, Any]] = {
    "oc20": OC20,
    "alexandria": {"total_energy": "energy", "id": "{mat_id}"},
}


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _unit(value: Any) -> Any:
    return _UNIT_SPELLINGS.get(str(value).replace(" ", "").lower(), value)


def _under(key: str) -> BeforeValidator:
    """Lets a group of keys be shortened to the value of its main one."""
    return BeforeValidator(lambda value: {key: value} if isinstance(value, str | list) else value)


Words = Annotated[list[str], BeforeValidator(_listed)]
AnyCase = BeforeValidator(_lower)


class CardPart(Options):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class Table(CardPart):
    """A table whose columns become keys of the structures that its rows name."""

    file: str
    match: str = "{name}"
    key: str | None = None  # the column to match; by default the one that matches best
    columns: list[str] | None = None  # names, for a table with no header
    sheet: str | None = None


class Hosts(CardPart):
    """The clean hosts, whose energies are subtracted."""

    files: Words = Field(default_factory=list)  # by default the set's own files
    match: Words = Field(default_factory=list)  # shared keys; by default formula, cell and atoms


class Adsorbate(CardPart):
    """How to find the adsorbate where no boolean column `adsorbate` marks it."""

    formula: str | None = None
    column: str | None = None  # a per-atom mask under another name
    tag: int | None = None
    atoms: Annotated[list[int], BeforeValidator(_listed)] = Field(
        default_factory=list
    )  # -1 is last
    elements: Words = Field(default_factory=list)  # every atom of these
    site: Annotated[
        list[int] | str, BeforeValidator(lambda v: [v] if isinstance(v, int) else v)
    ] = Field(default_factory=list)  # atoms of a clean host to place `formula` on, or their key


class Reading(CardPart):
    """How one set of files is read."""

    set: str = ""
    source: str = ""  # by default the card's name; a set under another functional needs its own
    files: Words = Field(min_length=1)
    reader: Annotated[Literal["ase", "vasp", "oc20", "alexandria"], AnyCase] = "ase"
    frames: Annotated[Literal["all", "last"], AnyCase] = "all"
    where: dict[str, Any] = Field(default_factory=dict)
    elements: Annotated[Literal["any", "transition_metals"], AnyCase] = "any"
    tables: Annotated[list[Annotated[Table, _under("file")]], BeforeValidator(_listed)] = Field(
        default_factory=list
    )
    hosts: Annotated[Hosts | None, _under("files")] = None
    gases: dict[str, float] | Words = Field(default_factory=list)
    adsorbate: Annotated[Adsorbate, _under("formula")] = Field(default_factory=Adsorbate)
    adsorption_energy: str | None = None
    per: Annotated[Literal["adsorbate", "total"] | None, AnyCase] = None
    total_energy: str | None = None
    total_energy_per: Annotated[Literal["cell", "atom"], AnyCase] = "cell"
    d_band: str | None = None
    units: Annotated[
        Literal["eV", "meV", "kJ/mol", "kcal/mol", "Ry", "Hartree"], BeforeValidator(_unit)
    ] = "eV"
    functional: str | None = None
    label_kind: Annotated[Literal["energy", "free_energy"] | None, AnyCase] = None
    reference: dict[str, Words] | Words = Field(default_factory=list)
    id: str | None = None
    group: str | None = None
    part: str | None = None
    keep: Words = Field(default_factory=list)


class Pin(CardPart):
    hash: str | None = Field(None, pattern=r"^((sha256|members):[0-9a-f]{64}|git:[0-9a-f]{40})$")
    url: str | None = None  # by default the download's `url`, then the file's path
    members: Words = Field(default_factory=list)  # repack only these from the archive at `url`


class Download(CardPart):
    url: str = ""
    mirror: str  # the folder of these files within a mirror
    files: dict[str, Annotated[Pin, _under("hash")]]


class Card(CardPart):
    format_version: int = FORMAT_VERSION
    name: str = Field(pattern=r"^[^/\\.][^/\\]*$")
    description: str = ""
    licence: str = ""
    citation: str = ""
    download: Download | None = None
    sets: list[Reading] = Field(min_length=1)


def read_card(path: Path) -> Card:
    """A card whose top-level reading keys are the defaults of each of its `sets`."""
    values = _plain_keys(read_yaml(path))
    check_format(values.get("format_version", FORMAT_VERSION), FORMAT_VERSION, path)
    if base := values.pop("extends", None):
        values = (
            _plain_keys(read_yaml(path.with_name(f"{Path(str(base)).stem}.yaml")))
            | {"name": None}
            | values
        )
    values = {key: value for key, value in values.items() if value is not None}
    shared = {key: values.pop(key) for key in list(values) if key not in Card.model_fields}
    sets = _listed(values.pop("sets", {}))
    if not all(isinstance(entry, dict) for entry in sets):
        raise SabatierError(f"{path}: each entry of 'sets' must hold 'key: value' lines")
    readings = [_reading(shared | _plain_keys(entry), path) for entry in sets]
    name = path.resolve().parent.name if path.stem.lower() == "card" else path.stem
    return Card.parse({"name": name, **values, "sets": readings}, str(path))


def _reading(values: dict[str, Any], path: Path) -> Reading:
    preset = PRESETS.get(str(values.get("reader")).strip().lower(), {})
    stated = {key: value for key, value in (preset | values).items() if value is not None}
    return Reading.parse(_spell_no(stated), str(path))


def _plain_keys(values: dict[Any, Any]) -> dict[str, Any]:
    spelt = {str(key).strip().lower().replace("-", "_"): value for key, value in values.items()}
    return {"licence" if k == "license" else k: v for k, v in spelt.items()}


def _spell_no(values: dict[str, Any]) -> dict[str, Any]:
    """YAML reads the formula NO as 'false'."""

    def spell(value: Any) -> Any:
        if isinstance(value, dict):
            return {spell(key): spell(item) for key, item in value.items()}
        if isinstance(value, list):
            return [spell(item) for item in value]
        return "NO" if value is False else value

    chemical = ("adsorbate", "gases", "reference", "set")
    return {key: spell(value) if key in chemical else value for key, value in values.items()}
