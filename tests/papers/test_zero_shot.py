import numpy as np
import pandas as pd
import pytest
from ase.build import molecule
from ase.calculators.emt import EMT
from ase.optimize import BFGS

from sabatier.chemistry.structures import Structures
from sabatier.data.records import Records
from sabatier.errors import SabatierError
from sabatier.training.studies.zero_shot import ZeroShot, adsorption_energies
from tests import samples
from tests.papers.hosts import with_adsorbate


def records(frames, adsorbate, reference):
    table = pd.DataFrame({"id": range(len(frames)), "adsorbate": adsorbate, "reference": reference})
    return Records.create(table, Structures.from_atoms(frames))


def emt(atoms, relax=False):
    atoms = atoms.copy()
    atoms.calc = EMT()
    if relax:
        BFGS(atoms, logfile=None).run(1e-3)
    return atoms.get_potential_energy()


@pytest.mark.parametrize(
    ("adsorbate", "reference", "gases"),
    [
        ("H", "1/2 H2", {"H2": 0.5}),
        ("CO", "gas-phase molecule", {"CO": 1}),
        ("O", "H2O - H2", {"H2O": 1, "H2": -1}),
    ],
)
def test_the_energy_follows_the_records_reference(adsorbate, reference, gases):
    atoms = samples.slab(1, "fcc", adsorbate)
    gas = sum(amount * emt(molecule(name), relax=True) for name, amount in gases.items())
    expected = emt(atoms) - emt(atoms[~atoms.arrays["adsorbate"]]) - gas
    found = adsorption_energies(EMT(), records([atoms, atoms * (2, 1, 1)], adsorbate, reference))
    np.testing.assert_allclose(found, expected, atol=0.01)


def test_a_molecule_across_the_cell_edge_is_lifted_off_whole():
    host, methane = samples.slab()[:-1], molecule("CH4")
    methane.translate([0, 0, host.positions[:, 2].max() + 3])
    whole = with_adsorbate(host, "CH4", methane.positions)
    wrapped = whole.copy()
    wrapped.wrap()
    assert wrapped[-5:].get_all_distances().max() > 5
    first, second = adsorption_energies(
        EMT(), records([whole, wrapped], "CH4", "gas-phase molecule")
    )
    assert first == pytest.approx(second, abs=1e-6)


def test_an_unstated_reference_is_refused():
    with pytest.raises(SabatierError, match="needs a stated gas reference"):
        adsorption_energies(EMT(), records([samples.slab(1, "fcc", "O")], "O", "unstated"))


def test_a_mistyped_calculator_is_named():
    with pytest.raises(SabatierError, match=r"the calculator ase\.calculators\.emt:Emt"):
        ZeroShot(calculator="ase.calculators.emt:Emt").create()


def test_a_universal_potential_binds_hydrogen_more_strongly_to_platinum_than_to_gold():
    pytest.importorskip("chgnet", reason="needs the extra: pip install 'sabatier[chgnet]'")
    frames = [samples.slab(size=(2, 2, 3)) for _ in range(2)]
    for atoms, metal in zip(frames, ("Pt", "Au"), strict=True):
        atoms.symbols[:-1] = metal
    calculator = ZeroShot(calculator="chgnet.model:CHGNetCalculator").create()
    platinum, gold = adsorption_energies(calculator, records(frames, "H", "1/2 H2"))
    assert -1.2 < platinum < gold - 0.2 < 1
