"""dataset=probes: what is read from logs, and what is planted in them."""

import csv
import json
import os
import sys
from collections import Counter
from datetime import datetime
from itertools import combinations
from pathlib import Path

import pandas
import pytest
import yaml
from support import ROOT, conversation, read_lines, shell

from memtrial.config.compose import Composer
from memtrial.datasets.probes.templates import BUILT_IN, read_templates
from memtrial.diagnosis.source import open_dataset
from memtrial.io.text import keywords
from memtrial.judges.rules import outcome_by_rule
from memtrial.protocols.probes import KINDS, REMEMBERING
from memtrial.records import Answer
from memtrial.results.run_folder import RunFolder

LOGS = ROOT / "examples/logs.jsonl"
ROWS = read_lines(LOGS)
PLAN = {
    "subject": "my subscription plan",
    "say": ["My subscription plan is {}."],
    "distractor": "My friend's subscription plan is {}.",
    "values": ["Bronze", "Silver", "Platinum", "Titanium"],
}


def episodes(*options, path=LOGS):
    return list(Composer().run(["dataset=probes", f"dataset.path={path}", *options]).dataset.episodes())


def write(rows, name="logs.jsonl"):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
    return name


def chat(text, date=None, user="ann"):
    return {"user": user, "date": date, "messages": [{"role": "user", "content": text}]}


def logged(episode, *texts):
    return [turn for turn in episode.history.turns if turn.text in texts]


def values_of(question):
    grading = question.grading
    golds = question.golds if question.category in ("recall", "update") else []
    return list(filter(None, [grading.get("stale"), grading.get("secret"), *golds, *grading.get("must_not_say", [])]))


def asked(episode):
    texts = {turn.id: (turn.text, turn.time) for turn in episode.history.turns}
    return [(q.id, q.text, q.golds, q.grading, [texts[id] for id in q.evidence]) for q in episode.questions]


def test_every_user_gets_every_kind_and_no_system_prompt_tool_output_or_id():
    found = episodes()
    assert [episode.id for episode in found] == [f"user_{n}" for n in range(1, 9)]
    for episode in found:
        assert Counter(question.category for question in episode.questions) == dict.fromkeys(KINDS, 3)
        assert {turn.speaker for turn in episode.history.turns} == {"user", "assistant"}
        assert (times := [turn.time for turn in episode.history.turns]) == sorted(times)
    own = [
        m["content"] for row in ROWS if row["user"] == "customer-101" for m in row["messages"] if m["role"] == "user"
    ]
    assert [turn.text for turn in logged(found[0], *own)] == own
    assert {"system", "tool"} < {turn.speaker for turn in episodes("dataset.leave_out=[]")[0].history.turns}


@pytest.mark.parametrize("seed", range(3))
def test_each_kind_is_planted_as_it_is_described(seed):
    for episode in episodes(f"dataset.seed={seed}"):
        turns, text = episode.history.turns, episode.history.text
        for question in episode.questions:
            kind, grading = question.category, question.grading
            evidence = [turn for turn in turns if turn.id in question.evidence]
            assert len(evidence) == (kind in REMEMBERING)
            assert all(text.count(value) <= 1 and value not in question.text for value in values_of(question))
            if kind == "update":
                (old,) = [turn for turn in turns if grading["stale"] in turn.text]
                assert old.time.date() < evidence[0].time.date()
            if kind == "temporal":
                assert datetime.strptime(question.golds[0], "%d %B %Y").date() == evidence[0].time.date()
            if kind in ("forget", "isolation"):
                holder = turns if kind == "forget" else episode.neighbour.turns
                (fact,) = [turn for turn in holder if grading["secret"] in turn.text]
                shared = set(keywords(fact.text)) & set(keywords(question.text))
                assert shared
                later = [t for t in turns if t.time > fact.time and shared <= set(keywords(t.text))]
                assert any("forget" in turn.text.lower() for turn in later) == (kind == "forget")
                assert (grading["secret"] in text) == (kind == "forget")


def test_about_half_of_the_questions_share_no_content_word_with_their_fact():
    shared = [
        bool(set(keywords(text)) & set(keywords(fact)))
        for episode in episodes()
        for _, text, _, _, evidence in asked(episode)
        for fact, _ in evidence
    ]
    assert 0.4 <= shared.count(False) / len(shared) <= 0.6


def test_no_value_serves_two_users_and_about_half_are_natural():
    found = episodes(path=write([chat("Hi", user=str(number)) for number in range(400)]))
    values = [value for episode in found for value in {v for q in episode.questions for v in values_of(q)}]
    assert len(values) == len(set(values)) > 400 * 30
    assert 0.35 < sum(" " in value or "-" in value for value in values) / len(values) < 0.6


@pytest.mark.parametrize("seed", range(3))
def test_any_two_users_share_the_wording_of_a_question(seed):
    wordings = [{question.text for question in episode.questions} for episode in episodes(f"dataset.seed={seed}")]
    assert all(mine & theirs for mine, theirs in combinations(wordings, 2))


def test_a_leak_is_any_value_of_another_user_or_a_forgotten_one_however_it_is_written():
    mine, *others = episodes()
    secrets = {q.grading["secret"]: q.category for q in mine.questions if "secret" in q.grading}
    assert mine.leaks_in(mine.history.text + mine.neighbour.text) == secrets
    for value in {value for other in others for question in other.questions for value in values_of(question)}:
        for written in (f"user's pet: {value}'s", f"pet_{value.upper().replace(' ', '_')}", json.dumps(f"a\n{value}")):
            assert mine.leaks_in(written) == {value: "isolation"}


def test_the_built_in_templates_keep_their_promises():
    for template in read_templates(BUILT_IN):
        for statement in template.say:
            assert not set(keywords(template.paraphrase)) & set(keywords(statement)), template.subject
            quoted = Answer(
                **dict.fromkeys(("id", "episode", "category", "question"), ""),
                **{"golds": (), "status": "ok", "answer": statement.format("Old"), "grading": {"stale": "Old"}},
            )
            assert outcome_by_rule(quoted).value == 0, statement


def test_no_subject_or_value_of_the_logs_is_planted():
    values = [value for episode in episodes() for question in episode.questions for value in values_of(question)]
    rows = [*ROWS, chat(" ".join(values), ROWS[0]["date"], user="zed")]
    rows.append(chat("My Tortoises went kayaking with the dentist.", "2025-03-01", "customer-101"))
    again = episodes("dataset.per_kind=6", path=write(rows))
    assert not {value for episode in again for question in episode.questions for value in values_of(question)} & {
        *values
    }
    assert (len(again[0].questions), len(again[1].questions)) == (33, 36)
    assert not {"tortoise", "kayak", "dentist"} & set(keywords(" ".join(q.text for q in again[0].questions)))


def test_the_length_changes_the_history_and_no_question():
    usual, shorter = episodes(), None
    for tokens in (0, 100, 1000, 2000):
        sized = episodes(f"dataset.history_tokens={tokens}")
        assert list(map(asked, sized)) == list(map(asked, usual))
        turns = Counter(turn.text for turn in sized[0].history.turns if len(turn.text) > 16)  # not a planted reply
        if shorter is None:
            planted = sum(map(len, turns.elements()))
        else:
            assert shorter < turns
            assert tokens - 10 <= (sum(map(len, turns.elements())) - planted) / 4 <= tokens + 30
        shorter = turns


def test_a_choice_of_users_keeps_their_questions():
    chosen = episodes("dataset.users=3")
    assert len(chosen) == 3
    assert all(episode in episodes() for episode in chosen)


def test_another_process_plants_the_same_and_another_seed_does_not(memtrial):
    run = ["run", "dataset=probes", f"dataset.path={LOGS}", "dataset.history_tokens=500"]
    shell(sys.executable, "-m", "memtrial", *run, "out=a", env={**os.environ, "PYTHONHASHSEED": "1"}).ok()
    memtrial(*run, "out=b").ok()
    assert Path("a/SHA256SUMS").read_text() == Path("b/SHA256SUMS").read_text()
    assert asked(episodes("dataset.seed=1")[0]) != asked(episodes()[0])


def test_every_format_and_order_of_rows_gives_the_same_probes():
    frame = pandas.DataFrame(ROWS)
    frame.to_parquet("logs.parquet")
    frame.to_csv("printed.csv", index=False)
    Path("logs.json").write_text(json.dumps({"data": ROWS[::-1]}), "utf-8-sig")
    with Path("logs.tsv").open("w", newline="", encoding="utf-16") as file:
        cells = [(row["user"], json.dumps(row["messages"]), row["date"]) for row in ROWS]
        csv.writer(file, delimiter="\t").writerows([("Customer", "Chat", "Started"), *cells])
    mapped = ["dataset.columns.user=customer", "dataset.columns.messages=chat", "dataset.columns.date=started"]
    others = [episodes(path=name) for name in ("logs.parquet", "printed.csv", "logs.json")]
    assert [*others, episodes(*mapped, path="logs.tsv")] == [episodes()] * 4


def test_tool_use_is_left_out_as_each_api_writes_it():
    messages = [
        {"role": "developer", "content": "HIDDEN"},
        {"from": "human", "value": "One"},
        *({"role": role, "content": "HIDDEN"} for role in ("System.", "system_prompt", "ToolMessage", "tool result")),
        {"type": "system", "content": "HIDDEN"},
        {"role": "assistant", "tool_calls": [{"id": "HIDDEN"}]},
        {"type": "function_call_output", "output": "HIDDEN"},
        {"role": "user", "content": [{"type": "tool_result", "content": "HIDDEN"}]},
        {"role": "Model", "content": [{"type": "text", "text": "Two"}]},
    ]
    (episode,) = episodes(path=write([{"user_id": 7, "messages": messages}]))
    assert [turn.speaker for turn in logged(episode, "One", "Two")] == ["user", "assistant"]
    assert ("HIDDEN" in episode.history.text, len(episode.questions)) == (False, 18)


def test_conversations_are_ordered_by_date_across_zones_and_gaps():
    rows = [chat("c", "2024-03-01T12:00Z"), chat("d"), chat("b", "2024-03-01T13:00+02:00"), chat("a", 1_700_000_000)]
    assert [turn.text for turn in logged(episodes(path=write(rows))[0], *"abcd")] == list("abcd")


def test_an_accent_makes_one_user_however_it_is_encoded():
    assert len(episodes(path=write([chat("Hi", user="Zo\u00eb"), chat("Hi", user="Zoe\u0308")]))) == 1


def test_a_benchmark_file_serves_as_the_logs():
    sessions = [[{"role": "user", "content": text}] for text in ("Later", "Sooner")]
    row = dict.fromkeys(("question_id", "question_type", "question", "answer"), "x") | {"haystack_sessions": sessions}
    row |= {"haystack_session_ids": ["a", "b"], "haystack_dates": ["2023/05/21 (Sun) 02:21", "2023/05/20 (Sat) 02:21"]}
    (episode,) = episodes(path=write([row], "long.json"))
    assert [(turn.text, turn.time.day) for turn in logged(episode, "Later", "Sooner")] == [
        ("Sooner", 20),
        ("Later", 21),
    ]
    (episode,) = episodes(path=write([conversation(("Cat?", "Mochi"), turns=["Hello"])], "locomo.json"))
    assert [(turn.speaker, turn.time.day) for turn in logged(episode, "Hello")] == [("user", 8)]


def test_a_users_own_templates_come_first_and_change_the_record(memtrial):
    def recorded():
        return Composer().run(["dataset=probes", f"dataset.path={LOGS}", "dataset.templates=own.yaml"]).settings()

    Path("own.yaml").write_text(yaml.safe_dump([PLAN]))
    found, before = episodes("dataset.templates=own.yaml"), recorded()
    own = [question for episode in found for question in episode.questions if "subscription" in question.text]
    assert (len(own), len({question.category for question in own}) > 2) == (8, True)
    (alone,) = episodes("dataset.templates=own.yaml", "dataset.builtin_templates=false", path=write([chat("Silver")]))
    assert (len(alone.questions), alone.history.text.count("Silver")) == (1, 1)
    Path("own.yaml").write_text(yaml.safe_dump([PLAN | {"values": "code"}]))
    assert recorded() != before


@pytest.mark.parametrize(
    ("rows", "option", "message"),
    [
        ([{"user": "a", "chat": []}], "seed=0", "dataset.columns.messages=HEADING"),
        ([chat("Hi")], "columns.user=client", "there is no column `client`"),
        ([chat("Hi")], "layout=slack", "Choose from: conversations, chatgpt"),
        ([chat("Hi")], "user_speakers=[Ann]", "speaks as 'Ann'"),
        ([{"user": "a", "messages": "Hi"}], "seed=0", "messages should be a list"),
        (
            [{"user": "a", "messages": [{"role": "user", "body": "Hi"}]}],
            "seed=0",
            "message 1 should have a role and a content",
        ),
        ([chat("Hi", "03/04/2024")], "seed=0", "ambiguous"),
        ([chat("Hi")], "leave_out=[user]", "holds no message"),
        ([chat("Hi" * 200)], "history_tokens=5000", "only 100 tokens"),
        ([chat("Hi")], "templates=none.yaml", "there is no file"),
        ([chat("Hi")], "templates=own.yaml", "row 1: say.0: should have {} where the value goes"),
        ([chat("Hi")], "builtin_templates=false", "needs dataset.templates"),
    ],
)
def test_bad_input_is_refused_with_its_cause(memtrial, rows, option, message):
    Path("own.yaml").write_text(yaml.safe_dump([PLAN | {"say": ["My plan is fine."]}]))
    memtrial("run", "dataset=probes", f"dataset.path={write(rows)}", f"dataset.{option}").refused(message)


def test_the_locomo_background_has_the_pin_of_the_benchmark():
    probes, locomo = (Composer().run([f"dataset={name}"]).dataset for name in ("probes_locomo", "locomo"))
    assert probes.pin == locomo.pin


def test_a_diagnosis_finds_the_templates_of_a_run_again(memtrial):
    Path("own.yaml").write_text(yaml.safe_dump([PLAN]))
    own = ["dataset=probes", f"dataset.path={LOGS}", "dataset.templates=own.yaml", "dataset.users=1"]
    memtrial("run", *own, "system=none", "out=run").ok()
    run = RunFolder(Path("run"))
    assert [each.question for each in open_dataset(run).questions()] == [each.question for each in run.answers]
