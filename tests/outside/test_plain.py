"""A user's own class as the system under test."""

import shutil
import textwrap
from pathlib import Path

import pytest
from support import MEMTRIAL, ROOT, conversation, locomo_file, metrics, read_json, read_lines, shell, sums

BASE = """
import asyncio, os, signal, sys, time
from pathlib import Path

def note(event):
    with open("../events", "a") as log:
        print(event, file=log)

class Base:
    def reset(self): self.context = None
    def ingest(self, context):
        note("ingest")
        self.context = context
"""
RUN = ["run", "system=custom", "system._target_=mine.Agent", "out=a"]


def write_agent(body):
    Path("mine.py").write_text(BASE + "\nclass Agent(Base):\n" + textwrap.indent(textwrap.dedent(body), "    "))


def ingests():
    count = Path("../events").read_text().count("ingest") if Path("../events").exists() else 0
    Path("../events").write_text("")
    return count


def statuses():
    return [answer["status"] for answer in read_lines("a/answers.jsonl")]


@pytest.fixture
def data():
    first = conversation(("Cat?", "Mochi"), ("Bad?", "Mochi"), ("Pet?", "Mochi"))
    return locomo_file(first, conversation(("Dog?", "Rex"), turns=["Rex"]))


def test_the_example_answers_or_retrieves_and_tables_say_which(memtrial):
    shutil.copytree(ROOT / "examples", "examples")
    run = ["run", "-m", "system=custom", "system._target_=examples.keyword_agent.KeywordAgent", "+system.keep=3"]
    shown = memtrial(*run, "system.method=query,retrieve", "out=a").ok().out
    assert [line.split()[1] for line in shown.splitlines() if line.startswith("system.")] == ["answers", "retrieves"]
    answers, retrieves = metrics("a/system.method=query"), metrics("a/system.method=retrieve")
    assert answers["score"] > 0.5
    assert (answers["evidence_recall"]["score"], answers["lengths"]["mean_context_tokens"]) == (None, None)
    assert retrieves["lengths"]["mean_passages"] == 3
    assert 0.5 < retrieves["evidence_recall"]["score"] < 1
    memtrial("tables", "a", "--out", "t").ok()
    memtrial("export", "a/system.method=query", "--format", "answer_results", "--out", "x").ok()


def test_an_async_agent_keeps_one_loop_and_prints_no_part_of_the_result(data):
    write_agent("""
        async def reset(self): self.loop = asyncio.get_running_loop()
        async def query(self, question):
            print("chatter")
            assert self.loop is asyncio.get_running_loop()
            await asyncio.sleep(0.01)
            return self.context
    """)
    result = shell(*MEMTRIAL, *RUN, *data).ok()
    assert ("chatter" in result.out + result.err, metrics("a")["score"]) == (False, 1)
    times = read_json("a/usage.json")["system"]
    assert times["query_seconds"] >= 0.04
    assert times["episodes"]["locomo_1"]["ingest_seconds"] > 0


@pytest.mark.parametrize(
    ("fault", "status", "warning", "ingested"),
    [
        ("raise KeyError('oops')", "system_error", "KeyError: 'oops' (mine.py, line", 2),
        ("sys.exit(1)", "system_error", "SystemExit", 2),
        ("return {'text': 'x'}", "system_error", "not dict", 2),
        ("return ' '", "empty", "", 2),
        ("os._exit(1)", "system_error", "process ended", 3),
        ("time.sleep(600)", "system_timeout", "system.query_timeout", 3),
    ],
)
def test_a_fault_costs_one_question_and_only_its_episode_is_redone(memtrial, data, fault, status, warning, ingested):
    write_agent(f"""
        def query(self, question):
            if question == "Bad?" and not Path("../mended").exists():
                {fault}
            return self.context
    """)
    result = memtrial(*RUN, *data, "system.query_timeout=2")
    assert (result.status, statuses(), ingests()) == (3, ["ok", status, "ok", "ok"], ingested)
    assert warning in result.err
    Path("../mended").touch()
    memtrial(*RUN, *data, "fresh=false").ok()
    assert (ingests(), metrics("a")["score"]) == (1, 1)


@pytest.mark.parametrize(("fault", "status"), [("1 / 0", "ingest_error"), ("time.sleep(600)", "ingest_timeout")])
def test_a_failed_ingest_marks_its_episode_alone(memtrial, data, fault, status):
    write_agent(f"""
        def ingest(self, context):
            if "Mochi" in context:
                {fault}
        def query(self, question): return "Rex"
    """)
    assert memtrial(*RUN, *data, "system.ingest_timeout=2").status == 3
    assert statuses() == [status] * 3 + ["ok"]


def test_finished_episodes_survive_kill_9_and_an_edit_reruns_all(memtrial, data):
    write_agent("""
        def query(self, question):
            if question == "Dog?" and not Path("../mended").exists():
                os.kill(os.getppid(), signal.SIGKILL)
                time.sleep(600)
            return self.context
    """)
    assert shell(*MEMTRIAL, *RUN, *data, timeout=120).status == -9, "and the agent's process ends too"
    Path("../mended").touch()
    ingests()
    memtrial(*RUN, *data).ok()
    before = sums("a")
    assert ingests() == 1
    memtrial(*RUN, *data, "fresh=false").ok()
    assert (ingests(), sums("a")) == (0, before)
    Path("mine.py").write_text(Path("mine.py").read_text() + "# edited")
    memtrial(*RUN, *data, "fresh=false").ok()
    assert ingests() == 2


def test_an_edit_to_a_helper_on_the_agents_own_import_path_reruns_it(memtrial, data):
    Path("lib").mkdir()
    write_agent("""
        sys.path.insert(0, "lib")
        def query(self, question):
            import helper
            return helper.ANSWER
    """)
    for answer, score in (("Rex", 0.25), ("Mochi", 0.75)):
        Path("lib/helper.py").write_text(f"ANSWER = {answer!r}")
        memtrial(*RUN, *data, "fresh=false").ok()
        assert metrics("a")["score"] == score


def test_a_new_row_ingests_only_its_own_episode_and_a_repeated_question_is_asked_once(memtrial):
    write_agent("def query(self, question): return str(time.time())")
    for rows, ingested in (("b,q,x\nb,q,x\nc,q,x", 2), ("a,q,x\nb,q,x\nb,q,x\nc,q,x", 1)):
        Path("own.csv").write_text(f"context,question,answer\n{rows}")
        memtrial(*RUN, "dataset=file", "dataset.path=own.csv", "fresh=false").ok()
        assert (ingests(), len({answer["answer"] for answer in read_lines("a/answers.jsonl")})) == (
            ingested,
            rows.count("\n"),
        )


def test_what_is_retrieved_goes_to_our_model_and_is_kept_for_the_next(memtrial, data, paid, provider):
    write_agent("def retrieve(self, question): return [] if question == 'Bad?' else ['${a}', 'b']")
    assert "What your system spends" in memtrial("estimate", *RUN[1:], *data, *paid[:2]).ok().out
    assert ingests() == 0
    memtrial(*RUN, *data, *paid[:2]).ok()
    assert "${a}\nb\n\nQuestion: Cat?" in memtrial("prompt", *RUN[1:], *data).ok().out
    memtrial(*RUN, *data, *paid[:2], "model.name=other", "fresh=false").ok()
    assert (ingests(), len(provider.calls), statuses()) == (2, 8, ["ok"] * 4)


@pytest.mark.parametrize(
    ("body", "more", "phrases"),
    [
        ("pass", [], ["has no query", "retrieve(question)"]),
        ("def query(", [], ["cannot import mine.Agent", "SyntaxError"]),
        ("query = str", ["system._target_=mine.Other"], ["Other"]),
        ("query = str", ["system._target_=mine.py"], ["not a file, as in mine.Agent"]),
        ("query = str", ["+system.size=3"], ["Cannot make a mine.Agent", "takes no arguments"]),
        ("query = str", ["system.size=3"], ["+system.size=VALUE"]),
        ("query = str", ["model=gpt-4o-mini"], ["would be ignored"]),
        ("query = str", ["system.method=retrieve"], ["has no retrieve"]),
    ],
)
def test_a_class_that_cannot_be_used_is_refused(memtrial, body, more, phrases):
    write_agent(body)
    memtrial(*RUN, *more).refused(*phrases)
    assert not Path("a").exists()


def test_a_method_gets_turns_and_the_date_and_the_run_keeps_its_sources_and_memories(memtrial, data):
    write_agent("""
        def ingest(self, context, turns):
            self.notes = [{"text": f"{t.speaker} {t.session} {t.time:%F}", "sources": [t.id]} for t in turns]
        def retrieve(self, question, date): return [*self.notes, str(date)]
        def memories(self): return [*self.notes, "more"]
    """)
    for _ in range(2):  # the second time from the cache
        memtrial(*RUN, *data, "fresh=false").ok()
        line = read_lines("a/contexts.jsonl")[0]
        assert (line["passages"], line["sources"]) == (["Ada 1 2023-05-08", "None"], [["D1:1"], None])
        assert line["memories"] == [{"text": "Ada 1 2023-05-08", "sources": ["D1:1"]}, {"text": "more"}]
        assert (metrics("a")["evidence_recall"]["score"], read_lines("a/answers.jsonl")[0]["evidence"]) == (1, ["D1:1"])
    write_agent("def query(self, question, *, date): return date.isoformat()\ndef memories(self, user): pass")
    own = [*RUN, "dataset=file", "dataset.path=own.csv"]
    Path("own.csv").write_text("context,question,answer,date\nc,q,x,2023/05/30 (Tue) 23:40")
    assert "memories()" in memtrial(*own).ok().err
    assert read_lines("a/answers.jsonl")[0]["answer"] == "2023-05-30T23:40:00"
    Path("own.csv").write_text("context,question,answer,date\nc,q,x,1/2/2023")
    memtrial(*own).refused("question q1", "ambiguous")
