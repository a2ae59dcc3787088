import pytest
from own_code import answers, statuses
from stand_in import tool_call
from support import read_lines
from tool_model import play, question, results, task

from memtrial.agents.notes import Notebook
from memtrial.agents.sessions import parts
from memtrial.records import Question, Turn


def do(notebook, command, asked=None, **arguments):
    return notebook.call("memory", {"command": command, **arguments}, asked).value


def test_the_six_commands():
    notes = Notebook()
    do(notes, "create", path="/memories/a/x.md", file_text="one\nthree\n", old_str="", insert_line=0)
    do(notes, "insert", path="/memories/a/x.md", insert_line=1, insert_text="too\n")
    do(notes, "str_replace", path="/memories/a/x.md", old_str="too", new_str="two")
    do(notes, "create", path="/memories/ab.md", file_text="kept")
    do(notes, "rename", old_path="/memories/a", new_path="/memories/b/")
    shown = do(notes, "view", path="/memories/b/x.md", view_range=[2, -1])
    assert [line.text for line in shown.passages] == ["2\ttwo", "3\tthree"]
    do(notes, "delete", path="/memories/b")
    assert notes.memories().value == ["/memories/ab.md: kept"]


@pytest.mark.parametrize(
    ("command", "arguments"),
    [
        ("create", {"path": "/memories/../etc/x", "file_text": ""}),
        ("create", {"path": "/memories_2/x", "file_text": ""}),
        ("create", {"path": "/memories", "file_text": ""}),
        ("create", {"path": "/memories/x/y", "file_text": ""}),
        ("create", {"path": "/memories/x"}),
        ("str_replace", {"path": "/memories/x", "old_str": "a", "new_str": ""}),
        ("insert", {"path": "/memories/x", "insert_line": 5, "insert_text": "b"}),
        ("rename", {"old_path": "/memories/y", "new_path": "/memories/x"}),
        ("delete", {"path": "/memories/"}),
        ("delete", {"path": "/memories/x", "asked": Question("", "", (), "")}),
    ],
)
def test_a_refused_command_changes_nothing(command, arguments):
    notes = Notebook()
    do(notes, "create", path="/memories/x", file_text="a a")
    assert do(notes, command, **arguments).error
    assert notes.memories().value == ["/memories/x: a a"]


def test_the_model_gets_each_dated_session_once_and_answers_from_its_notes(run, provider, write_rows):
    write_rows(("ada", "Which parrot?", "none", "0", "1"), ("ada", "What parrot?", "Zandrupel", "2", "2"))
    run("system=notes").ok()
    given = [
        task(call).strip().rpartition("\n\n")[2]
        for call in provider.calls
        if not question(call) + str(results(call) or "")
    ]
    assert [text.splitlines()[0] for text in given] == ["Date: 8 May 2023", "Date: 1 June 2023"]
    assert answers() == ["Not mentioned.", "2\tuser: My parrot is named Zandrupel."]
    assert len(read_lines("a/contexts.jsonl")[0]["memories"]) == 5


@pytest.mark.parametrize(
    ("ingests", "status"),
    [
        (lambda call: "Done.", "ingest_no_tool_call"),
        (lambda call: "<tool_call>memory</tool_call>", "ingest_calls_as_text"),
        (lambda call: "Done." if results(call) else tool_call(call, "memory", {"command": "create"}), "empty_store"),
    ],
)
def test_an_ingestion_that_stored_nothing_is_a_status(run, provider, ingests, status):
    provider.script = lambda call: play(call) if question(call) else ingests(call)
    assert run("system=notes").status == 3
    assert set(statuses()) == {status}
    provider.script = play
    if status != "empty_store":  # the server was at fault, so its replies are not replayed
        run("system=notes").ok()


def test_a_model_that_stores_nothing_of_the_first_session_is_reminded(run, provider, write_rows):
    write_rows(("bo", "Which dentist?", "Marsh", "0"))
    provider.script = lambda call: "Done." if len(call.messages) == 1 and not question(call) else play(call)
    run("system=notes").ok()
    assert "Marsh" in answers()[0]


def test_a_document_comes_in_long_parts_and_not_chunk_by_chunk():
    chunks = [Turn(str(n), "", f"{n:<1000}", None) for n in range(50)]
    assert [len(part.splitlines()) for part in parts(chunks)] == [32, 18]
