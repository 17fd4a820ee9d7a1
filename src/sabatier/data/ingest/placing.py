"""Putting the adsorbate on the named site of a clean host, for sources that kept only the host."""

import numpy as np
from ase import Atoms
from ase.data import covalent_radii

from sabatier.chemistry.exposure import SMALLEST_VACUUM, vacuum_gaps
from sabatier.chemistry.structures import MASK_KEY, Structures
from sabatier.data.cards import Adsorbate
from sabatier.data.ingest.keys import as_text, column
from sabatier.data.ingest.loading import Loaded
from sabatier.errors import SabatierError

REACH = 6.0  # Å; the host atoms this close to a site say which way is out
LINEAR = ("CO", "NO", "N2", "CN")


def place_on_sites(loaded: Loaded, how: Adsorbate) -> Loaded:
    """The first atom of `how.formula` binds to the atoms of `how.site`, which count from 0."""
    if how.formula is None:
        raise SabatierError("an adsorbate with a `site` needs a `formula`")
    bent, upright = _chain(how.formula, upright=False), _chain(how.formula, upright=True)
    if isinstance(how.site, str):
        sites = list(as_text(column(loaded.values, how.site)))
    else:
        sites = [" ".join(map(str, how.site))] * len(loaded.structures)
    frames, vacuum = [], vacuum_gaps(loaded.structures) > SMALLEST_VACUUM
    for row, (site, file) in enumerate(zip(sites, loaded.values["file"], strict=True)):
        host = loaded.structures.to_atoms(row)
        words = site.replace(",", " ").replace(";", " ").split()
        if not words or not all(word.isdecimal() and int(word) < len(host) for word in words):
            raise SabatierError(f"{file}: the site {site!r} must list atoms 0 to {len(host) - 1}")
        molecule = upright if len(words) > 1 else bent
        frames.append(_placed(host, list(map(int, words)), molecule, vacuum[row]))
    structures = Structures.from_atoms(frames)
    d_band = np.full(len(structures.numbers), np.nan)
    d_band[~structures.adsorbate] = loaded.d_band
    return Loaded(loaded.values.assign(_marked=True), structures, d_band)


def _chain(formula: str, upright: bool) -> Atoms:
    """The atoms in the order written, as a zigzag along z with each H on the atom before it."""
    chain = Atoms(formula.strip(" *"))
    radius, anchor, turns = covalent_radii[chain.numbers], 0, 0
    for atom in range(1, len(chain)):
        angle = 2 * np.pi / 3 * turns + np.pi * anchor
        step = np.array([0.87 * np.cos(angle), 0.87 * np.sin(angle), 0.5])
        if atom == 1 and (upright or str(chain.symbols) in LINEAR):
            step = np.array([0, 0, 1])
        chain.positions[atom] = chain.positions[anchor] + step * (radius[anchor] + radius[atom])
        anchor, turns = (anchor, turns + 1) if chain.numbers[atom] == 1 else (atom, 0)
    return chain


def _placed(host: Atoms, site: list[int], molecule: Atoms, vacuum: np.ndarray) -> Atoms:
    around = host.positions - host.positions[site[0]]
    around -= np.rint(host.cell.scaled_positions(around)) * host.pbc @ host.cell.array
    centre = around[site].mean(axis=0)
    around -= centre
    distance = np.linalg.norm(around, axis=1)
    outward = -around[distance < REACH].sum(axis=0)
    if vacuum.sum() == 1:  # a slab, or a sheet with nothing below the site
        normal = host.cell.complete().reciprocal()[vacuum.argmax()]
        outward = normal if outward @ normal > -1e-3 else -normal
    elif np.linalg.norm(outward) < 1e-3:  # a flat molecule
        outward = np.linalg.svd(around)[2][-1]
    outward = outward / np.linalg.norm(outward)
    bond = covalent_radii[host.numbers[site]].mean() + covalent_radii[molecule.numbers[0]]
    height = np.sqrt(max(bond**2 - np.mean(distance[site] ** 2), 0.25))
    placed = molecule.copy()
    placed.rotate("z", outward)
    placed.translate(host.positions[site[0]] + centre + height * outward)
    placed.new_array(MASK_KEY, np.ones(len(placed), bool))
    host.arrays[MASK_KEY][:] = False
    return host + placed
