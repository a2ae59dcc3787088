import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from own_code import answers, statuses
from stand_in import error, tool_call
from support import KEY, closed_port, metrics, read_lines, sums
from tool_model import offered, play, question, results, task

from memtrial.config.compose import Composer
from memtrial.config.overrides import from_arguments

SERVER = Path(__file__).parents[1] / "mcp_server.py"
MCP = ["system=mcp", f"system.command=[python,{SERVER},{{store}}]"]
ONE = ("ada", "Which café?", "Zinc", "1")


@pytest.fixture(scope="module")
def address():
    server = subprocess.Popen([sys.executable, SERVER, str(port := closed_port())], stderr=subprocess.DEVNULL)
    while server.poll() is None:
        with socket.socket() as probe:
            if not probe.connect_ex(("127.0.0.1", port)):
                break
        time.sleep(0.05)
    yield f"http://127.0.0.1:{port}/mcp"
    server.kill()
    server.wait()


def test_a_server_over_stdio_is_sealed_and_metered(run, provider, write_rows):
    write_rows(ONE, ("ada", "environment", "x", "0"))
    os.environ["MY_TOKEN"] = "users-own-token"
    provider.script = lambda call: "Noted." if call.body["model"] == "gpt-4.1-mini" else play(call)
    run(*MCP, "system.env.FAULT=calls_model", "system.env.SERVER_API_KEY=hush-hush-1", "system.env.PASSWORD=Zinc").ok()
    seen = json.loads(next(text for call in provider.calls for text in results(call) if "HOME" in text))
    assert seen["HOME"] == seen["folder"] == "/memtrial-store"
    assert seen["OPENAI_API_KEY"] != KEY and "MY_TOKEN" not in seen and seen["SERVER_API_KEY"] == "[key]"
    assert not any(b"hush-hush" in file.read_bytes() for file in Path("..").rglob("*") if file.is_file())
    assert metrics("a")["system_tokens"]["ingest"]["gpt-4.1-mini"]["calls"] == 2
    # The server's JSON has escaped both the é and the quotes.
    assert read_lines("a/answers.jsonl")[0]["evidence_recall"] == 1
    ours = [call for call in provider.calls if offered(call)]
    assert {(bool(question(call)), *sorted(offered(call))) for call in ours} == {
        (False, "recall", "remember"),
        (True, "recall"),
    }
    assert all("Keep one fact on each line." in task(call) for call in ours)


def test_a_server_over_http_runs_every_time_and_keeps_episodes_apart(run, provider, address):
    run("system=mcp", f"system.url={address}?user={{store}}").ok()
    assert [("Quill" in answer, "Marsh" in answer) for answer in answers()[::2]] == [(True, False), (False, True)]
    before, calls = sums("a"), len(provider.calls)
    assert "Reused" not in run("system=mcp", f"system.url={address}?user={{store}}").ok().err
    assert (sums("a"), len(provider.calls)) == (before, calls)

    ignored = [f"system.url={address}?user=me&unused={{store}}", "system.workers=1"]
    run("system=mcp", *ignored).refused("still knew a fact from the last one")


def test_a_reviewer_with_no_key_rebuilds_a_run_from_the_replies_that_dvc_carries(memtrial, settings, address):
    options = dict(setting.split("=") for setting in settings)
    entry = {"system": "mcp", "set": {"system": {"url": f"{address}?user={{store}}"}}}
    Path("params.yaml").write_text(json.dumps({"runs": {"a": options | entry}}))
    built = []
    for cache in ("first", "second"):
        os.environ["MEMTRIAL_CACHE"] = str(Path("..", cache).resolve())
        memtrial("stage", "compose").ok()
        memtrial("stage", "answer", "a").ok()
        built.append([file.read_bytes() for file in sorted(Path("results/runs/a").glob("*.jsonl"))])
        os.environ.pop("OPENAI_API_KEY", None)
    assert built[0] == built[1]


def test_a_question_cannot_write(run, provider, write_rows, address):
    def script(call):
        if question(call) == "Which café?" and len(results(call)) < 2:
            return tool_call(
                call, *(("recall", {"query": "Ritz"}) if results(call) else ("remember", {"text": "Ritz"}))
            )
        return play(call)

    write_rows(ONE)
    provider.script = script
    run("system=mcp", f"system.url={address}?user={{store}}").ok()
    assert results(provider.calls[-1]) == ["Error: There is no tool 'remember'. There are: recall.", "[]"]


@pytest.mark.parametrize(("word", "status"), [("crash", "system_error"), ("hang", "system_timeout")])
def test_a_server_that_dies_or_hangs_costs_one_question(run, write_rows, word, status):
    write_rows(("ada", word, "x", "0"), ONE)
    assert run(*MCP, "system.query_timeout=2").status == 3
    assert statuses() == [status, "ok"]


def test_a_failed_call_of_the_server_is_a_status_though_it_only_tells_the_model(run, provider):
    provider.script = lambda call: error(400, "content_filter") if not offered(call) else play(call)
    assert run(*MCP, "system.env.FAULT=calls_model").status == 3
    assert set(statuses()) == {"ingest_filtered"}


def test_a_store_that_stops_taking_writes_is_a_status(run, write_rows, address):
    write_rows(("cy", "Which dentist?", "Lee", "0"))
    assert run("system=mcp", f"system.url={address}?user={{store}}").status == 3
    assert statuses() == ["ingest_tool_error"]


def test_tools_that_are_not_marked_must_be_listed(run, provider, write_rows):
    write_rows(ONE)
    run(*MCP, "system.env.FAULT=unmarked").refused("system.read_tools", "remember, recall")
    assert not provider.calls
    run(*MCP, "system.env.FAULT=unmarked", "system.read_tools=[recall]").ok()


@pytest.mark.parametrize(
    ("options", "phrase"),
    [
        ([], "Name the server"),
        ([f"system.command=[python,{SERVER},.]"], "could write into your real memory"),
        (["system.url=http://127.0.0.1:1/mcp"], "{store}"),
        (["system.command=[no-such-program,{store}]"], "there is no program no-such-program"),
        (["system.command=python server.py {store}"], "Write each word as an item"),
        (["system.command=[python,-c,pass,{store}]"], "Cannot use the MCP server"),
        ([f"system.url=http://127.0.0.1:{closed_port()}/{{store}}"], "Cannot use the MCP server"),
    ],
)
def test_a_server_that_cannot_be_used_is_refused_before_any_call(run, provider, options, phrase):
    run("system=mcp", *options).refused(phrase)
    assert not provider.calls


@pytest.mark.parametrize("words", [["--api-key", "sk-123"], ["--token=sk-123"], ["Authorization: Bearer sk-123"]])
def test_a_secret_in_the_command_is_not_recorded(words):
    command = ["server", "--sort-key", "date", *words, "{store}"]
    recorded = Composer().run(from_arguments(["system=mcp", f"system.command=[{','.join(command)}]"], sweep=False))
    assert "sk-123" not in str(recorded.settings()) and "sk-123" in str(recorded.system.secret_values)
    assert recorded.settings()["system"]["command"][:3] == command[:3]


def test_a_bundled_server_says_how_to_install_it(run, tmp_path):
    os.environ["MEMTRIAL_SYSTEMS"] = str(tmp_path / "none")
    run("system=mcp_memory").refused("memtrial systems install mcp_memory")
