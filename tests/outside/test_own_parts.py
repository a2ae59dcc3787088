"""A user's Memory, judge, metric, model and dataset run behind the router, as their plain class does."""

import os
from pathlib import Path

import pytest
import yaml
from own_code import answers, statuses, write_module
from stand_in import error
from support import conversation, locomo_file, metrics, read_lines, sums

PARTS = """
from memtrial import Dataset, Judge, Memory, Model
from memtrial.llm.messages import Outcome
from memtrial.records import Episode, History, Passage, Question
from memtrial.systems.base import dated

def swallowed(text):
    try: return say(text)
    except OSError: return "Sorry"

class Agent(Memory):
    def ingest(self, history):
        summary = swallowed(history.text)
        return lambda question: [Passage(summary)]
class Reader(Model):
    async def answer(self, question, context, prompt, ask): return Outcome("ok", swallowed(context))
class Grader(Judge):
    async def score(self, answer, repeat, ask): return Outcome("ok", len(swallowed(answer.id)) % 2)
def grade(question, answer, golds): return len(swallowed(golds[0])) % 2
def rows():
    for n in range(3):
        yield {"context": f"It is {n}.", "question": swallowed(f"Ask for {n}"), "answer": n}
class Rows(Dataset):
    def read(self):
        for n in range(3):
            yield Episode(f"e{n}", History((), ()), (Question(f"q{n}", swallowed(f"Ask {n}"), ("x",), "c"),))

class LastTurns(Memory):
    turns: int = 20
    def ingest(self, history):
        return lambda question: [dated(turn) for turn in history.turns[-self.turns :]]
class Whole(Memory):
    def ingest(self, history): return lambda question: history.transcript
class Twins(Dataset):
    def read(self):
        for n in range(3):
            yield Episode(f"e{n}", History((), ()), (Question("q1", "Who?", ("x",), "c"),))
"""
KINDS = {
    "Memory": ["system=custom", "system._target_=mine.Agent"],
    "Model": ["model=custom", "model._target_=mine.Reader"],
    "Judge": ["judge=custom", "judge._target_=mine.Grader"],
    "judge function": ["judge=custom", "judge._target_=mine.grade"],
    "metric": ["metrics.odd=mine.grade"],
    "Dataset": ["dataset=custom", "dataset._target_=mine.Rows"],
    "dataset function": ["dataset=custom", "dataset._target_=mine.rows"],
}


@pytest.fixture(params=KINDS)
def settings(request, run):
    write_module(PARTS)
    return [*KINDS[request.param], *run[5 if "ataset" in request.param else 3 :]]


def test_its_calls_are_bought_once_and_only_within_the_budget(memtrial, provider, settings):
    memtrial("estimate", *settings)
    assert memtrial("run", *settings, "budget=0").status in (2, 3)
    os.environ["MEMTRIAL_NO_CALLS"] = "1"
    assert (memtrial("run", *settings).status, provider.calls) == (3, [])
    del os.environ["MEMTRIAL_NO_CALLS"]
    assert "on 3 calls" in memtrial("run", *settings, "budget=1").ok().err
    before = sums("a")
    os.environ["MEMTRIAL_NO_CALLS"] = "1"
    assert "on 0 calls" in memtrial("run", *settings).ok().err
    assert (len(provider.calls), sums("a"), "Sorry" in Path("a/answers.jsonl").read_text()) == (3, before, False)


@pytest.mark.parametrize("kind", ["Memory", "Model"])
def test_what_makes_the_answers_has_its_tokens_in_the_metrics_and_no_failure_is_hidden(memtrial, provider, run, kind):
    write_module(PARTS)
    memtrial("run", *KINDS[kind], *run[3:]).ok()
    counts = [each["gpt-4o-mini"]["completion_tokens"] for each in metrics("a")["system_tokens"].values() if each]
    assert counts == [15]
    provider.script = lambda call: error(400, "no")
    assert memtrial("run", *KINDS[kind], *run[3:], "trial=1").status == 3
    assert {status.removeprefix("ingest_") for status in statuses()} == {"rejected"}


def test_a_memory_takes_a_label_and_a_limit_on_memories_which_spares_a_transcript(memtrial):
    write_module(PARTS)
    data = locomo_file(conversation(("Cat?", "Mochi"), turns=[f"Turn {n}" for n in range(30)]))
    run = ["run", "system=custom", *data, "context.max_memories=2", "+system.name=x", "out=a"]
    memtrial(*run, "system._target_=mine.LastTurns").ok()
    assert [text[-7:] for text in read_lines("a/contexts.jsonl")[0]["passages"]] == ["Turn 28", "Turn 29"]
    assert "name: x" in Path("a/config.yaml").read_text()
    memtrial(*run, "system._target_=mine.Whole").ok()
    assert read_lines("a/answers.jsonl")[0]["passages"] == 32


def test_questions_with_one_id_are_refused(memtrial):
    write_module(PARTS)
    memtrial("run", "dataset=custom", "dataset._target_=mine.Twins").refused("3 questions with the id 'q1'")


def test_a_judge_whose_process_dies_costs_one_verdict(memtrial, run):
    write_module("def grade(question, answer, golds): return os._exit(1) if golds == ['Bo'] else 1")
    assert memtrial("run", *KINDS["judge function"], *run[3:]).status == 3
    assert [row["score"] for row in read_lines("a/scores.jsonl")] == [1, None, 1]


def test_a_judge_function_may_start_a_loop_of_its_own_or_be_async(memtrial, run):
    write_module("""
        import asyncio
        async def later(question, answer, golds): return 0.5
        def grade(*arguments): return asyncio.run(later(*arguments))
    """)
    memtrial("run", *KINDS["judge function"], "metrics.later=mine.later", *run[3:]).ok()
    assert (metrics("a")["score"], metrics("a")["extra"]["later"]["score"], len(answers())) == (0.5, 0.5, 3)


def test_a_users_part_is_recorded_by_its_own_path_and_may_have_an_option_called_id(memtrial):
    write_module("from memtrial.systems.bm25 import BM25\nclass Agent(BM25):\n    id: str = 'x'")
    memtrial("run", "system=custom", "system._target_=mine.Agent", "+system.id=y", "dataset.limit=1", "out=a").ok()
    recorded = yaml.safe_load(Path("a/config.yaml").read_text())["system"]
    assert (recorded["_target_"], recorded["id"]) == ("mine.Agent", "y")
