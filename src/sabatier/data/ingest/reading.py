"""One card's files, as labelled records. A faulty row is kept, with its `problem`, for the gate."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from sabatier.chemistry.adsorbates import infer_adsorbates
from sabatier.chemistry.elements import has_open_d_band
from sabatier.data.cards import EV_PER_UNIT, Card, Reading
from sabatier.data.ingest import joining
from sabatier.data.ingest.keys import as_text, column, fill, join_table, selected
from sabatier.data.ingest.labels import adsorption_labels, note_problems
from sabatier.data.ingest.loading import Loaded, load_files
from sabatier.data.ingest.methods import UNSPECIFIED, functional_in, functional_name
from sabatier.data.ingest.placing import place_on_sites
from sabatier.data.records import PARTS, Records
from sabatier.data.splits import PART_SPELLINGS
from sabatier.data.survey import survey
from sabatier.data.tree import Tree
from sabatier.errors import SabatierError

FREE_ENERGY_KEY = re.compile(
    r"(d|Δ|[dD]elta_?)?G(?![a-z])|(d|delta_?)g(?![a-z])|Gads|(?i:gibbs|free_energy)"
)


def read_source(card: Card, root: Path) -> Records:
    """Every set of the card, with paths taken from `root`."""
    with Tree(root) as tree:
        try:
            sets = [label_set(load_set(reading, tree), reading, tree) for reading in card.sets]
        except SabatierError as fault:
            raise SabatierError(f"{card.name}: {fault}") from None
    records = Records.concatenate(sets)
    table, source = records.table, card.name
    if len({reading.functional for reading in card.sets if not reading.source}) > 1:
        source = card.name + "-" + table["functional"]
    table = table.assign(source=table["source"].mask(table["source"] == "", source))
    return replace(
        records, table=table.assign(set=table["set"].mask(table["set"] == "", table["source"]))
    )


def load_set(reading: Reading, tree: Tree) -> Loaded:
    loaded = _load(reading.files, reading, tree)
    if reading.where:
        loaded = loaded.where(selected(reading.where, loaded.values))
        if not len(loaded.structures):
            raise SabatierError(f"no structure meets the card's `where`: {reading.where}")
    return loaded


def label_set(loaded: Loaded, reading: Reading, tree: Tree) -> Records:
    if reading.adsorbate.site:
        loaded = place_on_sites(loaded, reading.adsorbate)
    gases = None
    if reading.hosts:
        loaded, gases = _with_references(loaded, reading, tree)
    values = loaded.values
    labelled = bool(reading.adsorption_energy or reading.hosts)
    unmarked = ~values["_marked"].to_numpy(bool) & labelled
    structures, unclear = infer_adsorbates(loaded.structures, unmarked, reading.adsorbate.formula)

    table = survey(structures)
    table = pd.concat([_identity(values, reading), table, _method(values, reading)], axis=1)
    scale = EV_PER_UNIT[reading.units]
    table["e_total"], table["total_energy_per"] = np.nan, reading.total_energy_per
    if reading.total_energy or reading.hosts:
        with np.errstate(divide="ignore", invalid="ignore"):  # an empty frame is refused below
            table["e_total"] = joining.total_energies(loaded, reading) * scale / structures.sizes
    table["e_ads"], table["reference"] = np.nan, ""
    if labelled:
        adsorption_labels(table, values, unclear, reading, joining.gas_table(gases, reading))
    _share_functional(table)
    if reading.d_band and np.isnan(loaded.d_band).all():
        raise SabatierError(f"no structure has the per-atom column {reading.d_band!r}")
    _note_other_problems(table, values, structures.count(np.isfinite(loaded.d_band)) > 0)
    outside = structures.count(~structures.adsorbate & ~has_open_d_band(structures.numbers)) > 0
    table["filtered"] = outside & (reading.elements == "transition_metals")
    for key in reading.keep:
        table[key if key not in table else f"own_{key}"] = column(values, key)
    return Records.create(table, structures, loaded.d_band * (scale if reading.d_band else 1))


def _load(patterns: list[str], reading: Reading, tree: Tree) -> Loaded:
    loaded = load_files(patterns, reading, tree)
    for table in reading.tables:
        loaded = replace(loaded, values=join_table(loaded.values, table, tree))
    return loaded


def _with_references(loaded: Loaded, reading: Reading, tree: Tree) -> tuple[Loaded, Loaded]:
    """The structures paired with their hosts, and the gases. Either may lie among the others."""
    assert reading.hosts is not None
    gaseous = joining.is_gas(loaded.structures)
    gases, loaded = loaded.where(gaseous), loaded.where(~gaseous)
    if not len(loaded.structures):
        raise SabatierError("the files hold only gas molecules")
    if reading.gases and isinstance(reading.gases, list):
        gases = _load(reading.gases, reading, tree)
    hosts = _load(reading.hosts.files, reading, tree) if reading.hosts.files else loaded
    return joining.join_hosts(loaded, hosts, reading), gases


def _identity(values: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    origin = values["file"].where(
        ~values["file"].duplicated(keep=False), values["file"] + ":" + values["frame"].astype(str)
    )
    table = pd.DataFrame(
        {"id": origin, "origin": origin, "source": reading.source, "set": reading.set}
    )
    if "_host" in values:
        table["group"] = values["_host"].fillna(values["file"] + ":" + values["frame"].astype(str))
    for name in ("id", "group", "part"):
        if template := getattr(reading, name):
            table[name] = fill(template, values)
    if "part" in table:
        table["part"] = table["part"].str.lower().replace(PART_SPELLINGS)
        if unknown := set(table["part"]) - {"", *PARTS}:
            raise SabatierError(f"part must be train, valid or test, not {min(unknown)!r}")
    return table


def _method(values: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    """The functional as declared and as recorded by each run; the gate compares the two."""
    stated = values.reindex(columns=["_functional", "_cutoff", "_hubbard_u", "label_kind"])
    recorded = as_text(stated["_functional"])
    declared = reading.functional and functional_name(reading.functional)
    key = reading.adsorption_energy or ""
    if named := functional_in(key):  # a label computed afterwards, on another functional's run
        recorded[:] = named
    usual = "free_energy" if FREE_ENERGY_KEY.match(key) else "energy"
    kind = as_text(stated["label_kind"]).str.lower().str.replace(" ", "_").replace("", usual)
    return pd.DataFrame(
        {
            "functional": declared or recorded.replace("", UNSPECIFIED),
            "run_functional": recorded,
            "cutoff": pd.to_numeric(stated["_cutoff"], errors="coerce").astype(float),
            "hubbard_u": as_text(stated["_hubbard_u"]),
            "label_kind": reading.label_kind or kind,
        }
    )


def _share_functional(table: pd.DataFrame) -> None:
    """A clean host that records no functional has that of the structures built on it."""
    known = table.loc[table["functional"] != UNSPECIFIED, "functional"].unique()
    if len(known) == 1:
        table.loc[table["copies"] == 0, "functional"] = known[0]


def _note_other_problems(table: pd.DataFrame, values: pd.DataFrame, has_d_band: np.ndarray) -> None:
    if "_converged" in values:
        failed = as_text(values["_converged"]).str.lower().isin(["false", "f", "no", "0"])
        note_problems(table, failed.to_numpy(), "unconverged", "the run did not converge")
    unlabelled = table["e_ads"].isna() & table["e_total"].isna() & ~has_d_band
    note_problems(table, unlabelled.to_numpy(), "label", "it has no label")
