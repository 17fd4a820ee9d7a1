"""What surrounds each atom of a clean host, from its bonds alone."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.sparse import csr_array

from sabatier.chemistry.bonds import BondKind, Bonds
from sabatier.chemistry.elements import ELEMENTS, element_property, has_open_d_band
from sabatier.chemistry.structures import Structures
from sabatier.graphs.bond_graph import adjacency

BULK_COORDINATION = 12
SHELLS = 3


@cache
def element_vectors() -> np.ndarray:
    """[element, property], in units of each property's spread over the transition metals."""
    value = element_property
    columns = np.column_stack(
        [
            value("group"),
            value("period"),
            value("electronegativity"),
            np.cbrt(value("molar_volume")),
            value("ionisation_energy"),
            value("electron_affinity"),
            value("boiling_point"),  # stands for the cohesive energy
            value("melting_point"),
            value("group") >= 11,  # a filled d band
        ]
    )
    metals = columns[has_open_d_band(np.arange(ELEMENTS))]
    scaled = (columns - np.nanmean(metals, axis=0)) / np.nanstd(metals, axis=0)
    return np.nan_to_num(scaled).clip(-5, 5).astype(np.float32)


PROPERTIES = element_vectors().shape[1]


@dataclass(frozen=True)
class HostDescription:
    """One row for each packed atom; those of adsorbate atoms mean nothing."""

    numbers: np.ndarray
    links: csr_array  # host-to-host bonds
    image: np.ndarray  # of each of those bonds
    coordination: np.ndarray
    # Coordination number, generalised coordination number, and then how the mean properties
    # one, two and three bonds away, and those of the whole host, differ from the atom's own.
    surroundings: np.ndarray


SURROUNDINGS = 2 + (SHELLS + 1) * PROPERTIES


def describe_hosts(structures: Structures, bonds: Bonds) -> HostDescription:
    within = bonds.kind == BondKind.METALLIC
    links = adjacency(bonds.centre[within], bonds.neighbour[within], len(structures.numbers))
    coordination = np.diff(links.indptr).astype(np.float32)
    own = element_vectors()[structures.numbers]
    surroundings = np.empty((len(own), SURROUNDINGS), np.float32)
    surroundings[:, 0] = coordination
    surroundings[:, 1] = links @ coordination / BULK_COORDINATION
    differences = np.split(surroundings[:, 2:], SHELLS + 1, axis=1)
    shell = own
    for difference in differences[:SHELLS]:
        shell = links @ shell / np.maximum(coordination, 1)[:, None]
        np.subtract(shell, own, out=difference)
    counts = structures.composition(~structures.adsorbate)
    whole = counts @ element_vectors().astype(float) / counts.sum(axis=1, keepdims=True)
    np.subtract(whole.astype(np.float32)[structures.owner], own, out=differences[SHELLS])
    return HostDescription(
        structures.numbers, links, bonds.image[within], coordination, surroundings
    )
