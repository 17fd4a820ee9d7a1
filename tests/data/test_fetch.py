import hashlib
import io
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from sabatier.data.catalogue import catalogue_names, find_card
from sabatier.data.downloads import Unavailable
from sabatier.data.fetch import fetch_dataset
from sabatier.data.gate import GateSettings, run_gate
from sabatier.data.ingest.reading import read_source
from sabatier.data.records import Records
from sabatier.data.sources import ingest
from sabatier.data.splits import SplitSettings, assign_parts, check_split, part_names
from sabatier.errors import SabatierError
from tests.data import archive

RAW = Path("raw")


@pytest.fixture
def server(monkeypatch):
    """A loopback server with one pinned file, and the card that names it."""
    content = archive.write(Path("upstream/slabs.xyz"), archive.adsorptions(4)).read_bytes()
    state = SimpleNamespace(content=content, sent=content, length=len(content), requests=0)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.requests += 1
            self.send_response(200 if state.sent else 404)
            self.send_header("Content-Length", str(state.length))
            self.end_headers()
            self.wfile.write(state.sent)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        state.url = f"http://127.0.0.1:{http.server_port}"
        pin = f"sha256:{hashlib.sha256(content).hexdigest()}"
        download = {"url": state.url, "mirror": "upstream", "files": {"slabs.xyz": pin}}
        archive.card(Path("own.yaml"), files="slabs.xyz", adsorption_energy="ad", download=download)
        monkeypatch.setenv("SABATIER_OFFLINE", "0")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield state
        http.shutdown()


def test_a_download_is_made_once_and_again_if_its_copy_is_damaged(server):
    fetch_dataset("own.yaml", RAW)
    fetch_dataset("own.yaml", Path("elsewhere"))
    assert server.requests == 1
    for copy in [*Path("cache").rglob("slabs.xyz"), RAW / "own/slabs.xyz"]:
        copy.write_bytes(server.content[:-9])
    fetch_dataset("own.yaml", RAW)
    assert (server.requests, len(ingest(RAW))) == (2, 4)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda content: content.replace(b"Pt", b"Pd"), "does not match its pinned hash"),
        (lambda content: content[:500], "could not be downloaded"),
        (lambda content: b"", "HTTP 404"),
    ],
)
def test_a_bad_download_leaves_nothing_and_a_rerun_is_clean(server, spoil, message):
    server.sent = spoil(server.content)
    server.length *= bool(server.sent)
    with pytest.raises(SabatierError, match=message):
        fetch_dataset("own.yaml", RAW)
    assert not RAW.exists()
    assert not [path for path in Path("cache").rglob("*") if path.is_file()]
    server.sent, server.length = server.content, len(server.content)
    fetch_dataset("own.yaml", RAW)
    assert (RAW / "own/slabs.xyz").read_bytes() == server.content


def test_the_mirror_comes_first_and_offline_forbids_downloads(server, monkeypatch):
    monkeypatch.setenv("SABATIER_OFFLINE", "1")
    with pytest.raises(Unavailable, match="SABATIER_OFFLINE"):
        fetch_dataset("own.yaml", RAW)
    monkeypatch.setenv("SABATIER_OFFLINE", "0")
    monkeypatch.setenv("SABATIER_MIRROR", ".")
    assert fetch_dataset("own.yaml", RAW).name == "own"
    assert server.requests == 0


def test_a_list_falls_back_says_why_and_moves_up(server):
    server.sent, server.length = b"", 0
    fetched = fetch_dataset(["own.yaml", "starter"], RAW)
    assert fetched.name == "starter"
    assert "own.yaml cannot be had" in fetched.note
    assert "EMT, not DFT" in fetched.note
    assert set(ingest(RAW).table["functional"]) == {"EMT"}
    server.sent, server.length = server.content, len(server.content)
    assert fetch_dataset(["own.yaml", "starter"], RAW).name == "own"
    assert set(ingest(RAW).table["source"]) == {"own"}


def test_a_damaged_mirror_does_not_pass_for_an_absent_one(server, monkeypatch):
    monkeypatch.setenv("SABATIER_OFFLINE", "1")
    monkeypatch.setenv("SABATIER_MIRROR", ".")
    Path("upstream/slabs.xyz").write_bytes(server.content[:-1])
    with pytest.raises(SabatierError, match="does not match its pinned hash"):
        fetch_dataset(["own.yaml", "starter"], RAW)


def test_a_folder_of_a_repository_is_repacked_from_its_snapshot(server):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as snapshot:
        snapshot.add("upstream/slabs.xyz", "repo-abc/data/slabs.xyz")
        snapshot.add("upstream/slabs.xyz", "repo-abc/other/slabs.xyz")
    server.sent, server.length = packed.getvalue(), packed.tell()
    listing = f"{hashlib.sha256(server.content).hexdigest()} data/slabs.xyz\n"
    pin = {"members": "data/*", "hash": f"members:{hashlib.sha256(listing.encode()).hexdigest()}"}
    download = {"url": server.url, "mirror": "upstream", "files": {"data.tar.xz": pin}}
    archive.card(Path("own.yaml"), files="data.tar.xz", adsorption_energy="ad", download=download)
    fetch_dataset("own.yaml", RAW)
    assert len(ingest(RAW)) == 4


def test_the_manifest_changes_with_a_cards_local_files():
    frames = archive.adsorptions(3)
    archive.card(Path("own.yaml"), files="*.xyz", adsorption_energy="ad")
    manifests = []
    for change in (0, 0, 0.1):
        frames[0].info["ad"] += change
        archive.write(Path("slabs.xyz"), frames)
        fetch_dataset("own.yaml", RAW)
        manifests.append((RAW / "dataset.json").read_text())
    assert manifests[0] == manifests[1] != manifests[2]


def test_a_full_disk_keeps_the_earlier_records(clean):
    resource = pytest.importorskip("resource")
    clean.take(np.arange(2)).save(Path("records"))
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, before[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            clean.save(Path("records"))
        with pytest.raises(OSError, match="too large"):
            fetch_dataset("starter", RAW)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert len(Records.load(Path("records"))) == 2
    assert [path.name for path in Path().iterdir()] == ["records"]


def test_damaged_and_newer_records_are_refused(clean):
    clean.save(Path("records"))
    table, manifest = Path("records/table.parquet"), Path("records/records.json")
    table.write_bytes(table.read_bytes()[:-1])
    with pytest.raises(SabatierError, match="damaged"):
        Records.load(Path("records"))
    manifest.write_text(manifest.read_text().replace('version": 1', 'version": 99'))
    with pytest.raises(SabatierError, match="upgrade"):
        Records.load(Path("records"))


@pytest.mark.parametrize("name", catalogue_names())
def test_every_public_set_is_pinned_and_credited(name):
    card, _ = find_card(name)
    assert card.description
    assert card.licence
    assert name == "starter" or card.citation
    for file, pin in card.download.files.items() if card.download else []:
        assert pin.hash or "cluster_44_" in file
        assert any(
            len(part.removesuffix(".tar.gz")) == 40
            for part in (pin.url or card.download.url).split("/")
        )


def test_the_papers_files_keep_their_own_split():
    """The originals cannot be had here, so these are files of the same shape."""
    frames, folder = archive.adsorptions(56), Path("data_demo")
    frames[49].symbols[0] = "Zn"
    parts = {"train": frames[:20], "valid": frames[20:25], "test": frames[25:30]}
    for part, chosen in parts.items():
        copies = [frame.copy() for frame in chosen]
        for copy in copies:
            copy.info["energy"] = copy.info["ad"]
        archive.write(folder / f"cluster_44_{part}.xyz", copies)
    crystals = [archive.crystal(seed) for seed in range(12)]
    files = {"cluster_44": frames[:30], "cluster_19": frames[30:40], "oc20": frames[40:50]}
    files |= {
        "cluster_85": frames[50:],
        "sample": frames[:4] + crystals[:6],
        "alexandria": crystals,
    }
    for name, chosen in files.items():
        archive.write(folder / f"{name}.xyz", chosen)

    result = run_gate(read_source(find_card("paper")[0], Path()), GateSettings())
    assert result.counts == {"read": 104, "filtered": 1, "merged": 36, "quarantined": 0, "kept": 67}
    records, table = result.records, result.records.table
    given = assign_parts(records, SplitSettings())
    check_split(records, given)
    names = part_names(records, given)
    for part, chosen in parts.items():
        rows = table[(table["set"] == "cluster_44") & (names == part)]
        assert list(rows["e_ads"]) == archive.labels(chosen)
        assert (rows["e_total"] < -2).all()
    assert (names == "test_cluster_85").sum() == 6
    assert set(table.loc[table["source"] == "oc20", "functional"]) == {"RPBE"}
