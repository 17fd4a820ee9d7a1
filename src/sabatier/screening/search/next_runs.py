"""The few structures whose DFT energies would say most about the ranking."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd
from ase import Atoms

from sabatier.screening.search.judging import Judge, site_classes
from sabatier.screening.search.proposals import Recipe
from sabatier.screening.shortlist import for_dft

ALIKE_WITHIN = 0.3  # the distance in composition, whole and surface, at which alloys differ
REPEAT_DISCOUNT = 0.25  # for a kind and formula of site that is already on the list


class NextRuns(NamedTuple):
    table: pd.DataFrame
    hosts: dict[str, Atoms]
    placed: dict[str, Atoms]


def next_runs(judge: Judge, ranking: pd.DataFrame, count: int) -> NextRuns:
    """The leader, then candidates that could be as good and are unlike those before them.

    On each, the site is a typical one of the class on which its share rests most and of which the
    model is least sure.
    """
    rows, hosts, placed = [], {}, {}
    listed: Counter[tuple[str, str]] = Counter()
    for number, index in enumerate(_diverse(judge, ranking, count), 1):
        candidate = ranking.iloc[index]
        screening = judge.screen(Recipe(*candidate[list(Recipe._fields)]))
        energy, sigma, sites = screening.energy, screening.scores["sigma_eV"], screening.table
        repeats = np.array(
            [listed[pair] for pair in zip(sites["kind"], sites["elements"], strict=True)]
        )
        chance = judge.window.chance(energy, sigma)
        worth = np.nan_to_num((chance + 1e-9) * sigma) * REPEAT_DISCOUNT**repeats
        classes = site_classes(screening)
        members = np.flatnonzero((classes == np.bincount(classes, worth).argmax()) & (worth > 0))
        row = int(members[np.argsort(energy[members].round(5), kind="stable")[len(members) // 2]])
        site = sites.iloc[row]
        listed[site["kind"], site["elements"]] += 1
        stem = f"{number:0{len(str(count))}}-{candidate['formula']}"
        name = f"{stem}-{site['kind']}-{site['elements']}"
        hosts[f"{stem}-host"], (placed[name],) = for_dft(screening, [row])
        rows.append(
            {
                "name": name,
                **candidate[["rank", *Recipe._fields, "share", "share_low", "share_high"]],
                **site[["site", "energy_eV", "sigma_eV", "functional", "extrapolation"]],
            }
        )
    return NextRuns(pd.DataFrame(rows), hosts, placed)


def _diverse(judge: Judge, ranking: pd.DataFrame, count: int) -> list[int]:
    elements = list(judge.space.elements)
    points = ranking[elements + [f"surface_{symbol}" for symbol in elements]].to_numpy()
    hope = (ranking["share"] ** 3 * ranking["share_high"]).to_numpy() + 1e-12
    novelty, chosen = np.ones(len(ranking)), [0]
    while len(chosen) < min(count, len(ranking)):
        distance = np.linalg.norm(points - points[chosen[-1]], axis=1)
        novelty = np.minimum(novelty, 1 - np.exp(-((distance / ALIKE_WITHIN) ** 2)))
        novelty[chosen] = -1
        chosen.append(int((hope * novelty).argmax()))
    return chosen
