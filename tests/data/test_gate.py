from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from benchmarks.gate_faults import (
    ROW_FAULTS,
    SOURCE_FAULTS,
    changed,
    gate,
    row_outcome,
    second_source,
)
from sabatier.data.gate import GateSettings, GateStop, run_gate
from sabatier.data.records import Records
from sabatier.data.sources import load_sources
from tests.data import archive

DIAGNOSES = {
    "Adsorption energies in kJ/mol": ("energy_range", "units: kJ/mol"),
    "Adsorption energies in kcal/mol": ("energy_range", "units: kcal/mol"),
    "Adsorption energies in meV": ("energy_range", "units: meV"),
    "Adsorption energies in Ry": ("energy_size", "Ry"),
    "Adsorption energies in Hartree": ("energy_size", "Hartree"),
    "Flipped sign": ("sign", "-KEY"),
    "H referenced to the atom": ("hydrogen_reference", "H atom"),
    "Total energies in kJ/mol": ("total_energy_scale", "kJ/mol"),
    "Total energies in Ry": ("total_energy_scale", "Ry"),
    "Total energy per cell, declared per atom": ("total_energy_scale", "total_energy_per: cell"),
    "Total energy per atom, declared per cell": ("total_energy_scale", "total_energy_per: atom"),
    "Adsorption energy as total energy": ("total_energy_field", "total_energy: null"),
    "d-band centres 5 eV off the Fermi level": ("fermi_level", "Fermi energy"),
    "PBE labels declared as RPBE": ("functional_offset", "functional"),
    "RPBE free energies beside PBE energies": ("functional_offset", "free-energy"),
    "Undeclared free energies beside energies": ("overlap", "free-energy"),
    "Declared free energies among energies": ("label_kind", "free-energy"),
    "Mixed functionals": ("functional", "its own `source`"),
    "Mixed cutoffs": ("cutoff", "its own `source`"),
    "Mixed +U": ("hubbard_u", "its own `source`"),
}


def statuses(result, check):
    return set(result.findings.loc[result.findings["check"] == check, "status"])


def test_clean_data_pass_whole(clean):
    result = run_gate(clean, GateSettings())
    assert result.counts == {"read": 80, "filtered": 0, "merged": 0, "quarantined": 0, "kept": 80}
    for check in ("energy_range", "energy_size", "sign", "total_energy_scale", "fermi_level"):
        assert statuses(result, check) == {"passed"}
    assert all(suite["success"] and suite["expectations"] for suite in result.suites)


@pytest.mark.parametrize("fault", SOURCE_FAULTS)
def test_a_fault_of_a_source_stops_it_with_the_mend(clean, fault):
    check, mend = DIAGNOSES[fault]
    with pytest.raises(GateStop, match="own") as stop:
        run_gate(SOURCE_FAULTS[fault][0](clean), GateSettings())
    faults = stop.value.result.faults
    assert any(mend in text for text in faults.loc[faults["check"] == check, "mend"])
    assert mend in str(stop.value)


@pytest.mark.parametrize("fault", ROW_FAULTS)
def test_a_few_bad_rows_are_quarantined(clean, fault):
    assert row_outcome(clean, fault) == "caught"


def test_too_many_bad_rows_stop_it(clean):
    faulty = changed(clean, e_ads=lambda t: t["e_ads"].mask(t.index < 14, 40.0))
    with pytest.raises(GateStop, match=r"14 of 60 rows are bad \(14 outlier\)"):
        run_gate(faulty, GateSettings())
    assert run_gate(faulty, GateSettings(max_quarantined=0.3)).counts["kept"] == 66


def test_a_check_with_no_rows_is_reported_and_never_passes(clean):
    noble = clean.take(np.flatnonzero(clean.table["host"].str.fullmatch(r"Ag\d+Au\d+")))
    result = gate(changed(noble, e_ads=-noble.table["e_ads"]))
    assert statuses(result, "sign") == statuses(result, "cutoff") == {"not checked"}
    columns = [e["kwargs"]["column"] for suite in result.suites for e in suite["expectations"]]
    assert not any(column.startswith(("sign", "cutoff")) for column in columns)


def test_an_accepted_fault_is_still_reported(clean):
    faulty = SOURCE_FAULTS["Mixed cutoffs"][0](clean)
    assert statuses(run_gate(faulty, GateSettings(accept="cutoff")), "cutoff") == {"accepted"}


def test_the_usual_rpbe_offset_passes(clean):
    result = run_gate(second_source(0.125, "RPBE")(clean), GateSettings())
    assert statuses(result, "functional_offset") == {"passed"}


def test_sources_with_nothing_in_common_say_so(clean):
    other = np.arange(len(clean)) < 25
    columns = {
        "source": np.where(other, "slabs", "own"),
        "functional": np.where(other, "RPBE", "PBE"),
    }
    findings = run_gate(changed(clean, **columns), GateSettings()).findings
    (finding,) = findings[findings["check"] == "functional_offset"].itertuples()
    assert finding.status == "not checked"
    assert "share no host, site and adsorbate" in finding.evidence


def test_overlap_finds_a_sign_that_physics_cannot(clean):
    unknown = changed(clean, host_kind="compound")
    copy = changed(unknown, source="copy", e_ads=-unknown.table["e_ads"])
    assert gate(copy).passed
    assert "flipped sign" in " ".join(gate(Records.concatenate([unknown, copy])).faults["mend"])


@pytest.mark.parametrize("sources", [["own"], ["own", "other"]])
def test_two_references_for_one_adsorbate_are_refused(clean, sources):
    odd = np.arange(len(clean)) % 2
    mixed = changed(
        clean,
        adsorbate="O",
        reference=np.where(odd, "1/2 O2", "H2O - H2"),
        source=np.take(sources, odd, mode="clip"),
    )
    with pytest.raises(GateStop, match="O has the reference 'H2O - H2' in own and '1/2 O2'"):
        run_gate(mixed, GateSettings())


def test_emt_never_joins_dft(clean):
    with pytest.raises(GateStop, match="never train EMT with DFT"):
        run_gate(Records.concatenate([clean, load_sources(["starter"])]), GateSettings())


def test_u_of_an_absent_element_is_no_mixture(clean):
    setting = np.where(clean.table["host"].str.contains("Ir"), "Ir:2", "0")
    assert statuses(gate(changed(clean, hubbard_u=setting)), "hubbard_u") == {"passed"}


def test_another_codes_total_energies_are_no_fault(clean):
    valence = {47: -3900.0, 79: -1400.0, 46: -3400.0, 78: -1180.0, 77: -900.0, 1: -15.0}
    structures = clean.structures
    energy = np.bincount(structures.owner, [valence[z] for z in structures.numbers])
    result = gate(changed(clean, e_total=energy / structures.sizes))
    assert result.passed
    assert statuses(result, "total_energy_scale") == {"not checked"}
    assert "total_energy_per_atom" in set(gate(changed(clean, e_total=energy)).faults["check"])


def test_one_crystal_with_unshifted_d_bands_is_quarantined(clean):
    shifted = replace(clean, d_band=clean.d_band + 6 * (clean.structures.owner == 70))
    assert list(gate(shifted).quarantine["id"]) == ["bulk.xyz:10"]


def test_duplicates_are_merged_with_their_labels_and_are_no_fault():
    frames = archive.adsorptions(12)
    bare = [frame[::-1] for frame in frames]
    for frame in bare:
        frame.info = {"ad": frame.info["ad"]}
    archive.write(Path("twice.xyz"), bare + frames + frames)
    result = run_gate(load_sources(["twice.xyz"], "ad"), GateSettings())
    assert (result.counts["merged"], result.counts["quarantined"]) == (24, 0)
    assert result.records.table["e_total"].notna().all()
    assert list(result.records.table["e_ads"]) == archive.labels(frames)


def test_of_conflicting_copies_the_majority_stays():
    frames = archive.adsorptions(20) + [archive.adsorbed(0) for _ in range(2)]
    frames[-1].info["ad"] += 0.1
    result = run_gate(load_sources([archive.write(Path("a.xyz"), frames)], "ad"), GateSettings())
    assert list(result.quarantine["id"]) == ["a.xyz:21"]
    assert result.counts["kept"] == 20


def test_a_physisorbed_molecule_is_kept():
    frames = []
    for seed, height in enumerate([3.4] * 9 + [6.5]):
        slab = archive.host(seed)
        slab += archive.Atoms("N2", [[2, 2, 0], [2, 2, 1.1]])
        slab.positions[-2:, 2] += slab.positions[:, 2].max() + height
        slab.center(vacuum=8, axis=2)
        slab.info = {"ad": -0.02 - 0.002 * seed}
        frames.append(slab)
    result = run_gate(load_sources([archive.write(Path("a.xyz"), frames)], "ad"), GateSettings())
    assert list(result.quarantine["kind"]) == ["desorbed"]
    assert statuses(result, "energy_size") == {"not checked"}


def test_check_reports_what_it_set_aside(cli):
    frames = archive.adsorptions(20)
    frames[3].info["ad"] = np.nan
    path = archive.write(Path("=<b>my data.xyz"), frames)
    done = cli("check", path, "--label", "ad", "--functional", "PBE", "--out", "report")
    assert done.returncode == 0
    assert "Kept 19 of 20 structures; 1 quarantined (1 label)" in done.stdout
    assert "=&lt;b&gt;my data.xyz:3" in Path("report/report.html").read_text()
    assert list(pd.read_csv("report/quarantine.csv")["id"]) == ["'=<b>my data.xyz:3"]


def test_check_fails_on_a_fault_and_logs_the_report_in_a_project(cli):
    from sabatier.tracking.store import open_store

    Path(".dvc").mkdir()
    path = archive.write(Path("slabs.xyz"), archive.adsorptions(20))
    done = cli("check", path, "--label", "energy", "--out", "report")
    assert done.returncode == 1
    assert "slabs" in done.stderr
    assert "they look like total energies" in done.stderr
    with open_store() as client:
        (run,) = client.search_runs([client.get_experiment_by_name("sabatier-check").experiment_id])
        assert run.info.run_name == "stopped"
        assert "report.html" in [file.path for file in client.list_artifacts(run.info.run_id)]
