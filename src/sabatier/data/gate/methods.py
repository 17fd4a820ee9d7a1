"""One source is one way of computing: one functional, cutoff, +U, kind of label and reference."""

import re
from collections import defaultdict
from collections.abc import Iterator

import pandas as pd

from sabatier.data.gate.checks import ACROSS, Check, Name, one_value
from sabatier.data.ingest.methods import UNSPECIFIED
from sabatier.data.ingest.references import UNSTATED

SEPARATE = "leave the odd runs out, or give each kind its own `source` among a card's `sets`"
OWN_PATH = "or name each functional's files or folder apart on the command line"
DECLARE = "where the files are only silent, say --functional"
ONE_REFERENCE = "convert the labels to one gas reference, and state it as `reference` in the card"
ONE_KIND = "remove the free-energy corrections, or train the two kinds apart"


def checks(table: pd.DataFrame) -> Iterator[Check]:
    for name, rows in table.groupby("source", sort=False):
        source = str(name)
        yield _functional(source, rows)
        cutoffs = rows["cutoff"].round().dropna().astype(int)
        yield one_value(source, "cutoff", cutoffs, "cutoff", SEPARATE)
        yield _hubbard_u(source, rows)
        if len(adsorbed := rows[rows["e_ads"].notna()]):
            yield one_value(source, "label_kind", adsorbed["label_kind"], "kind of label", ONE_KIND)
            yield _per_adsorbate(source, "gas_reference", adsorbed, "reference", ONE_REFERENCE)
    if table["source"].nunique() > 1:
        adsorbed = table[table["e_ads"].notna()]
        shared = adsorbed[adsorbed.groupby("adsorbate")["source"].transform("nunique") > 1]
        yield _per_adsorbate(ACROSS, "label_kind", shared, "label_kind", ONE_KIND)
        yield _per_adsorbate(ACROSS, "gas_reference", shared, "reference", ONE_REFERENCE)
        if (toy := table["functional"] == "EMT").any():
            kinds = toy.map({True: "EMT", False: "DFT"})
            yield one_value(ACROSS, "functional", kinds, "method", "never train EMT with DFT")


def _functional(source: str, rows: pd.DataFrame) -> Check:
    """What the runs record counts too, so a card cannot hide a mixture."""
    declared, recorded = rows["functional"].replace(UNSPECIFIED, ""), rows["run_functional"]
    if recorded[recorded != ""].nunique() > 1:
        return one_value(source, "functional", recorded, "functional", f"{SEPARATE}, {OWN_PATH}")
    # A file that says 'PBE' is often silent about the dispersion correction of 'PBE-D3'.
    base = declared.str.replace(r"-.*", "", regex=True)
    differs = (recorded != "") & (recorded != declared) & (recorded != base)
    if differs.any():
        row = rows[differs].iloc[0]
        evidence = (
            f"declared as {row['functional']}, but {row['id']} records {row['run_functional']}"
        )
        both = pd.Series([row["functional"], row["run_functional"]])
        mend = "correct the declared functional, or leave it to the files"
        return Check(source, "functional", evidence, mend, both, "distinct", high=1)
    mixed = rows["functional"] if declared.any() else declared
    return one_value(source, "functional", mixed, "functional", f"{SEPARATE}; {DECLARE}")


def _hubbard_u(source: str, rows: pd.DataFrame) -> Check:
    """Each element has one U. A run without that element says nothing about it."""
    seen: dict[str, set[str]] = defaultdict(set)
    recorded = rows.loc[rows["hubbard_u"] != "", ["host", "hubbard_u"]].drop_duplicates()
    for host, setting in recorded.itertuples(index=False):
        elements = re.findall(r"[A-Z][a-z]?", host)
        given = dict(re.findall(r"([A-Z][a-z]?):(\S+)", setting))
        values = sorted({f"{u:g}" for u in map(float, re.findall(r"\d+\.?\d*", setting)) if u})
        seen["-".join(elements)].add(" ".join(values) or "0")
        if given or not values:
            for element in elements:
                seen[element].add(given.get(element, "0"))
    if not seen:
        return Check(source, "hubbard_u", "no row records its +U")
    mixed = [f"{key} has U = {' and '.join(sorted(u))}" for key, u in seen.items() if len(u) > 1]
    evidence = "; ".join(mixed[:3]) or "each element has one U"
    counts = pd.Series([len(values) for values in seen.values()])
    return Check(source, "hubbard_u", evidence, SEPARATE, counts, high=1)


def _per_adsorbate(scope: str, name: Name, rows: pd.DataFrame, column: str, mend: str) -> Check:
    what = column.replace("_", " ")
    stated = rows.loc[~rows[column].isin(["", UNSTATED]), ["adsorbate", column, "source"]]
    stated = stated.drop_duplicates(["adsorbate", column])
    if stated.empty:
        return Check(scope, name, f"no adsorbate has a stated {what} to compare")
    counts = stated["adsorbate"].value_counts()
    worst = stated[stated["adsorbate"] == counts.index[0]]
    evidence = f"each adsorbate has one {what}"
    if len(worst) > 1:
        mixed = " and ".join(f"{value!r} in {source}" for _, value, source in worst.to_numpy())
        evidence = f"{counts.index[0]} has the {what} {mixed}"
    return Check(scope, name, evidence, mend, counts, high=1)
