"""A failed or killed write loses nothing, and leaves nothing that a later one picks up."""

import os
import stat
from pathlib import Path

import pytest

from sabatier.files import filling, replacing, write_json


def test_a_failed_write_keeps_the_old_file(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(OSError, match="full"), replacing(tmp_path / "a") as scratch:
        scratch.write_text("new")
        raise OSError("full")
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"a": "old"}


def test_filling_keeps_the_users_files_and_drops_a_killed_writers(tmp_path):
    out = tmp_path / "out [1]"
    for writer, parent in (os.getpid(), out), (2**22 + 1, tmp_path):
        left = parent / f".partial-{writer}-{out.name}"
        left.mkdir(parents=True)
        (left / "half").touch()
    (out / "notes").touch()
    with filling(out) as scratch:
        (scratch / "new").touch()
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["new", "notes", out.name]


def test_a_link_is_written_through(tmp_path):
    (tmp_path / "real").touch()
    (tmp_path / "link").symlink_to("real")
    write_json(tmp_path / "link", 1)
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "real").read_text() == "1\n"


def test_a_pipe_is_never_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    write_json(tmp_path / "pipe", 1)
    assert os.read(reader, 9) == b"1\n"
    assert stat.S_ISFIFO(Path(tmp_path / "pipe").stat().st_mode)
    os.close(reader)
