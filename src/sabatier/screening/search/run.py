"""The rounds of a search."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd
from ase import Atoms

from sabatier.errors import SabatierError
from sabatier.models.bundle import Bundle
from sabatier.parallel import Workers
from sabatier.progress import say, track
from sabatier.screening.screen import screen
from sabatier.screening.search.journal import Journal
from sabatier.screening.search.judging import Judge
from sabatier.screening.search.proposals import Recipe, Space
from sabatier.screening.window import Window

ROUNDS = (0.35, 0.5, 0.65, 0.8, 0.9, 1.0)  # the share of the candidates tried by the end of each
ATOMS_PER_TASK = 1600
FEW_ATOMS = 60_000  # fewer are done before workers would have started
TRIES = 5  # for each new candidate, before the space counts as used up


def make_judge(
    bundle: Bundle | None,
    space: Space,
    adsorbate: str | Atoms = "H",
    window: Window | None = None,
    functional: str | None = None,
) -> Judge:
    """Screens one alloy of all the elements first, so that a hopeless search stops at once."""
    trial = screen(bundle, space.build(space.even()), adsorbate, functional=functional)
    if not np.isfinite(trial.energy).any():
        raise SabatierError(trial.scores["problem"][0])
    if not (window := window or trial.near_optimal):
        raise SabatierError(
            f"give the energies wanted for {trial.molecule.name} as --window=LOW,HIGH. An even mix "
            f"of these elements spans {np.nanmin(trial.energy):.2f} to "
            f"{np.nanmax(trial.energy):.2f} eV"
        )
    return Judge(trial.bundle, space, adsorbate, window, functional)


def run_search(
    judge: Judge,
    candidates: int = 500,
    folder: Path | None = None,
    workers: int | None = None,
    address: str | None = None,
) -> pd.DataFrame:
    """The candidates, best first. What a search has judged in `folder` is not judged again."""
    journal = Journal(folder / f"progress-{judge.fingerprint()}.log" if folder else None)
    if journal:
        say(f"Resuming with {len(journal):,} candidates already scored.")
    space, generator = judge.space, np.random.default_rng(judge.space.seed)
    if workers is None and not address:
        workers = 1 if (candidates - len(journal)) * len(space.lattice) < FEW_ATOMS else None
    pool = Workers(workers, address, judge)
    step = max(1, ATOMS_PER_TASK // len(space.lattice))
    ranked: list[Recipe] = []
    for number, done in enumerate(ROUNDS, 1):
        wanted = int(np.ceil(done * candidates)) - len(ranked)
        drawn = (space.near(ranked, generator) for _ in range(TRIES * wanted))
        opening = space.landmarks(generator) if number == 1 else ()
        recipes = list(islice(_unseen(chain(opening, drawn), ranked), wanted))
        missing = [recipe for recipe in recipes if recipe not in journal]
        tasks = [missing[start : start + step] for start in range(0, len(missing), step)]
        results = pool.map(Judge.verdicts, tasks, ordered=False)
        for verdicts in track(results, f"Round {number} of {len(ROUNDS)}", len(tasks)):
            journal.add(verdicts)
        ranked = sorted(ranked + recipes, key=lambda one: _merit(judge.window, journal[one]))
    table = pd.DataFrame([journal[recipe] for recipe in ranked])
    table.insert(0, "rank", np.arange(1, len(table) + 1))
    return table


def _merit(window: Window, verdict: dict[str, float]) -> tuple[float, float]:
    """Where no site comes near the window, the nearer mean energy leads the way."""
    return -verdict["share"], abs(verdict["mean_energy_eV"] - window.middle)


def _unseen(recipes: Iterable[Recipe], known: list[Recipe]) -> Iterator[Recipe]:
    seen = set(known)
    for recipe in recipes:
        if recipe not in seen:
            seen.add(recipe)
            yield recipe
