"""The real bundled MCP servers, with a scripted model that calls their tools. `make test-mcp` runs this."""

import json
import os
from pathlib import Path

import pytest
from own_code import answers
from support import KEY, metrics, shell
from tool_model import offered, play, question

SHELL = dict(os.environ)  # before the sandbox, whose dead proxy would keep the installers out
WRITES = {"mcp_memory": "create_entities", "mcp_libsql": "create_entities", "basic_memory": "write_note"}


@pytest.fixture(params=WRITES)
def server(request, provider):
    shell("memtrial", "systems", "install", request.param, env=SHELL | {"PATH": os.environ["PATH"]}).ok()
    os.environ.update({"OPENAI_API_KEY": KEY} | {k: v for k, v in SHELL.items() if k == "MEMTRIAL_SYSTEMS"})
    provider.script = lambda call: play(call) if offered(call) else "OK"
    return request.param, [f"system={request.param}", "model=gpt-4o-mini", f"provider.base_url={provider.url}"]


def test_it_passes_the_check(memtrial, server):
    assert memtrial("check", *server[1]).ok().out.count("ok  ") == 8


def test_each_episode_has_its_own_store_and_outputs_are_reused(memtrial, server, provider):
    name, settings = server
    rows = [
        {
            "context": [{"id": "1", "role": "user", "content": f"My dentist is {dentist}."}],
            "question": "Which dentist?",
            "answer": dentist,
            "evidence": ["1"],
        }
        for dentist in ("Quill", "Marsh")
    ]
    Path("rows.json").write_text(json.dumps(rows))
    command = ["run", *settings, "dataset=file", "dataset.path=rows.json", "system.workers=1", "out=a"]
    memtrial(*command).ok()
    contexts = Path("a/contexts.jsonl").read_text().splitlines()
    assert [("Quill" in line, "Marsh" in line) for line in contexts] == [(True, False), (False, True)]
    assert "Quill" in answers()[0] and metrics("a")["evidence_recall"]["score"] == 1
    assert all((WRITES[name] in offered(call)) != bool(question(call)) for call in provider.calls)
    assert "Reused 2 stored outputs" in memtrial(*command).ok().err
