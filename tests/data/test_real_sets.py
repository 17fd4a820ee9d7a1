"""The public sets, from the mirror. The expected figures are those that their authors publish."""

import gzip
import shutil
from pathlib import Path

import numpy as np
import pytest

from benchmarks.gate_faults import changed, gate
from sabatier.data.gate import GateSettings, GateStop, run_gate
from sabatier.data.gate.overlap import RPBE_OFFSET
from sabatier.data.records import Records
from sabatier.data.sources import load_sources
from sabatier.data.splits import SplitSettings, assign_parts, part_names
from sabatier.errors import SabatierError


@pytest.mark.parametrize(
    ("name", "read", "kept"),
    [
        ("clusters", 3979, 2312),
        ("hea_rpbe", 1512, 1512),
        ("gaspy_h", 999, 961),
        ("gamenet", 3108, 3108),
        ("gamenet_bm", 30, 30),
        ("bang_pt", 736, 717),
        ("oxide_n2o2", 385, 348),
        ("ruo2_doped", 1605, 1605),
    ],
)
def test_it_loads_and_passes(real, name, read, kept):
    counts = run_gate(real(name), GateSettings()).counts
    assert (counts["read"], counts["kept"]) == (read, kept)


def test_joined_labels_have_their_published_range(real):
    hydrogen = real("hea_rpbe").table.query("adsorbate == 'H'")
    assert hydrogen["e_ads"].agg(["min", "max"]).round(2).tolist() == [-0.56, 0.45]
    assert hydrogen["group"].nunique() == 56
    assert real("gamenet").table["e_ads"].agg(["min", "max"]).round(2).tolist() == [-4.01, 0.82]
    oxides = real("oxide_n2o2").table
    assert ((oxides["e_ads"] * oxides["copies"]).abs() > 3).sum() == 20


def test_the_85_atom_clusters_are_only_a_test_set(real):
    result = gate(real("clusters"))
    records = result.records
    names = part_names(records, assign_parts(records, SplitSettings()))
    assert ((names == "test_cluster_85") == (records.table["host_atoms"] == 85)).all()
    assert (names == "test_cluster_85").sum() == 115
    assert result.counts["filtered"] == 5


def test_gaspys_outliers_and_duplicates_are_found(real):
    result = gate(real("gaspy_h"))
    assert (real("gaspy_h").table["e_ads"].abs() > 2).sum() == 16
    assert result.records.table["e_ads"].abs().max() < 2
    assert result.counts["merged"] == 5


def test_the_rpbe_offsets_are_those_of_cmr(real):
    pbe, rpbe = real("cmr_pbe"), real("cmr_rpbe")
    offsets = (rpbe.table["e_ads"] - pbe.table["e_ads"]).groupby(pbe.table["adsorbate"])
    for adsorbate, offset in offsets:
        assert RPBE_OFFSET[adsorbate] == pytest.approx((offset.min(), offset.max()), abs=0.0101)
    assert gate(Records.concatenate([pbe, rpbe])).passed
    swapped = [
        changed(records, functional=other, run_functional="")
        for records, other in ((pbe, "RPBE"), (rpbe, "PBE"))
    ]
    assert set(gate(Records.concatenate(swapped)).faults["check"]) == {"functional_offset"}


def test_vasp_runs_give_their_settings_and_a_mismatched_host_stops(real):
    records = real("vasp_ir_h")
    assert set(records.table["functional"]) == {"RPBE"}
    assert set(records.table["cutoff"]) == {400}
    with pytest.raises(GateStop, match="no clean host matches the formula of HIr16"):
        run_gate(records, GateSettings())


def test_outcar_agrees_with_vasprun_and_d_bands_with_the_dos(shared_data):
    from pymatgen.electronic_structure.core import OrbitalType
    from pymatgen.io.vasp import Vasprun

    run = shared_data / "vasp_ir_h/2/outputs"
    xml, text = (load_sources([run / name]) for name in ("vasprun.xml.gz", "OUTCAR.gz"))
    columns = ["functional", "cutoff", "hubbard_u", "problem", "graph_hash"]
    assert xml.table[columns].equals(text.table[columns])
    assert xml.table["e_total"][0] == pytest.approx(text.table["e_total"][0], abs=1e-6)
    dos = Vasprun(run / "vasprun.xml.gz", parse_potcar_file=False).complete_dos
    for site, centre in zip(dos.structure, xml.d_band, strict=True):
        density = dos.get_site_spd_dos(site)[OrbitalType.d].get_densities()
        assert centre == pytest.approx(
            np.average(dos.energies - dos.efermi, weights=density), abs=0.02
        )


def test_a_killed_vasp_run_is_named(shared_data):
    shutil.copytree(shared_data / "vasp_ir_h/1", "runs/whole")
    whole = gzip.decompress((shared_data / "vasp_ir_h/2/outputs/vasprun.xml.gz").read_bytes())
    Path("runs/killed").mkdir()
    Path("runs/killed/vasprun.xml").write_bytes(whole[: len(whole) // 2])
    with pytest.raises(SabatierError, match=r"runs/killed/vasprun\.xml is cut short"):
        load_sources(["runs"])


def test_databases_of_total_energies_need_no_card(real, shared_data):
    files = [
        shared_data / f"hea_rpbe/databases/{name}_out.db" for name in ("H", "slabs", "molecules")
    ]
    table = run_gate(load_sources(files), GateSettings()).records.table
    by_key = real("hea_rpbe").table.query("adsorbate == 'H'")
    assert list(table["e_ads"].dropna()) == pytest.approx(list(by_key["e_ads"]))
    assert set(table["functional"]) == {"RPBE"}
