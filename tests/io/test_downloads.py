"""Downloads that stall or fail, and the choice between two pinned sources of one dataset."""

import hashlib
import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pooch.core
import pytest
import yaml
from support import closed_port, stand_in_pin

from memtrial.config.compose import Composer
from memtrial.io import pins
from memtrial.io.pins import Pin, UnavailableError

DATA = b"data" * 1000
SHA256 = hashlib.sha256(DATA).hexdigest()


@pytest.fixture
def pauses(monkeypatch):
    """The pauses before retries, which are noted and not waited for."""
    noted = []
    monkeypatch.setattr(pooch.core, "time", SimpleNamespace(sleep=noted.append))
    return noted


@pytest.fixture
def host(pauses):
    """Makes a pin whose host fails as listed, and then serves the file."""
    faults, finished = [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            fault = faults.pop(0) if faults else None
            self.send_response_only(fault if isinstance(fault, int) else 200)
            self.send_header("Content-Length", str(len(DATA)))
            self.end_headers()
            self.wfile.write(DATA[:100] if fault else DATA)
            if fault == "stall":
                finished.wait()

    def pin(*listed):
        faults.extend(listed)
        return Pin(url=f"http://127.0.0.1:{server.server_port}/file", sha256=SHA256)

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield pin
    finished.set()
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize("fault", ["stall", "cut", 503])
def test_a_download_that_breaks_off_is_retried_with_progress(host, monkeypatch, capsys, fault):
    monkeypatch.setattr(pins, "_STALL_SECONDS", 0.5)
    path = host(fault).locate()
    assert path.read_bytes() == DATA
    shown = capsys.readouterr().err
    assert "broke off" in shown
    assert "100%" in shown
    Path("usual").touch()
    assert path.stat().st_mode == Path("usual").stat().st_mode


def test_a_download_that_always_breaks_off_gives_up_and_leaves_nothing(host, pauses):
    with pytest.raises(UnavailableError, match="MEMTRIAL_MIRROR"):
        host("cut", "cut", "cut").locate()
    assert len(pauses) == 2
    assert not list(Path(os.environ["MEMTRIAL_CACHE"], "downloads").iterdir())


def test_an_unreachable_host_or_a_missing_file_is_not_retried(host, pauses):
    with pytest.raises(UnavailableError, match="refused"):
        Pin(url=f"http://127.0.0.1:{closed_port()}/file", sha256=SHA256).locate()
    with pytest.raises(UnavailableError, match="404"):
        host(404).locate()
    assert pauses == []


def test_memoryagentbenchs_source_is_a_recorded_choice(memtrial):
    row = {"context": "Ada is in Oslo.", "questions": ["Where is Ada?"], "answers": ["Oslo"]}
    row["metadata"] = {"qa_pair_ids": ["factconsolidation_sh_6k_no0"]}
    dataset = ["dataset=memoryagentbench", "dataset.split=Conflict_Resolution"]
    without_mirror = Composer().run(dataset).dataset.record()
    dataset += stand_in_pin("dataset.exports.Conflict_Resolution", json.dumps([row]), "json")
    assert Composer().run([*dataset, "dataset.source=upstream"]).dataset.record() == without_mirror
    assert "Set dataset.source" in memtrial("run", *dataset, "out=b").ok().err

    memtrial("run", *dataset, "dataset.source=export", "out=a").ok()
    recorded = yaml.safe_load(Path("a/config.yaml").read_text())["dataset"]
    assert recorded["source"] == "export"
    assert Path("a/SHA256SUMS").read_text() == Path("b/SHA256SUMS").read_text()
    assert recorded["sha256"] == hashlib.sha256(json.dumps([row]).encode()).hexdigest()
    memtrial("run", dataset[0], "dataset.split=Accurate_Retrieval", "dataset.source=export").refused("would be ignored")
