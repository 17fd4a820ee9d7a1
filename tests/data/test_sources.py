"""Each way in which a group keeps its labels gives the same records."""

import bz2
import json
import lzma
import shutil
from pathlib import Path

import ase.db
import numpy as np
import pytest
from ase import Atoms, units
from ase.calculators.singlepoint import SinglePointCalculator

from sabatier.data.cards import EV_PER_UNIT
from sabatier.data.gate import GateSettings, GateStop, run_gate
from sabatier.data.sources import load_sources
from sabatier.errors import SabatierError
from tests.data import archive

STARTER = Path(__file__).parents[2] / "data/starter.xyz"
CARD = Path("own.yaml")


@pytest.fixture
def frames():
    return archive.adsorptions(6)


def read(**keys):
    return load_sources([archive.card(CARD, **keys)]).table


def assert_labels(table, frames):
    assert set(table["problem"]) == {""}
    assert list(table["e_ads"].dropna()) == pytest.approx(archive.labels(frames), abs=1e-6)


def computed(frame):
    frame = frame.copy()
    frame.calc = SinglePointCalculator(frame, energy=frame.info["energy"])
    frame.info = {}
    return frame


@pytest.mark.parametrize("name", ["a.xyz", "a.extxyz.gz", "a.xyz.xz", "my data/a b.traj"])
def test_a_label_in_any_file(frames, name):
    table = load_sources([archive.write(Path(name), frames)], "ad", "rpbe").table
    assert_labels(table, frames)
    assert table["e_total"][0] == pytest.approx(frames[0].info["energy"] / len(frames[0]))
    assert table.loc[0, ["functional", "reference", "adsorbate"]].tolist() == [
        "RPBE",
        "1/2 H2",
        "H",
    ]


def test_a_label_in_info_in_the_calculator_and_misspelt(frames):
    for frame in frames:
        frame.info = {"energy": frame.info["ad"], "ad": frame.info["ad"]}
    archive.write(Path("calculator.traj"), [computed(frame) for frame in frames])
    archive.write(Path("info.traj"), frames)
    assert_labels(load_sources(["calculator.traj"], "energy").table, frames)
    assert_labels(load_sources(["info.traj"], "AD").table, frames)
    with pytest.raises(SabatierError, match=r"no structure has the key 'add'; the keys are .*ad"):
        load_sources(["info.traj"], "add")


ARCHIVES = ["zip", "tar", "gztar", "xztar", "bztar", "zstdtar"]


@pytest.mark.parametrize("format", ARCHIVES)
def test_half_an_archive_is_named(frames, format):
    archive.write(Path("runs/final.xyz"), frames * 5)
    packed = Path(shutil.make_archive("packed", format, "runs"))
    packed.write_bytes(packed.read_bytes()[: packed.stat().st_size // 2])
    with pytest.raises(SabatierError, match=f"{packed.name} is damaged"):
        load_sources([packed], "ad")


@pytest.mark.parametrize("format", ARCHIVES)
def test_an_archive_needs_no_unpacking(frames, format):
    for index, frame in enumerate(frames):
        archive.write(Path(f"runs/{index}/final.xyz"), frame)
    assert_labels(load_sources([shutil.make_archive("packed", format, "runs")], "ad").table, frames)


def test_units_are_codatas_and_are_converted_once(frames):
    known = {"kJ/mol": units.kJ / units.mol, "kcal/mol": units.kcal / units.mol}
    known |= {"Ry": units.Ry, "Hartree": units.Hartree, "meV": 1e-3, "eV": 1}
    assert pytest.approx(known, rel=1e-7) == EV_PER_UNIT
    scaled = [frame.copy() for frame in frames]
    for frame in scaled:
        frame.info = {key: value / known["kJ/mol"] for key, value in frame.info.items()}
    archive.write(Path("a.xyz"), scaled)
    archive.card(CARD, files="a.xyz", adsorption_energy="ad", total_energy="energy", units="KJ/mol")
    assert_labels(run_gate(load_sources([CARD]), GateSettings()).records.table, frames)


TABLES = {
    "plain": "name,E_ads\n{rows}",
    "headerless, with doubled line ends": "{rows}",
    "semicolons": "\ufeffH on alloys\r\n\r\nNAME;e_ads (eV)\r\n{rows}",
}


@pytest.mark.parametrize("style", TABLES)
@pytest.mark.parametrize("file", ["cifs/Slab {}.cif", "cifs/Slab {}/CONTCAR"])
def test_structure_files_with_a_table(frames, style, file):
    rows = []
    for index, frame in enumerate(frames):
        archive.write(Path(file.format(index)), frame)
        rows.insert(0, f"slab {index},{frame.info['ad']}")
    text = "\r\r\n".join(rows)
    if style == "semicolons":
        text = text.replace(",", ";").replace(".", ",")
    Path("cifs/labels.csv").write_bytes(TABLES[style].format(rows=text).encode())
    assert_labels(load_sources(["cifs"], "E_ads").table, frames)


@pytest.mark.parametrize("name", ["lost.cif", "lost.xyz", "lost.vasp", "lost.traj", "lost.db"])
@pytest.mark.parametrize("text", ["", "\n"])
def test_an_empty_file_among_good_ones_is_named(frames, name, text):
    archive.write(Path("slabs/good.xyz"), frames)
    Path("slabs", name).write_text(text)
    with pytest.raises(SabatierError, match=name):
        load_sources(["slabs"], "ad")


def test_a_card_as_people_type_it(frames):
    archive.write(Path("my runs/a.xyz"), frames)
    text = "\ufeffFiles: my runs\\A.XYZ\r\nAdsorption-Energy: AD\r\nUnits: EV\r\nLicense: MIT\r\n"
    CARD.write_bytes(text.encode())
    assert_labels(load_sources([CARD]).table, frames)
    for wrong, message in [("unit: eV", "unit: unknown key"), ("\tper: x", "not valid YAML")]:
        CARD.write_text(f"files: a.xyz\n{wrong}\n")
        with pytest.raises(SabatierError, match=message):
            load_sources([CARD])


def test_total_energies_in_a_database_find_their_hosts_and_gas(frames):
    database = ase.db.connect("all.db")
    shuffled = [f[np.random.default_rng(0).permutation(len(f))] for f in frames]
    for frame in [*map(archive.host, range(6)), archive.hydrogen(), *shuffled]:
        database.write(computed(frame), xc="RPBE")
    table = load_sources(["all.db"]).table
    assert_labels(table, frames)
    assert set(table["functional"]) == {"RPBE"}


def test_a_host_in_another_cell_is_no_match(frames):
    hosts = [archive.host(seed) for seed in range(6)]
    hosts[2].set_cell(hosts[2].cell * 1.02, scale_atoms=True)
    archive.write(Path("hosts.xyz"), hosts)
    archive.write(Path("a.xyz"), frames)
    table = read(files="a.xyz", hosts="hosts.xyz", gases={"H2": archive.H2})
    assert list(table["problem_kind"]) == ["", "", "host", "", "", ""]
    assert "in-plane cell" in table["problem"][2]


def test_oxygen_on_an_oxide_is_the_difference_from_the_clean_host():
    from tests.data.test_adsorbates import hydroxyl_on_ruo2

    covered = hydroxyl_on_ruo2()
    expected = covered.arrays.pop("adsorbate")
    clean = covered[~expected][::-1]
    covered.info["energy"], clean.info["energy"] = -510.0, -500.0
    archive.write(Path("a.xyz"), covered)
    archive.write(Path("clean.xyz"), clean)
    gases = {"H2O": -14.0, "H2": -7.0}
    records = load_sources([archive.card(CARD, files="a.xyz", hosts="clean.xyz", gases=gases)])
    assert (records.structures.adsorbate == expected).all()
    assert records.table.loc[0, ["e_ads", "reference"]].tolist() == [0.5, "H2O - 1/2 H2"]


def vasp_tree(frames, folder=Path("runs"), **settings):
    archive.write_outcar(folder / "gas/H2", archive.hydrogen(), **settings)
    for seed, frame in enumerate(frames):
        archive.write_outcar(folder / f"slab {seed}/clean", archive.host(seed), **settings)
        archive.write_outcar(folder / f"slab {seed}/H", frame, **settings)


def test_a_tree_of_vasp_folders_needs_no_card(frames):
    vasp_tree(frames, gga="RP")
    table = load_sources(["runs"]).table
    assert_labels(table, frames)
    assert table.loc[0, ["functional", "cutoff"]].tolist() == ["RPBE", 400]
    archive.write_outcar(Path("runs/slab 1/H"), frames[1], gga="RP", converged=False)
    result = run_gate(load_sources(["runs"]), GateSettings())
    assert result.quarantine[["id", "kind"]].to_numpy().tolist() == [
        ["runs/slab 1/H/OUTCAR", "unconverged"]
    ]


@pytest.mark.parametrize("kind", ["bulk", "table", "archive", "vasp"])
def test_the_card_that_init_writes_reads_what_the_flags_read(cli, frames, kind):
    source, label = "runs", "ad"
    if kind == "bulk":
        source, label = str(shutil.copy(STARTER, "mine.xyz")), "e_ads"
    elif kind == "vasp":
        vasp_tree(frames)
        label = None
    else:
        for index, frame in enumerate(frames):
            archive.write(Path(f"runs/{index}.cif"), frame)
        rows = [f"{index},{frame.info['ad']}" for index, frame in enumerate(frames)]
        Path("runs/labels.csv").write_text("\n".join(["name,ad", *rows]))
        if kind == "archive":
            source = Path(shutil.make_archive("packed", "zip", "runs")).name
    done = cli("init", "study", source, "--functional=PBE", *[f"--label={label}"] * bool(label))
    assert done.returncode == 0, done.stderr
    by_card, by_flags = load_sources(["study/data"]), load_sources([source], label, "PBE")
    assert set(by_card.table["problem"]) == {""}
    for key in "e_ads", "e_total":
        np.testing.assert_array_equal(by_card.table[key], by_flags.table[key])


def test_a_gas_at_another_cutoff_stops_the_tree(frames):
    vasp_tree(frames)
    archive.write_outcar(Path("runs/gas/H2"), archive.hydrogen(), encut=520)
    with pytest.raises(GateStop, match=r"cutoff is 400\.0, but that of its gas H2 is 520"):
        run_gate(load_sources(["runs"]), GateSettings())


def test_a_tree_under_two_functionals_becomes_two_sources(frames):
    vasp_tree(frames, Path("runs/pbe"))
    shifted = [frame.copy() for frame in frames]
    for frame in shifted:
        frame.info["energy"] += 0.12
    vasp_tree(shifted, Path("runs/rpbe"), gga="RP")
    sets = [{"where": {"functional": name}, "functional": name} for name in ("PBE", "RPBE")]
    archive.card(CARD, files="runs", hosts={}, sets=sets)
    with pytest.raises(GateStop, match="functional: PBE"):
        run_gate(load_sources(["runs"]), GateSettings())
    for sources in (["runs/pbe", "runs/rpbe"], [CARD]):
        table = run_gate(load_sources(sources), GateSettings()).records.table
        means = table.groupby(["source", "functional"])["e_ads"].mean()
        assert list(means) == pytest.approx(np.mean(archive.labels(frames)) + np.array([0, 0.12]))


def test_a_declared_functional_must_be_that_of_the_files(frames):
    vasp_tree(frames, gga="RP")
    with pytest.raises(GateStop, match=r"declared as PBE, but .* records RPBE"):
        run_gate(load_sources(["runs"], functional="PBE"), GateSettings())


def test_a_named_site_on_a_clean_host():
    archive.write(Path("hosts/a.vasp"), archive.host(0))
    Path("labels.csv").write_text("name,site,dG\na,18 19,0.7\n")
    adsorbate = {"formula": "OH", "site": "site"}
    table = read(files="hosts", tables="labels.csv", adsorbate=adsorbate, adsorption_energy="dG")
    columns = ["adsorbate", "site_size", "e_ads", "label_kind", "problem"]
    assert table.loc[0, columns].tolist() == ["HO", 2, 0.7, "free_energy", ""]


def test_labels_of_several_adsorbates_must_say_what_they_count():
    slab = archive.host(0)
    slab += Atoms("O2", slab.positions[[18, 22]] + [0, 0, 1.8])
    slab.info = {"ad": -3.0}
    archive.write(Path("a.xyz"), slab)
    assert "per: total" in read(files="a.xyz", adsorption_energy="ad")["problem"][0]
    assert read(files="a.xyz", adsorption_energy="ad", per="total")["e_ads"][0] == -1.5


def test_oc20_trajectories_give_their_last_frame(frames):
    lines = []
    for index, frame in enumerate(frames):
        frame.set_tags([0] * 9 + [1] * (len(frame) - 10) + [2])
        start = frame.copy()
        start.info["energy"] += 1
        text = archive.write(Path("t.xyz"), [computed(start), computed(frame)]).read_bytes()
        Path("oc/1/1").mkdir(parents=True, exist_ok=True)
        Path(f"oc/1/1/random{index}.extxyz.xz").write_bytes(lzma.compress(text))
        lines.append(f"random{index},{frame.info['energy'] - frame.info['ad']}\n")
    Path("oc/1/system.txt").write_text("".join(lines))
    shutil.make_archive("1", "tar", "oc")
    table = read(files="1.tar", reader="oc20")
    assert_labels(table, frames)
    assert table.loc[5, ["id", "functional", "reference"]].tolist() == ["random5", "RPBE", "1/2 H2"]


def test_alexandria_entries_are_streamed_and_filtered():
    from pymatgen.entries.computed_entries import ComputedStructureEntry
    from pymatgen.io.ase import AseAtomsAdaptor

    crystals = [archive.crystal(seed) for seed in range(4)]
    crystals[1].symbols[0] = "Zn"
    entries = [
        ComputedStructureEntry(
            AseAtomsAdaptor.get_structure(Atoms(c.symbols, c.positions, cell=c.cell, pbc=True)),
            c.info["energy"],
            data={"mat_id": f"agm{index}"},
        ).as_dict()
        for index, c in enumerate(crystals)
    ]
    text = json.dumps({"entries": entries}).encode()
    Path("a.json.bz2").write_bytes(bz2.compress(text))
    keys = {"files": "a.json.bz2", "reader": "alexandria", "elements": "transition_metals"}
    table = read(**keys)
    assert list(table["id"]) == ["agm0", "agm2", "agm3"]
    assert table["e_total"][1] == pytest.approx(crystals[2].info["energy"] / len(crystals[2]))
    Path("a.json.bz2").write_bytes(bz2.compress(text[:-300]))
    with pytest.raises(SabatierError, match=r"a\.json\.bz2, entry 3 is cut short"):
        read(**keys)


def test_the_host_is_found_among_many_arrangements_of_one_alloy():
    hosts, covered = [], []
    for seed in range(12):
        slab = archive.host(2)
        slab.numbers = np.random.default_rng(seed).permutation(slab.numbers)
        slab.info["energy"] += seed
        frame = slab + Atoms("H", [slab.positions[22] + [0, 0, 1.55]])
        frame.info["energy"] += archive.H2 / 2 - 0.3
        frame.center(vacuum=9 + seed % 2, axis=2)
        hosts.append(slab)
        covered.append(frame[np.argsort(frame.numbers)])
    archive.write(Path("all.xyz"), [*hosts, *covered, archive.hydrogen()])
    assert list(load_sources(["all.xyz"]).table["e_ads"].dropna()) == pytest.approx([-0.3] * 12)


def test_a_workbook_with_notes_and_a_cell_that_is_no_number(frames):
    import pandas as pd

    for index, frame in enumerate(frames):
        archive.write(Path(f"cifs/{index}.cif"), frame)
    labels = pd.DataFrame({"name": range(6), "E_ads": ["(0.55)", *archive.labels(frames)[1:]]})
    with pd.ExcelWriter("cifs/labels.xlsx") as book:
        pd.DataFrame({"Notes": ["PBE"]}).to_excel(book, sheet_name="Read me", index=False)
        labels.to_excel(book, sheet_name="Results", index=False)
    table = load_sources(["cifs"], "E_ads").table
    assert table["problem"][0] == "its label (E_ads) is '(0.55)', not a finite number"
    assert_labels(table[1:], frames[1:])


def test_a_key_that_names_a_functional_outranks_the_run(frames):
    for frame in frames:
        frame.info = {"RPBE_ads": frame.info["ad"], "xc": "PBE"}
    archive.write(Path("a.xyz"), frames)
    assert set(load_sources(["a.xyz"], "RPBE_ads").table["functional"]) == {"RPBE"}
    with pytest.raises(GateStop, match="declared as PBE"):
        run_gate(load_sources(["a.xyz"], "RPBE_ads", "PBE"), GateSettings())
