"""Reading structure files: ordinary ones as ASE does, and bad ones with a clear error."""

import io
import tarfile
import zipfile
from contextlib import suppress
from pathlib import Path

import ase.io
import numpy as np
import pytest
from ase import Atoms
from ase.build import bulk
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sabatier.data import limits
from sabatier.data.archives import OPENERS
from sabatier.data.frames import parse_frames, read_frames
from sabatier.errors import SabatierError
from tests.data import archive

lengths = st.floats(-50, 50).map(lambda x: round(x, 5))


@st.composite
def structures(draw):
    count = draw(st.integers(1, 6))

    def per_atom(values):
        return np.array(draw(st.lists(values, min_size=count, max_size=count)))

    frame = Atoms(per_atom(st.integers(1, 96)), per_atom(st.tuples(lengths, lengths, lengths)))
    if draw(st.booleans()):
        frame.cell = np.diag([9.0, 10, 11]) + draw(lengths) / 50 * np.tri(3, k=-1)
        frame.pbc = draw(st.tuples(*[st.booleans()] * 3))
    if draw(st.booleans()):
        frame.new_array("adsorbate", per_atom(st.booleans()))
    words = st.sampled_from(["Pt top", "a=b", 'say "x"', "Å", "1_0"])
    values = st.one_of(lengths, st.integers(-9, 9), st.booleans(), words)
    frame.info = draw(st.dictionaries(st.sampled_from(["ad", "E_ads", "note"]), values))
    return frame


def text_of(frames, format="extxyz"):
    stream = io.BytesIO() if format == "cif" else io.StringIO()
    ase.io.write(stream, frames, format)
    return stream.getvalue().decode() if format == "cif" else stream.getvalue()


def assert_same(frame, other):
    assert list(frame.numbers) == list(other.numbers)
    assert list(frame.pbc) == list(other.pbc)
    np.testing.assert_allclose(frame.positions, other.positions, atol=1e-6)
    np.testing.assert_allclose(frame.cell, other.cell, atol=1e-6)


@given(st.lists(structures(), min_size=1, max_size=4))
def test_xyz_gives_back_what_was_written(frames):
    for frame, original in zip(parse_frames(text_of(frames)), frames, strict=True):
        assert_same(frame, original)
        assert frame.info == original.info
        assert np.array_equal(frame.arrays.get("adsorbate"), original.arrays.get("adsorbate"))


@settings(max_examples=150, suppress_health_check=[HealthCheck.too_slow])
@given(
    format=st.sampled_from(["extxyz", "vasp", "cif"]),
    start=st.floats(0, 1),
    length=st.integers(0, 400),
    noise=st.text('0123456789.-e "=\n\x00PtnaH:', max_size=6),
)
def test_no_damage_gives_a_traceback(format, start, length, noise):
    text = text_of(bulk("PtH", "rocksalt", a=4.2, cubic=True), format)
    at = int(start * len(text))
    with suppress(SabatierError):
        assert parse_frames(text[:at] + noise + text[at + length :], format)


@pytest.mark.parametrize(
    ("name", "format"), [("a.XYZ", "extxyz"), ("POSCAR", "vasp"), ("a.cif", "cif")]
)
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: text + "\n\n",
        lambda text: text.rstrip(),
        lambda text: text.replace("Pt", "PT"),
        lambda text: text.replace("Pt", "pt"),
    ],
)
def test_files_as_people_save_them(name, format, save):
    frame = bulk("Pt", a=3.9, cubic=True)
    Path(name).write_bytes(save(text_of(frame, format)).encode())
    assert_same(*read_frames(Path(name)), frame)


def test_an_xyz_with_no_cell_is_a_particle():
    (frame,) = parse_frames("2\nmy particle\nPt 0 0 0\nH 0 0 1.6\n")
    assert_same(frame, Atoms("PtH", [[0, 0, 0], [0, 0, 1.6]]))


CIF = """data_x
_cell_length_a 3.9
_cell_length_b 3.9
_cell_length_c 3.9
_cell_angle_alpha 90
_cell_angle_beta 90
_cell_angle_gamma 90
_symmetry_space_group_name_H-M 'F m -3 m'
loop_
_atom_site_label
_atom_site_fract_x
_atom_site_fract_y
_atom_site_fract_z
_atom_site_occupancy
"""


def test_a_cif_is_expanded_by_its_symmetry():
    (frame,) = parse_frames(CIF + "Pt1 0 0 0 1\n")
    assert frame.get_chemical_formula() == "Pt4"


def test_a_shared_site_is_refused_by_name():
    Path("alloy.cif").write_text(CIF + "Pt1 0 0 0 0.5\nPd1 0 0 0 0.5\n")
    with pytest.raises(SabatierError, match=r"alloy\.cif, frame 0: site 0 \(Pt1\) has mixed"):
        list(read_frames(Path("alloy.cif")))


@pytest.mark.parametrize("name", ["a.xyz", "a.xyz.gz", "a.traj", "a.db", "a.json", "a.cif"])
def test_a_truncated_file_is_named(name):
    path = archive.write(Path(name), archive.adsorptions(3))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 5 // 6])
    with pytest.raises(SabatierError, match=rf"{name}.* frame \d"):
        list(read_frames(path))


@pytest.mark.parametrize("kind", ["zip", "tar", "link"])
def test_no_member_leaves_its_archive(kind, tmp_path):
    path = Path("a.zip" if kind == "zip" else "a.tar")
    outside = f"../../../../../../../..{tmp_path}/escaped.xyz"
    if kind == "zip":
        with zipfile.ZipFile(path, "w") as packed:
            packed.writestr(outside, "1\n\nH 0 0 0\n")
    else:
        member = tarfile.TarInfo(outside if kind == "tar" else "a.xyz")
        if kind == "link":
            member.type, member.linkname = tarfile.SYMTYPE, outside
        with tarfile.open(path, "w") as packed:
            packed.addfile(member)
    with pytest.raises(SabatierError, match="is refused"):
        list(read_frames(path))
    assert not (tmp_path / "escaped.xyz").exists()


def test_nothing_is_unpickled():
    Path("a.traj").write_bytes(b"PickleTrajectorycos\nmkdir\n(S'unpickled'\ntR.")
    with pytest.raises(SabatierError, match=r"a\.traj"):
        list(read_frames(Path("a.traj")))
    assert not Path("unpickled").exists()


@pytest.mark.parametrize(
    "text", ["300000000\n\nH 0 0 0\n", "x\n1\n9 0 0\n0 9 0\n0 0 9\nPt\n300000000\nDirect\n0 0 0\n"]
)
def test_too_many_atoms_are_refused_before_they_are_read(text):
    with pytest.raises(SabatierError, match="300,000,000 atoms; the limit is 200,000"):
        parse_frames(text)


@pytest.mark.parametrize("name", ["a.zip", "a.xyz.gz", "POSCAR.xz"])
def test_an_oversized_archive_is_refused(monkeypatch, name):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 1000)
    if name == "a.zip":
        with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as packed:
            packed.writestr("a.xyz", " " * 2000)
    else:
        archive.write(Path(name), archive.host(0))
    with pytest.raises(SabatierError, match="limit"):
        list(read_frames(Path(name)))


@pytest.mark.parametrize("packing", OPENERS)
@pytest.mark.parametrize("ending", [".xyz", ".cif", ".json"])
def test_a_corrupt_compressed_file_is_named(tmp_path, ending, packing):
    path = tmp_path / f"broken{ending}{packing}"
    with OPENERS[packing](path, "wb") as stream:
        stream.write(b"1\n\nPt 0 0 0\n")
    path.write_bytes(bytes(8) + path.read_bytes()[8:])
    with pytest.raises(SabatierError, match=path.name):
        list(read_frames(tmp_path))
