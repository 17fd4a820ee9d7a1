"""What the bonds say about each structure, as table columns for the gate and the splits."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
from ase.data import covalent_radii

from sabatier.chemistry.adsorbates import IS_NON_METAL
from sabatier.chemistry.bonds import BondKind, Bonds, find_bonds
from sabatier.chemistry.elements import ELEMENTS, element_property, has_open_d_band
from sabatier.chemistry.exposure import buried_atoms, fractional
from sabatier.chemistry.structures import Structures, formulas
from sabatier.data.records import Records
from sabatier.hashing import mix
from sabatier.parallel import run_tasks

CHUNK_ATOMS = 20_000
WORKERS_FROM = 1_000_000  # atoms; with fewer, starting the workers takes longer than the work
HASH_ROUNDS = 3
CHEMISORBED_GAP = 0.4  # Å beyond the summed covalent radii
FEWEST_BONDS_WHEN_BURIED = 4

_PROBLEM_KINDS = {"overlapping": "overlap", "unbound": "desorbed"}


def survey(structures: Structures) -> pd.DataFrame:
    """One row for each structure.

    `graph_hash` is equal for equal bond graphs, whatever the atom order or cell repetition.
    `composition_hash` is equal for hosts with the same shares of the same elements.
    `geometry_hash` is equal for the same coordinates, in any order.
    """
    cuts = np.searchsorted(structures.offsets, np.arange(0, structures.offsets[-1], CHUNK_ATOMS))
    bounds = np.unique([0, *cuts, len(structures)])
    chunks = (structures.take(np.arange(start, stop)) for start, stop in pairwise(bounds))
    many = structures.offsets[-1] >= WORKERS_FROM
    parts = list(run_tasks(_survey, chunks) if many else map(_survey, chunks))
    return pd.concat(parts, ignore_index=True)


def surveyed(records: Records) -> Records:
    """`records` with the columns that the readers add, for records that were made another way."""
    table = records.table
    if "graph_hash" not in table:
        found = survey(records.structures)
        table = table.assign(**{name: found[name] for name in found if name not in table})
    usual = {"set": table["source"], "origin": table["id"], "filtered": False}
    usual |= {"run_functional": "", "cutoff": np.nan, "hubbard_u": "", "total_energy_per": "cell"}
    return replace(
        records, table=table.assign(**{k: v for k, v in usual.items() if k not in table})
    )


def _survey(structures: Structures) -> pd.DataFrame:
    bonds = find_bonds(structures)
    host = structures.composition(~structures.adsorbate)
    adsorbate = structures.composition(structures.adsorbate) // np.maximum(bonds.copies, 1)[:, None]
    colours = _colours(structures, bonds)
    everything, marked = np.ones_like(structures.adsorbate), structures.adsorbate
    stoichiometry = _mean_hash(structures, mix(structures.numbers), ~marked)
    contacts = (bonds.kind == BondKind.CHEMISORPTION) & marked[bonds.centre]
    atom, site = bonds.centre[contacts], bonds.neighbour[contacts]

    _, first_of_piece = np.unique(bonds.fragment[marked], return_index=True)

    problem = bonds.problem.copy()
    kind = np.array(
        [_PROBLEM_KINDS.get(p.partition(" ")[0], p and "geometry") for p in problem], object
    )
    buried = _buried(structures, atom, problem == "")
    problem[buried], kind[buried] = "the adsorbate lies below the surface", "subsurface"
    return pd.DataFrame(
        {
            "host": formulas(host),
            "adsorbate": formulas(adsorbate),
            "copies": bonds.copies,
            "pieces": structures.count(np.flatnonzero(marked)[first_of_piece]),
            "atoms": structures.sizes,
            "host_atoms": structures.count(~marked),
            "host_kind": _host_kinds(host),
            "composition_hash": stoichiometry.view(np.int64),
            **_site_columns(structures, atom, site, bonds.copies),
            "graph_hash": _mean_hash(structures, colours, everything).view(np.int64),
            "geometry_hash": _geometry_hash(structures).view(np.int64),
            "problem": problem,
            "problem_kind": kind,
        }
    )


def _host_kinds(host: np.ndarray) -> np.ndarray:
    others = host[:, ~has_open_d_band(np.arange(ELEMENTS))].any(axis=1)
    metals = np.where(others, "metal", "transition metal")
    return np.where(host[:, IS_NON_METAL].any(axis=1), "compound", metals).astype(object)


def _site_columns(
    structures: Structures, atom: np.ndarray, site: np.ndarray, copies: np.ndarray
) -> dict[str, np.ndarray]:
    owner, numbers = structures.owner[atom], structures.numbers
    vector = structures.positions[site] - structures.positions[atom]
    shift = np.rint(fractional(structures, vector, owner))
    vector -= np.einsum("bk,bkx->bx", shift, structures.cells[owner])
    gap = np.linalg.norm(vector, axis=1) - covalent_radii[numbers[[atom, site]]].sum(axis=0)
    reactive = has_open_d_band(numbers[site]) & (element_property("group")[numbers[site]] < 11)
    contacts = structures.count(atom)
    return {
        "site": formulas(structures.composition(site) // np.maximum(copies, 1)[:, None]),
        "site_size": contacts / np.maximum(copies, 1),
        # The share of the site's atoms that are metals of groups 3 to 10.
        "site_reactivity": structures.count(atom[reactive]) / np.maximum(contacts, 1),
        "chemisorbed": structures.count(atom[gap <= CHEMISORBED_GAP]) > 0,
    }


def _buried(structures: Structures, bonded: np.ndarray, sound: np.ndarray) -> np.ndarray:
    """The structures in which every adsorbate atom is enclosed."""
    crowded = np.bincount(bonded, minlength=len(structures.numbers)) >= FEWEST_BONDS_WHEN_BURIED
    rows = np.flatnonzero(sound & (structures.count(crowded) > 0))
    suspects = structures.take(rows)
    return rows[suspects.count(suspects.adsorbate & ~buried_atoms(suspects)) == 0]


def _row_sums(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    totals = np.zeros(len(values) + 1, values.dtype)
    np.cumsum(values, out=totals[1:])
    return np.diff(totals[offsets])


def _colours(structures: Structures, bonds: Bonds) -> np.ndarray:
    """Weisfeiler-Lehman colours: each atom's element, refined by those of its neighbours."""
    colours = mix(2 * structures.numbers + structures.adsorbate)
    offsets = np.searchsorted(bonds.centre, np.arange(len(colours) + 1))
    weight = (2 * bonds.kind + 1).astype(np.uint64)
    for _ in range(HASH_ROUNDS):
        colours = mix(mix(colours) + _row_sums(colours[bonds.neighbour] * weight, offsets))
    return colours


def _mean_hash(structures: Structures, colours: np.ndarray, atoms: np.ndarray) -> np.ndarray:
    """A hash of the colours' mean as a reduced fraction, which a repeated cell shares."""
    count = structures.count(atoms).astype(np.uint64)
    total = _row_sums((colours >> np.uint64(20)) * atoms, structures.offsets)
    common = np.maximum(np.gcd(total, count), np.uint64(1))
    return mix(mix(total // common) + count // common)


def _geometry_hash(structures: Structures) -> np.ndarray:
    def folded(seed: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        for column in np.rint(np.nan_to_num(lengths).clip(-1e9, 1e9) * 1e3).astype(np.int64).T:
            seed = mix(seed + column.astype(np.uint64))
        return seed

    atoms = folded(mix(2 * structures.numbers + structures.adsorbate), structures.positions)
    return folded(_row_sums(atoms, structures.offsets), structures.cells.reshape(-1, 9))
