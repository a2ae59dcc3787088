"""Downloads that stall or fail, and the choice between two pinned sources of one dataset."""

import hashlib
import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import yaml
from support import closed_port, stand_in_pin

from memtrial import pins
from memtrial.config.compose import Composer
from memtrial.pins import Pin, UnavailableError

DATA = b"data" * 1000
SHA256 = hashlib.sha256(DATA).hexdigest()


@pytest.fixture
def host():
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


@pytest.mark.parametrize("fault", ["stall", "cut", 503, 404])
def test_a_failed_download_leaves_nothing_and_the_next_one_gets_the_file(host, monkeypatch, capsys, fault):
    monkeypatch.setattr(pins, "_STALL_SECONDS", 0.5)
    pin = host(fault)
    with pytest.raises(UnavailableError, match=r"Try again.*MEMTRIAL_MIRROR"):
        pin.locate()
    assert not list(Path(os.environ["MEMTRIAL_CACHE"], "downloads").iterdir())

    path = pin.locate()
    assert path.read_bytes() == DATA
    assert "100%" in capsys.readouterr().err
    Path("usual").touch()
    assert path.stat().st_mode == Path("usual").stat().st_mode


def test_an_unreachable_host_is_named():
    with pytest.raises(UnavailableError, match="refused"):
        Pin(url=f"http://127.0.0.1:{closed_port()}/file", sha256=SHA256).locate()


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
