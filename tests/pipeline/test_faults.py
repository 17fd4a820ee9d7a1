"""Bad data, a kill, a full disk and damaged files: a clear error, and nothing finished is lost."""

import hashlib
import os
import re
import signal
import subprocess
import time
from contextlib import contextmanager

from tests.pipeline.projects import MODEL, stages_run


def damage(path):
    content = bytearray(path.read_bytes())
    content[-9] ^= 0xFF
    path.unlink()
    path.write_bytes(content)


@contextmanager
def killed_afterwards(project, *command):
    process = subprocess.Popen(
        command,
        cwd=project.root,
        env=project.environment(),
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )
    with process:
        try:
            yield process
        finally:
            os.killpg(process.pid, signal.SIGKILL)


def test_a_unit_fault_stops_the_pipeline_before_training_and_is_logged(project):
    starter = project.root / "data/starter.xyz"
    in_kilojoules = lambda found: f"e_ads={float(found[1]) * 96.485}"  # noqa: E731
    starter.write_text(re.sub(r"e_ads=(\S+)", in_kilojoules, starter.read_text()))
    before = project.read_json("metrics.json")
    output = project.run("dvc", "repro", succeeds=False)
    assert "kJ/mol" in output and stages_run(output) == {"fetch", "ingest", "validate"}
    assert project.read_json("metrics.json") == before
    (stopped,) = [run for run in project.runs(f"{MODEL}-gate") if run.info.run_name == "stopped"]
    assert "report.html" in [f.path for f in project.store.list_artifacts(stopped.info.run_id)]


def test_a_killed_training_resumes(project):
    project.set_params({"train": {"epochs": 100_000}})
    with killed_afterwards(project, "dvc", "repro", "train@be-ogcnn") as first:
        while not (project.root / "outputs/checkpoints/be-ogcnn.safetensors").exists():
            assert first.poll() is None, first.stderr.read()
            time.sleep(0.1)
    with killed_afterwards(project, "dvc", "repro", "train@be-ogcnn") as second:
        said = next(line for line in second.stderr if "epoch" in line)
    assert re.match(r"Resuming after epoch [1-9]", said)


def test_a_full_disk_leaves_the_last_result_whole(project):
    files = sorted((project.root / "outputs/records").iterdir())
    before = [file.read_bytes() for file in files]
    limited = "ulimit -f 16; scripts/sabatier stage ingest"
    assert "File too large" in project.run("sh", "-c", limited, succeeds=False)
    assert [file.read_bytes() for file in files] == before
    assert not list(project.root.rglob(".partial-*"))


def test_damaged_outputs_come_back_from_the_cache(project):
    files = [*project.root.glob("outputs/graphs/*.safetensors")]
    files.append(project.root / "outputs/runs/sitenet/weights.safetensors")
    before = [file.read_bytes() for file in files]
    for file in files:
        damage(file)
    assert stages_run(project.run("dvc", "repro", "evaluate")) == {"fetch"}
    assert [file.read_bytes() for file in files] == before


def test_a_bundle_damaged_in_the_cache_too_is_never_registered(project):
    weights = project.root / "outputs/runs/sitenet/weights.safetensors"
    md5 = hashlib.md5(weights.read_bytes()).hexdigest()
    damage(cached := project.root / ".dvc/cache/files/md5" / md5[:2] / md5[2:])
    cached.chmod(0o444)  # DVC checks, and replaces, only a cached file that is writable
    weights.unlink()
    output = project.run("dvc", "repro", succeeds=False)
    assert "weights.safetensors is damaged" in output and "dvc repro --force" in output
    assert len(project.runs()) == len(project.store.search_model_versions()) == 2
