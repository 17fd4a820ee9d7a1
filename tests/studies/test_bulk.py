import io
import shutil

import numpy as np
import pandas as pd
import pytest
from ase.io import write

import sabatier
from sabatier.screening.bulk import predict_files
from tests import samples

pytestmark = pytest.mark.usefixtures("small_tasks")


@pytest.mark.parametrize("workers", [1, 2])
def test_every_kind_of_input_gives_the_rows_of_the_python_interface(
    tmp_path, cli, bundle_folder, structure_file, workers, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    frames = samples.structures(40)
    write("many.traj", frames)
    for k in range(11):
        (tmp_path / "runs" / str(k)).mkdir(parents=True)
        write(f"runs/{k}/slab.xyz", frames[k])
    shutil.make_archive("runs", "zip", "runs")
    inputs = ["many.xyz", "runs", "many.traj", "runs.zip"]
    done = cli("predict", *inputs, "--model", bundle_folder, "--workers", workers)
    assert done.returncode == 0, done.stderr
    table = pd.read_csv(io.StringIO(done.stdout))
    assert list(table["id"]) == [
        *(f"many.xyz@{k}" for k in range(40)),
        *(f"runs/{k}/slab.xyz@0" for k in range(11)),
        *(f"many.traj@{k}" for k in range(40)),
        *(f"runs.zip/{k}/slab.xyz@0" for k in range(11)),
    ]
    expected = sabatier.load(bundle_folder).predict(2 * (frames + frames[:11]))
    np.testing.assert_allclose(table["energy_eV"], expected["energy_eV"], atol=1e-5)


def test_a_large_file_comes_in_pieces(bundle_folder, structure_file):
    pieces = list(predict_files([structure_file], sabatier.load(bundle_folder), workers=1))
    assert max(map(len, pieces)) < 10
    assert sum(map(len, pieces)) == 40


def test_a_fault_found_by_a_worker_is_named_and_nothing_is_written(
    tmp_path, cli, bundle_folder, structure_file
):
    lines = structure_file.read_text().splitlines()
    structure_file.write_text("\n".join([*lines[:-1], "H 1.0 2.0"]) + "\n")
    out = tmp_path / "out.csv"
    done = cli("predict", structure_file, "--model", bundle_folder, "--workers", 2, "--out", out)
    assert done.returncode == 1
    assert "many.xyz, frame 39" in done.stderr
    assert "Traceback" not in done.stderr
    assert not out.exists()
