"""The records that a study or a sweep works on."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from pydantic import Field

from sabatier.data.fetch import Dataset, fetch_dataset
from sabatier.data.gate import GateSettings, run_gate
from sabatier.data.records import Records
from sabatier.data.sources import ingest
from sabatier.errors import SabatierError
from sabatier.options import Options
from sabatier.progress import say


def load_dataset(dataset: Dataset, gate: GateSettings | None = None) -> Records:
    """The checked records of a name, a card, 'a+b', or the first of a list that can be had."""
    with tempfile.TemporaryDirectory() as scratch:
        say(fetch_dataset(dataset, Path(scratch)).note)
        checked = run_gate(ingest(Path(scratch)), gate or GateSettings.parse({}, "gate"), None)
    say(checked.summary())
    return checked.records


class Selection(Options):
    """The `data.*` keys of a study."""

    dataset: Dataset
    sets: list[str] | None = None  # with adsorption energies; by default all but test-only sets
    bulk: int = Field(0, ge=0)  # the most crystals to keep, those with d-band centres first

    def load(self, also: str | None = None) -> Records:
        """The chosen records, and those of the set `also`."""
        records = load_dataset(self.dataset)
        table = records.table
        adsorbed = table["e_ads"].notna().to_numpy()
        known = list(table.loc[adsorbed, "set"].unique())
        sets = self.sets or list(table.loc[adsorbed & (table["part"] != "test"), "set"].unique())
        sets = [*sets, also] if also else sets
        if unknown := [name for name in sets if name not in known]:
            raise SabatierError(f"the dataset has no set {unknown[0]!r}; it has {', '.join(known)}")

        crystals = np.random.default_rng(0).permutation(np.flatnonzero(~adsorbed))
        has_d_band = records.structures.count(np.isfinite(records.d_band)) > 0
        crystals = crystals[np.argsort(~has_d_band[crystals], kind="stable")][: self.bulk]
        chosen = np.flatnonzero(adsorbed & table["set"].isin(sets))
        return records.take(np.union1d(chosen, crystals))


def with_parts(records: Records, parts: np.ndarray | str) -> Records:
    """`records` with these parts fixed in place of the source's own; '' leaves a row free."""
    return replace(records, table=records.table.assign(part=parts))


def describe(records: Records) -> str:
    """What a report says of its data."""
    table = records.table
    adsorbed = table["e_ads"].notna()
    counts = table[adsorbed].groupby(["set", "functional"], sort=False).size()
    sets = ", ".join(f"{n:,} of {name} ({functional})" for (name, functional), n in counts.items())
    with_d_band = (records.structures.count(np.isfinite(records.d_band)) > 0).sum()
    bulk = f" {(~adsorbed).sum():,} crystals, {with_d_band:,} with d-band centres."
    return f"Adsorption energies: {sets}.{'' if adsorbed.all() else bulk}"
