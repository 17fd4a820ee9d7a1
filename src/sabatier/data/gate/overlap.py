"""Comparing sources where they hold the same host, site and adsorbate: an equal graph."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from sabatier.data.gate.checks import ACROSS, WRONG_UNITS, Check, Name, scope_of
from sabatier.data.ingest.methods import UNSPECIFIED

# The least and the greatest RPBE minus PBE, in eV, over the 25 metals of the Computational
# Materials Repository's adsorption.db.
RPBE_OFFSET = {
    "H": (0.04, 0.17),
    "O": (0.15, 0.36),
    "N": (0.09, 0.33),
    "HO": (0.12, 0.34),
    "CH": (-0.08, 0.21),
    "CO": (0.21, 0.61),
    "NO": (0.09, 0.57),
    "N2": (0.13, 0.64),
}
SAME_FUNCTIONAL = 0.15  # eV between two codes or settings; less than a free-energy correction
ANY_FUNCTIONAL = 1.0
FEW_MATCHES = 3  # with fewer, one run's own settings weigh as much as the functional
MEND = "check both for their functional, gas reference and free-energy corrections"


def checks(table: pd.DataFrame, bad: pd.Series) -> Iterator[Check]:
    """One comparison for each pair of sources, and for sets of one source that overlap."""
    sound = table[~bad]
    keys = ["source", "set", "functional"]
    homes = sound.drop_duplicates([*keys, "graph_hash"])["graph_hash"]
    shared = sound[sound["graph_hash"].isin(homes[homes.duplicated()])]
    sets = {key: _medians(rows) for key, rows in shared.groupby(keys, sort=False)}
    compared = set()
    for (one, (own, own_totals)), (two, (other, other_totals)) in combinations(sets.items(), 2):
        names = scope_of(*one[:2]), scope_of(*two[:2])
        if len(pairs := pd.concat([own, other], axis=1, join="inner", keys=[0, 1])):
            compared.add(frozenset([one[0], two[0]]))
            yield from _adsorption(names, (one[2], two[2]), pairs)
        if len(totals := pd.concat([own_totals, other_totals], axis=1, join="inner", keys=[0, 1])):
            yield _total(names, totals)
    sources = table.loc[table["e_ads"].notna(), ["source", "functional"]].drop_duplicates("source")
    for (one, first), (two, second) in combinations(sources.to_numpy(), 2):
        if frozenset([one, two]) not in compared:
            evidence = (
                f"{one} ({first}) and {two} ({second}) share no host, site and adsorbate, "
                "so only their own unit and range checks apply"
            )
            yield Check(ACROSS, "overlap" if first == second else "functional_offset", evidence)


def _medians(rows: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    adsorbed, totals = rows[rows["e_ads"].notna()], rows[rows["e_total"].notna()]
    keys = ["adsorbate", "reference", "label_kind", "graph_hash"]
    return adsorbed.groupby(keys)["e_ads"].median(), totals.groupby("graph_hash")[
        "e_total"
    ].median()


def _adsorption(
    names: tuple[str, str], functionals: tuple[str, str], pairs: pd.DataFrame
) -> Iterator[Check]:
    if functionals == ("RPBE", "PBE"):
        names, functionals, pairs = (
            names[::-1],
            functionals[::-1],
            pairs[[1, 0]].set_axis([0, 1], axis=1),
        )
    about = f"{names[1]} ({functionals[1]}) against {names[0]} ({functionals[0]})"
    if len(pairs) >= FEW_MATCHES and pairs[0].std() + pairs[1].std() > 0.2:
        yield _slope(about, pairs)
    offset = pairs[1] - pairs[0]
    adsorbates = pairs.index.get_level_values("adsorbate").to_series(index=pairs.index)
    same = functionals[0] == functionals[1] != UNSPECIFIED
    tabulated = adsorbates.isin(list(RPBE_OFFSET)) & (functionals == ("PBE", "RPBE"))
    for adsorbate, offsets in offset.groupby(adsorbates.where(tabulated, "")):
        widest = SAME_FUNCTIONAL if same else ANY_FUNCTIONAL
        low, high = RPBE_OFFSET.get(str(adsorbate), (-widest, widest))
        slack = 0.1 * (len(offsets) < FEW_MATCHES)
        evidence = (
            f"{about}: the offset{f' of {adsorbate}' if adsorbate else ''} is "
            f"{offsets.median():+.3f} eV over {len(offsets):,} matched sites, "
            f"and {low:+.2f} to {high:+.2f} is expected"
        )
        name: Name = "overlap" if same else "functional_offset"
        yield Check(ACROSS, name, evidence, MEND, offsets, "median", low - slack, high + slack)


def _slope(about: str, pairs: pd.DataFrame) -> Check:
    """Where one source rises by 1 eV from site to site, so must the other."""
    first, second = (pairs[k] - pairs[k].mean() for k in (0, 1))
    slope = np.copysign((second.std() + 1e-9) / (first.std() + 1e-9), first @ second)
    evidence = f"{about}: the labels of {len(pairs):,} matched sites have a slope of {slope:.3g}"
    mend = "one of them has a flipped sign" if slope < 0 else "one of them is in another unit"
    if len(pairs) < 10 and abs(first.corr(second)) < 0.9:
        return Check(ACROSS, "overlap", f"{evidence}, but they are too few to tell")
    return Check(ACROSS, "overlap", evidence, mend, np.array([slope]), low=0.3, high=3)


def _total(names: tuple[str, str], pairs: pd.DataFrame) -> Check:
    """Codes differ in their zero, so only a factor that a unit or the sign explains is a fault."""
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = (pairs[1] / pairs[0]).to_numpy()
    evidence = (
        f"{names[1]} against {names[0]}: the total energies of {len(pairs):,} shared structures "
        f"have a ratio of {np.nanmedian(ratio):.4g}"
    )
    factors = {"nothing": 1.0, "its sign": -1.0} | {
        f"its unit ({u})": f for u, f in WRONG_UNITS.items()
    }
    for cause, factor in factors.items():
        fits = np.isclose(ratio, factor, rtol=0.03) | np.isclose(ratio, 1 / factor, rtol=0.03)
        if fits.mean() > 0.9 and (factor == 1 or len(pairs) >= FEW_MATCHES):
            mend = f"one of them must declare {cause}"
            return Check(ACROSS, "overlap", evidence, mend, ratio, "median", 0.9, 1.1)
    return Check(ACROSS, "overlap", f"{evidence}; their codes may differ in the zero of energy")
