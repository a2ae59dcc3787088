"""dataset=file and dataset=custom with evidence, cuts, and messages that have ids, sessions and times."""

import json
from pathlib import Path

import pandas
import pytest
from support import metrics

from memtrial.config.compose import Composer

CHAT = [
    {"id": "a", "role": "user", "content": "My cat is Mochi.", "date": "2025-01-05 09:00"},
    {"id": "b", "role": "assistant", "content": "Noted.", "date": "2025-01-05 11:30"},
    {"id": "c", "role": "user", "content": "Mochi, my cat, says hello.", "date": "2025-06-05 09:00"},
]
ROW = {"context": CHAT, "question": "Who is my cat?", "answer": "Mochi"}


def write(*rows):
    Path("own.jsonl").write_text("".join(json.dumps(ROW | row) + "\n" for row in rows))
    return ["dataset=file", "dataset.path=own.jsonl"]


def episode(options):
    (found,) = Composer().run(options).dataset.episodes()
    return found


def test_messages_with_times_make_a_session_for_each_day_and_keep_their_times():
    assert episode(write({})).history.text.splitlines() == [
        "=== Session 1 (2025-01-05 09:00) ===",
        "user: My cat is Mochi.",
        "[11:30] assistant: Noted.",
        "=== Session 2 (2025-06-05 09:00) ===",
        "user: Mochi, my cat, says hello.",
    ]


@pytest.mark.parametrize("dated", [True, False])
def test_named_sessions_hold_with_or_without_dates(dated):
    chat = [
        m | {"session": name, "date": m["date"] if dated else None} for m, name in zip(CHAT, (0, "x", "x"), strict=True)
    ]
    assert [turn.session for turn in episode(write({"context": chat})).history.turns] == [1, 2, 2]


@pytest.mark.parametrize("evidence", [[1, 2], "1, 2", '["1", "2"]'])
def test_positions_serve_as_ids_as_a_spreadsheet_writes_them(evidence):
    chat = [{"role": m["role"], "content": m["content"]} for m in CHAT]
    rows = [ROW | {"context": json.dumps(chat)} | row for row in ({"evidence": evidence, "after": 2}, {})]
    pandas.DataFrame(rows).to_csv("own.csv", index=False)
    questions = episode(["dataset=file", "dataset.path=own.csv"]).questions
    assert [(each.evidence, each.after) for each in questions] == [(("1", "2"), "2"), ((), None)]


def test_a_function_gives_evidence_and_is_told_of_what_is_not_used(memtrial):
    row = ROW | {"evidence": ["a"], "difficulty": 3, "context": [CHAT[0] | {"dia_id": 1}]}
    Path("mine.py").write_text(f"def rows():\n    yield {row}")
    said = memtrial("run", "dataset=custom", "dataset._target_=mine.rows", "system=oracle", "out=a").ok().err
    assert (metrics("a")["evidence_recall"]["score"], "'difficulty'" in said, "'dia_id'" in said) == (1, True, True)


def test_evidence_for_plain_text_is_named_as_unused(memtrial):
    options = write({"context": "My cat is Mochi.", "evidence": [{"quote": "Mochi"}]})
    assert "not used where the context is plain text: the column 'evidence'" in memtrial("run", *options).ok().err


def test_a_diagnosis_looks_for_the_gold_only_before_the_cut(memtrial):
    options = write(*({"question": "Who says hello?", "answer": "hello", "after": cut} for cut in "bc"))
    memtrial("run", *options, "system=none", "out=a").ok()
    assert json.loads(memtrial("diagnose", "a", "--json").ok().out)["classes"] == {
        "q1": "unknown",
        "q2": "not_retrieved",
    }


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"evidence": "z"}, "row 1: evidence: no message has the id 'z'"),
        ({"after": "z"}, "row 1: after: no message has the id 'z'"),
        ({"after": "a", "evidence": "c"}, "cannot see its evidence 'c'"),
        ({"after": "1", "context": "Plain text"}, "should be a list of messages"),
        ({"context": CHAT * 2}, "have the id 'a'"),
    ],
)
def test_an_id_that_names_no_one_message_is_refused(memtrial, row, message):
    memtrial("run", *write(row)).refused(message)
