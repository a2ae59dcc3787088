"""How an outside system is taken through an episode: its answers, its questions at once, and its cuts."""

import json
import os
import shutil
import threading
from pathlib import Path

import pytest
from own_code import answers, events, statuses, write_agent, write_module
from stand_in import error
from support import conversation, locomo_file, metrics, read_lines, sums

FIXED_FILE = """
    def reset(self): Path("store").write_text("")
    def ingest(self, context): Path("store").write_text({})
    def retrieve(self, question): return [Path("store").read_text()]
"""
THREADS = """
    def __init__(self): self.client = __import__("openai").OpenAI()
    def query(self, question):
        return self.client.chat.completions.create(**request(question)).choices[0].message.content
"""
COROUTINES = """
    def __init__(self): self.client = __import__("openai").AsyncOpenAI()
    async def query(self, question):
        return (await self.client.chat.completions.create(**request(question))).choices[0].message.content
"""
TIMELINE = """
from memtrial import Dataset
from memtrial.datasets.histories import Session, chat
from memtrial.records import Episode, Question, Turn

class Rows(Dataset):
    def read(self):
        history = chat(Session(f"day {n}", [Turn(f"t{n}", "Ada", f"word{n}", None)]) for n in range(4))
        asked = [Question(f"q{n}", "Word?", ("word",), "c", after=after) for n, after in enumerate([None, "t0", "t2"])]
        yield Episode("e", history, tuple(asked))

class Again:
    def reset(self): self.turns = []
    def ingest(self, context, turns):
        self.turns += [turn.text for turn in turns]
        for turn in turns: note(turn.id)
    def retrieve(self, question):
        if len(self.turns) == 3 and os.environ.get("DIE"): os._exit(1)
        return self.turns

class Appending(Again):
    append = Again.ingest
"""
CUT = ["run", "dataset=custom", "dataset._target_=mine.Rows", "out=a"]


def words_seen():
    (line,) = read_lines("a/contexts.jsonl")
    texts = [" ".join(line["passages"][n] for n in context) for context in line["contexts"]]
    return [texts[row["context"]].count("word") for row in read_lines("a/answers.jsonl")]


@pytest.mark.parametrize("said", ["Ada: [thinking] my cat is Mochi", "[thinking] Mochi", "Mochi <reasoning> she says"])
def test_words_that_look_like_reasoning_are_kept_whole(memtrial, run, said):
    write_agent(f"def query(self, question): return {said!r}")
    memtrial(*run).ok()
    assert answers() == [said] * 3


def test_a_question_that_is_asked_on_two_dates_gets_two_answers(memtrial):
    write_agent("def query(self, question, date): return date.year")
    Path("own.csv").write_text("context,question,answer,date\nc,Year?,2020,2020-01-05\nc,Year?,2021,2021-01-05")
    run = ["run", "system=custom", "system._target_=mine.Agent", "dataset=file", "dataset.path=own.csv", "out=a"]
    for more in ([], ["fresh=false"]):
        memtrial(*run, *more).ok()
        assert answers() == ["2020", "2021"]


@pytest.mark.parametrize("stored", ["context", "say(context)"], ids=["verbatim", "reworded"])
def test_workers_that_share_a_store_stop_the_run_and_leave_nothing_to_reuse(memtrial, run, stored):
    write_agent(FIXED_FILE.format(stored))
    memtrial(*run, "system.workers=3").refused("share one store", "system.workers=1")
    assert not Path("a").exists()
    assert "Reused" not in memtrial(*run, "fresh=false").ok().err


@pytest.mark.parametrize("body", [THREADS, COROUTINES], ids=["threads", "coroutines"])
def test_questions_at_once_give_the_same_bytes_and_each_has_its_own_calls(memtrial, provider, run, body):
    write_agent(body)
    data = locomo_file(conversation(*((f"Question{'?' * 4 * n}", "x") for n in range(4))))
    together = threading.Barrier(4, timeout=60)
    provider.script = lambda call: (together.wait(), call.prompt)[1]
    memtrial(*run, *data, "system.concurrency=4").ok()
    before = sums("a")
    assert [row["prompt_tokens"] for row in read_lines("a/answers.jsonl")] == [2, 3, 4, 5]
    shutil.rmtree(os.environ["MEMTRIAL_CACHE"])
    provider.script = lambda call: call.prompt
    memtrial(*run, *data).ok()
    assert sums("a") == before


def test_at_once_a_call_of_another_client_is_the_episodes_and_its_failure_is_not_lost(memtrial, provider, run):
    write_agent("""
        def query(self, question):
            try: return say(question)
            except OSError: return "Sorry"
    """)
    data = locomo_file(conversation(*((f"Q{n}", "x") for n in range(5))))
    memtrial(*run, *data, "system.concurrency=2").ok()
    assert not any("query_tokens" in row for row in read_lines("a/answers.jsonl"))
    assert metrics("a")["system_tokens"]["query"]["gpt-4o-mini"]["calls"] == 5
    provider.script = lambda call: error(400, "no") if call.prompt == "Q3" else "x"
    assert memtrial(*run, *data, "system.concurrency=2", "trial=1").status == 3
    assert (statuses()[3], "Sorry" in answers()) == ("rejected", False)


@pytest.mark.parametrize(("name", "turns"), [("Appending", "t0 t1 t2 t3"), ("Again", "t0 t0 t1 t2 t0 t1 t2 t3")])
def test_no_question_sees_a_later_turn_and_append_takes_each_turn_once(memtrial, name, turns):
    write_module(TIMELINE)
    said = memtrial(*CUT, "system=custom", f"system._target_=mine.{name}").ok().err
    assert (words_seen(), events()) == ([4, 1, 3], turns.split())
    assert ("8 messages in place of 4" in said) == (name == "Again")


def test_after_a_crash_the_history_is_given_again_in_the_same_pieces(memtrial):
    write_module(TIMELINE)
    run = [*CUT, "system=custom", "system._target_=mine.Appending"]
    os.environ["DIE"] = "1"
    assert (memtrial(*run).status, statuses()) == (3, ["ok", "ok", "system_error"])
    del os.environ["DIE"]
    events()
    memtrial(*run, "fresh=false").ok()
    assert (words_seen(), events()) == ([4, 1, 3], ["t0", "t1", "t2"])


@pytest.mark.parametrize("system", ["full_context", "recent", "bm25"])
def test_a_built_in_system_sees_no_later_turn(memtrial, system):
    write_module(TIMELINE.replace('"Word?"', '"Ada?"'))
    memtrial(*CUT, f"system={system}").ok()
    assert words_seen() == [4, 1, 3]


def test_the_oracle_and_a_service_of_vectors_see_no_later_turn(memtrial, paid):
    write_module(TIMELINE.replace('"c", after', f'"c", {json.dumps(["t0"])}, after'))
    memtrial(*CUT, "system=oracle").ok()
    assert words_seen() == [1, 1, 1]
    memtrial(*CUT, "system=dense_api", paid[1]).ok()
    assert words_seen() == [4, 1, 3]
