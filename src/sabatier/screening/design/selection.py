"""Choosing among ranked candidates: the Pareto front, and the next batch for DFT."""

import numpy as np

from sabatier.screening.design.model import DesignModel

POOL = 300
DRAWS = 1000
FURTHER_HIT = 0.7  # what a hit is worth, relative to the one before it in the same batch


def pareto_front(scores: np.ndarray) -> np.ndarray:
    """Which rows no other row beats, where higher is better in every column."""
    front = np.zeros(len(scores), dtype=bool)
    left = np.argsort(-scores.sum(axis=1))
    while len(left):
        rest, best = scores[left], scores[left[0]]
        front[left[(rest == best).all(axis=1)]] = True
        left = left[(rest > best).any(axis=1)]
    return front


def next_batch(model: DesignModel, ranked: np.ndarray, size: int, seed: int) -> list[int]:
    """Positions in `ranked` of likely hits that are not all the same bet."""
    pool = ranked[:POOL]
    if not len(pool):
        return []
    hits = model.sample_hits(pool, DRAWS, seed)
    worth, chosen = np.ones(DRAWS), list[int]()
    for _ in range(min(size, len(pool))):
        gains = worth @ hits
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        worth[hits[:, chosen[-1]]] *= FURTHER_HIT
    return sorted(chosen)
