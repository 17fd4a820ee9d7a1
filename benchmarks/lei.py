"""The LEI descriptor against the same three shells found through pymatgen's VoronoiNN."""

from collections import Counter

import numpy as np
from ase import Atoms
from pymatgen.analysis.local_env import VoronoiNN
from pymatgen.io.ase import AseAtomsAdaptor

from benchmarks.training import seconds
from sabatier.chemistry.elements import ELEMENTS
from sabatier.chemistry.structures import Structures
from sabatier.data.sources import load_sources
from sabatier.graphs.lei_descriptor import LEI_DESCRIPTOR, ROWS_OF_SHELL
from sabatier.graphs.lei_shells import ShellRule
from sabatier.graphs.rule import build_graphs
from sabatier.models.lei_features import lei_table

STRUCTURES = 8
MEAN_ENERGY = np.zeros((ELEMENTS, len(ROWS_OF_SHELL), ELEMENTS))
RULE = ShellRule()


def our_tables(frames: list[Atoms]) -> np.ndarray:
    return lei_table(build_graphs(Structures.from_atoms(frames), LEI_DESCRIPTOR, RULE), MEAN_ENERGY)


def pymatgen_shells(atoms: Atoms, cutoff: float) -> list[Counter]:
    """Only the tessellations, one for each distinct atom, and with no mirror: the least work."""
    structure, marked = AseAtomsAdaptor.get_structure(atoms), atoms.arrays["adsorbate"]
    front, done, shells = set(np.flatnonzero(marked).tolist()), set(), []
    for share in (RULE.first_share, RULE.outer_share, RULE.outer_share):
        finder = VoronoiNN(
            share, cutoff=cutoff, allow_pathological=True, compute_adj_neighbors=False
        )
        found = [
            int(n["site_index"]) for atom in front for n in finder.get_nn_info(structure, atom)
        ]
        done |= front
        front = set(found) - done
        shells.append(Counter(atoms.numbers[list(front)]))
    return shells


def compare(name: str) -> None:
    records = load_sources([name])
    table = records.table
    sound = np.flatnonzero((table["adsorbate"] == "H") & (table["problem"] == ""))
    rows = np.random.default_rng(0).permutation(sound)[:STRUCTURES]
    frames = [records.structures.to_atoms(row) for row in rows]
    for atoms in frames:
        atoms.pbc = True
    together = seconds(lambda: our_tables(frames), 9)
    alone = seconds(lambda: [our_tables([atoms]) for atoms in frames], 5)
    for cutoff in (VoronoiNN().cutoff, RULE.reach):
        peer = seconds(lambda reach=cutoff: [pymatgen_shells(atoms, reach) for atoms in frames], 1)
        times = " | ".join(f"{1000 * time / STRUCTURES:.1f}" for time in (together, alone, peer))
        print(f"| {name} | {cutoff:g} | {times} | {peer / together:.0f}× | {peer / alone:.0f}× |")


if __name__ == "__main__":
    print("| Set | Its cutoff (Å) | Together (ms) | One a call | VoronoiNN | Ratios |")
    for dataset in ("gaspy_h", "hea_rpbe"):
        compare(dataset)
