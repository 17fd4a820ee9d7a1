"""Every site of one host, with its adsorption energy."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from ase import Atoms
from ase.data import chemical_symbols

from sabatier.chemistry.molecules import Molecule, Pose, as_molecule
from sabatier.chemistry.placement import Placements, place
from sabatier.chemistry.sites import KINDS, Side, Sites, find_sites
from sabatier.chemistry.structures import MASK_KEY
from sabatier.errors import SabatierError
from sabatier.graphs.packed import Arrays
from sabatier.models.bundle import Bundle
from sabatier.ragged import offsets_of
from sabatier.screening.predict import unanswered
from sabatier.screening.scoring import score_placements
from sabatier.screening.shipped import default_bundle
from sabatier.screening.window import Window

HYDROGEN_FREE_ENERGY = 0.24  # eV from ΔE_H to ΔG_H: zero-point energy and entropy at 300 K
TEXT = pd.StringDtype("pyarrow", np.nan)
NO_ROOM = "the molecule does not fit at this site"


@dataclass(frozen=True)
class Screening:
    """Row `k` is the molecule at `positions[k]`, on site `site[k]`."""

    host: Atoms
    bundle: Bundle
    sites: Sites
    molecule: Molecule
    poses: list[Pose]
    placed: Placements
    scores: Arrays

    @property
    def energy(self) -> np.ndarray:
        return self.scores["energy_eV"]

    @cached_property
    def reference(self) -> str:
        return next(filter(None, self.scores["reference"]), "")

    @property
    def free_energy_shift(self) -> float | None:
        """What turns the energies into ΔG_H; None for any other adsorbate or reference."""
        gas = self.reference.removeprefix("* + ").partition(" -> ")[0]
        if self.molecule.numbers.tolist() != [1] or gas.replace(" ", "") != "1/2H2":
            return None
        return 0.0 if "free energy" in self.reference else HYDROGEN_FREE_ENERGY

    @property
    def near_optimal(self) -> Window | None:
        shift = self.free_energy_shift
        return None if shift is None else Window.near_optimal(shift)

    @cached_property
    def site_formulas(self) -> tuple[np.ndarray, np.ndarray]:
        """The distinct formulas of the sites' atoms, and each row's index among them."""
        atoms = self.sites.atoms[self.placed.site]
        numbers = np.sort(np.where(atoms < 0, 0, self.sites.host.numbers[atoms]), axis=1)
        codes = numbers @ np.sqrt(np.arange(numbers.shape[1]) + np.pi) ** 8
        _, first, index = np.unique(codes, return_index=True, return_inverse=True)
        return np.array([_formula(*row) for row in numbers[first].tolist()], object), index

    @cached_property
    def table(self) -> pd.DataFrame:
        site, pose = self.placed.site, self.placed.pose
        atoms = self.sites.atoms[site]
        lists = pa.LargeListArray.from_arrays(
            offsets_of(self.sites.sizes[site]), pa.array(atoms[atoms >= 0]).cast(pa.large_string())
        )
        binding = np.array([pose.atom for pose in self.poses])
        x, y, z = self.placed.positions[np.arange(len(site)), binding[pose]].T
        scores = dict(self.scores)
        columns = {
            "site": site,
            "kind": _text(KINDS, self.sites.kind[site]),
            "atoms": _column(pc.binary_join(lists, pa.scalar(" ", pa.large_string()))),
            "elements": _text(*self.site_formulas),
            "x": x,
            "y": y,
            "z": z,
            **{name: scores.pop(name) for name in ("energy_eV", "sigma_eV")},
        }
        if self.free_energy_shift is not None:
            columns["free_energy_eV"] = self.energy + self.free_energy_shift
        if len(self.molecule.numbers) > 1:
            names = [
                f"{chemical_symbols[self.molecule.numbers[atom]]} ({atom})" for atom in binding
            ]
            columns["binding_atom"] = _text(names, pose)
            columns["pose"] = _text([pose.name for pose in self.poses], pose)
            columns["turn_deg"] = self.placed.turn
        columns |= {
            name: _column(pa.array(text, pa.large_string())) for name, text in scores.items()
        }
        return pd.DataFrame(columns, pd.RangeIndex(len(site)), copy=False)

    def structure(self, row: int) -> Atoms:
        """The host as it was given, and then the marked adsorbate of this row."""
        placed = self.host + Atoms(self.molecule.numbers, self.placed.positions[row])
        placed.arrays[MASK_KEY] = np.arange(len(placed)) >= len(self.host)
        placed.info = {}
        return placed


def screen(
    bundle: Bundle | None,
    host: Atoms,
    adsorbate: str | Atoms = "H",
    *,
    functional: str | None = None,
    side: Side = "upper",
    binding_atom: int | str | None = None,
    all_orientations: bool = False,
) -> Screening:
    """Score each site with its most stable orientation, or with `all_orientations` each one."""
    if not isinstance(host, Atoms):
        raise SabatierError("the host must be one ASE Atoms, such as ase.io.read(FILE) gives")
    if np.any(host.arrays.get(MASK_KEY, False)):
        raise SabatierError(
            f"the column '{MASK_KEY}' marks an adsorbate that is already there; "
            "screen a clean host, or give this structure to predict"
        )
    # Once it has freed one large block, glibc keeps freed memory, which saves a fifth of the time.
    np.empty(24 << 20, np.uint8)
    molecule = as_molecule(adsorbate)
    poses = molecule.poses(binding_atom)
    sites = find_sites(host, side)
    placed = place(sites, molecule, poses)
    if not len(placed.site):
        raise SabatierError(
            f"{molecule.name} fits at no site without touching the host or its own periodic "
            "image; repeat the cell"
        )
    bundle = bundle or default_bundle(molecule.numbers)
    scores = score_placements(
        bundle, sites.host.packed(), molecule.numbers, placed.positions, functional
    )
    if len(molecule.numbers) > 1:
        placed, scores = _rows(sites, placed, scores, all_orientations)
    return Screening(host, bundle, sites, molecule, poses, placed, scores)


def screen_host(
    bundle: Bundle | None, host: Atoms, adsorbate: str | Atoms = "H", **options: Any
) -> pd.DataFrame:
    return screen(bundle, host, adsorbate, **options).table


def _rows(
    sites: Sites, placed: Placements, scores: Arrays, all_orientations: bool
) -> tuple[Placements, Arrays]:
    """The placements to list, and a row with no number for each site that has none."""
    rows = np.arange(len(placed.site))
    if not all_orientations:
        energy = np.nan_to_num(scores["energy_eV"], nan=np.inf)
        lowest = np.full(len(sites), np.inf)
        np.minimum.at(lowest, placed.site, energy)
        # Orientations with the same bonds tie, up to rounding. The first is the likeliest.
        rows = np.flatnonzero(energy <= lowest[placed.site] + 1e-5)
        rows = rows[np.unique(placed.site[rows], return_index=True)[1]]
    empty = np.setdiff1d(np.arange(len(sites)), placed.site)
    order = np.argsort(np.concatenate([placed.site[rows], empty]), kind="stable")

    def merged(values: np.ndarray, others: np.ndarray) -> np.ndarray:
        return np.concatenate([values[rows], others])[order]

    centres = np.repeat(sites.centres[empty, None], placed.positions.shape[1], axis=1)
    listed = Placements(
        merged(placed.site, empty),
        merged(placed.pose, 0 * empty),
        merged(placed.turn, 0 * empty),
        merged(placed.positions, centres),
    )
    missing = unanswered(np.full(len(empty), NO_ROOM))
    return listed, {name: merged(values, missing[name]) for name, values in scores.items()}


@cache
def _formula(*numbers: int) -> str:
    symbols = [chemical_symbols[number] for number in numbers if number]
    counts = {symbol: symbols.count(symbol) for symbol in sorted(symbols)}
    return "".join(f"{symbol}{count if count > 1 else ''}" for symbol, count in counts.items())


def _text(names: Any, index: np.ndarray) -> Any:
    return _column(pa.array(names, pa.large_string()).take(index))


def _column(text: pa.Array) -> Any:
    """Far quicker than letting pandas find out that these are strings."""
    return pd.arrays.ArrowStringArray(text, dtype=TEXT)
