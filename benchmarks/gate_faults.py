"""Faults injected into real data, against what the gate makes of them; and its false alarms.

python -m benchmarks.gate_faults [DATASET...]
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd

from sabatier.data.cards import EV_PER_UNIT
from sabatier.data.gate import GateSettings, GateStop, run_gate
from sabatier.data.records import COLUMNS, Records
from sabatier.data.sources import load_sources
from sabatier.data.survey import surveyed

DATASETS = ["clusters", "hea_rpbe", "gaspy_h", "cmr_pbe", "gamenet", "gamenet_bm", "bang_pt"]
DATASETS += ["ruo2_doped", "oxide_n2o2", "starter"]
BAD_ROWS = 3


def changed(records, **columns):
    return replace(records, table=records.table.assign(**columns))


def adsorption(change):
    return lambda records: changed(records, e_ads=lambda table: change(table["e_ads"], table))


def total(change, **columns):
    def inject(records):
        if records.table["e_total"].notna().any():
            return changed(records, e_total=lambda t: change(t["e_total"], t), **columns)
        return None

    return inject


def hydrogen_atom(records):
    shift = 2.27 * (records.table["adsorbate"] == "H")
    return changed(records, e_ads=records.table["e_ads"] - shift) if shift.any() else None


def fermi_energy(records):
    known = np.isfinite(records.d_band).any()
    return replace(records, d_band=records.d_band + 5.0) if known else None


def mixed(column, usual, other):
    return lambda records: changed(
        records, **{column: np.where(np.arange(len(records)) % 3, usual, other)}
    )


def second_source(shift, functional):
    """The PBE labels again, as another source with the same hosts, sites and adsorbates."""

    def inject(records):
        if (records.table["functional"] != "PBE").any():
            return None
        copy = records.take(np.flatnonzero(records.table["adsorbate"] == "H"))
        columns = {"source": "copy", "functional": functional, "run_functional": "", "part": ""}
        copy = changed(copy, e_ads=copy.table["e_ads"] + shift, **columns)
        return Records.concatenate([records, copy])

    return inject


# For each fault of a whole source: how to inject it, and the checks that could see it.
SOURCE_FAULTS = {
    **{
        f"Adsorption energies in {unit}": (
            adsorption(lambda e, _, unit=unit: e / EV_PER_UNIT[unit]),
            ["energy_size"],
        )
        for unit in ("kJ/mol", "kcal/mol", "meV", "Ry", "Hartree")
    },
    "Flipped sign": (adsorption(lambda e, _: -e), ["sign"]),
    "H referenced to the atom": (hydrogen_atom, ["hydrogen_reference"]),
    **{
        f"Total energies in {unit}": (
            total(lambda e, _, unit=unit: e / EV_PER_UNIT[unit]),
            ["total_energy_scale"],
        )
        for unit in ("kJ/mol", "Ry")
    },
    "Total energy per cell, declared per atom": (
        total(lambda e, t: e * t["atoms"], total_energy_per="atom"),
        ["total_energy_scale"],
    ),
    "Total energy per atom, declared per cell": (
        total(lambda e, t: e / t["atoms"]),
        ["total_energy_scale"],
    ),
    "Adsorption energy as total energy": (
        total(lambda e, t: (t["e_ads"] / t["atoms"]).fillna(e)),
        ["total_energy_field"],
    ),
    "d-band centres 5 eV off the Fermi level": (fermi_energy, ["fermi_level"]),
    "PBE labels declared as RPBE": (second_source(0.0, "RPBE"), ["functional_offset"]),
    "RPBE free energies beside PBE energies": (second_source(0.37, "RPBE"), ["functional_offset"]),
    "Undeclared free energies beside energies": (second_source(0.24, "PBE"), ["overlap"]),
    "Declared free energies among energies": (mixed("label_kind", "energy", "free_energy"), []),
    "Mixed functionals": (mixed("run_functional", "PBE", "RPBE"), []),
    "Mixed cutoffs": (mixed("cutoff", 400.0, 520.0), []),
    "Mixed +U": (mixed("hubbard_u", "0", "3.5"), []),
}


def overlap(frame):
    host = np.flatnonzero(~frame.arrays["adsorbate"])
    frame.positions[host[0]] = frame.positions[host[1]] + 0.2


def desorb(frame):
    """Move the adsorbate to the middle of the vacuum."""
    mask = frame.arrays["adsorbate"]
    frame.center(vacuum=12, axis=2)
    frame.positions[mask, 2] += frame.positions[~mask, 2].max() + 7 - frame.positions[mask, 2].min()


def bury(frame):
    """Move a lone H into the roomiest hole near the middle of the host."""
    host = frame.positions[~frame.arrays["adsorbate"]]
    points = np.median(host, axis=0) + np.random.default_rng(0).uniform(-1.2, 1.2, (500, 3))
    room = np.linalg.norm(points[:, None] - host, axis=2).min(axis=1)
    frame.positions[frame.arrays["adsorbate"]] = points[room.argmax()]


def with_bad_rows(records, move=None, among=True, **columns):
    """`records` and a few faulty copies of its rows, whose ids start with 'bad'."""
    table = records.table
    single = table["e_ads"].notna() & ~table["graph_hash"].duplicated(keep=False) & among
    if single.sum() < BAD_ROWS:
        return None
    rows = np.flatnonzero(single)[:: max(single.sum() // BAD_ROWS, 1)][:BAD_ROWS]
    bad = records.take(rows)
    if move:
        frames = [records.structures.to_atoms(row) for row in rows]
        for frame in frames:
            move(frame)
        labels = bad.table[[*COLUMNS, "set"]]
        bad = surveyed(Records.create(labels, type(bad.structures).from_atoms(frames)))
    bad = changed(bad, id="bad " + bad.table["id"], **columns)
    return Records.concatenate([records, bad])


def leak(records):
    test = changed(records, part="test")
    return with_bad_rows(test, part="train")


# For each fault of a few rows: how to inject it, and the kind under which it must be quarantined.
ROW_FAULTS = {
    "Infinite label": (lambda r: with_bad_rows(r, e_ads=np.inf), "label"),
    "Outlier, 12 eV too high": (
        lambda r: with_bad_rows(r, e_ads=lambda t: t["e_ads"] + 12),
        "outlier",
    ),
    "Equal graph, label 0.7 eV off": (
        lambda r: with_bad_rows(
            r, e_ads=lambda t: t["e_ads"] - 0.7, geometry_hash=np.arange(BAD_ROWS)
        ),
        "conflict",
    ),
    "Overlapping atoms": (lambda r: with_bad_rows(r, overlap), "overlap"),
    "Desorbed adsorbate": (lambda r: with_bad_rows(r, desorb), "desorbed"),
    "Subsurface H": (
        lambda r: with_bad_rows(r, bury, r.table.eval("adsorbate == 'H' and atoms > 27")),
        "subsurface",
    ),
    "Test structure also in training": (leak, "leakage"),
}


def gate(records):
    try:
        return run_gate(records, GateSettings())
    except GateStop as stop:
        return stop.result


def source_outcome(records, fault):
    inject, checks = SOURCE_FAULTS[fault]
    if (faulty := inject(records)) is None:
        return None
    result = gate(faulty)
    if not result.passed:
        return "caught"
    statuses = result.findings.loc[result.findings["check"].isin(checks), "status"]
    return "not checked" if set(statuses) == {"not checked"} else "missed"


def row_outcome(records, fault):
    inject, kind = ROW_FAULTS[fault]
    if (faulty := inject(records)) is None:
        return None
    quarantine = gate(faulty).quarantine
    found = quarantine["id"].str.startswith("bad ") & (quarantine["kind"] == kind)
    return "caught" if found.sum() == BAD_ROWS else "missed"


def false_stops(records, count=12):
    """How many small parts of a clean set are stopped: random ones, and those of one metal pair."""
    rows, rng = np.flatnonzero(records.table["e_ads"].notna()), np.random.default_rng(0)
    elements = records.table["host"].str.replace(r"\d", "", regex=True).to_numpy()[rows]
    parts = [rng.permutation(rows)[:size] for size in (5, 10, 25) for _ in range(count // 3)]
    parts += [rows[elements == chosen] for chosen in rng.permutation(np.unique(elements))[:count]]
    return f"{sum(not gate(records.take(part)).passed for part in parts)} of {len(parts)}"


def main(names):
    outcomes = []
    print("| Dataset | Stopped | Rows | Quarantined | Parts stopped |\n|---|---|---|---|---|")
    for name in names:
        clean = gate(load_sources([name]))
        kinds = ", ".join(f"{n} {k}" for k, n in clean.quarantine["kind"].value_counts().items())
        stopped = "no" if clean.passed else "yes"
        cells = name, stopped, f"{clean.counts['read']:,}", kinds or "none"
        print(f"| {' | '.join(cells)} | {false_stops(clean.records)} |", flush=True)
        outcomes += [(f, name, source_outcome(clean.records, f)) for f in SOURCE_FAULTS]
        outcomes += [(f, name, row_outcome(clean.records, f)) for f in ROW_FAULTS]
    table = pd.DataFrame(outcomes, columns=["fault", "dataset", "outcome"]).dropna()
    print("\n| Injected fault | Caught | Reported as not checked | Missed |\n|---|---|---|---|")
    for fault in [*SOURCE_FAULTS, *ROW_FAULTS]:
        rows = table[table["fault"] == fault]
        unchecked, missed = (
            ", ".join(rows.loc[rows["outcome"] == outcome, "dataset"])
            for outcome in ("not checked", "missed")
        )
        caught = (rows["outcome"] == "caught").sum()
        print(f"| {fault} | {caught} of {len(rows)} | {unchecked} | {missed} |")
    print(f"\n{table['outcome'].value_counts().to_dict()}")


if __name__ == "__main__":
    main(sys.argv[1:] or DATASETS)
