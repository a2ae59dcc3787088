"""A user's own method, judge and dataset: paid for once, and run in parallel."""

import json
import os
import shlex
import shutil
import textwrap
import threading
import time
from pathlib import Path

import pytest
from own_code import answers, stages, study, write_agent
from stand_in import completion, error, events
from support import ROOT, metrics, read_json, read_lines, sums

from memtrial.results.run_folder import RunFolder

SUMMARIES = """
    def __init__(self, top_k=2): self.top_k = top_k
    def ingest(self, context): self.notes = [say(context), say(context), say("Tidy " + context)]
    def retrieve(self, question): return self.notes[: self.top_k]
"""


def is_probe(call):
    """Whether it comes of the test that two workers keep their memories apart."""
    return "Tell me something about yourself" in call.prompt


def test_a_grid_pays_for_ingestion_once_per_trial_and_shows_what_it_first_cost(memtrial, provider, run):
    write_agent(SUMMARIES)
    memtrial(*run, "-m", "+system.top_k=2,3", "trial=0,1").ok()
    assert len(provider.calls) == 2 * 9
    paid, replayed = (f"a/system.top_k={k},trial=0" for k in (2, 3))
    lines = [read_lines(f"{folder}/contexts.jsonl")[0] for folder in (paid, replayed)]
    assert lines[0]["passages"] == lines[1]["passages"][:2] == ["Reply 0", "Reply 1"]
    assert lines[0]["ingest_tokens"] == lines[1]["ingest_tokens"]
    assert lines[0]["ingest_tokens"]["gpt-4o-mini"]["completion_tokens"] == 15
    first, again = (read_json(f"{folder}/usage.json")["system"] for folder in (paid, replayed))
    assert (again["ingest"], again["spent"]["calls"], again["ingest_seconds"]) == (first["ingest"], 0, None)
    assert first["ingest"]["dollars"] > 0


def test_a_budget_below_one_ingestion_goes_further_each_time(memtrial, provider, run):
    write_agent(SUMMARIES)
    provider.script = lambda call: completion(call, "x", usage={"prompt_tokens": 1, "completion_tokens": 1, "cost": 1})
    assert [memtrial(*run, "dataset.limit=1", "budget=1.5").status for _ in range(3)] == [3, 3, 0]
    assert len(provider.calls) == 3


def test_streams_and_embeddings_replay(memtrial, provider, run):
    write_agent("""
        def query(self, question):
            post("embeddings", model="text-embedding-3-small", input=question)
            return post("chat/completions", stream=True, **request(question))
    """)
    provider.script = lambda call: None if call.embedding else events("One", f" {call.number}", None)
    memtrial(*run).ok()
    before = sums("a")
    assert "Spent $0.00 on 0 calls" in memtrial(*run).ok().err
    assert (len(provider.calls), sums("a"), "One" in answers()[0]) == (2, before, True)


def test_a_client_that_gives_up_and_retries_succeeds_and_pays_once(memtrial, provider, run):
    write_agent("""
        def query(self, question):
            try: return say(question, timeout=0.2)
            except OSError: return say(question)
    """)
    provider.script = lambda call: time.sleep(0.6) or "Ada"
    memtrial(*run, "dataset.limit=1").ok()
    assert (answers(), len(provider.calls)) == (["Ada"], 1)


def test_a_reply_that_gave_no_answer_is_not_replayed(memtrial, provider, run):
    write_agent("def query(self, question): return say(question)")
    provider.script = lambda call: "Ada" if call.number else "<think>Hm"
    assert [memtrial(*run, "dataset.limit=1").status for _ in range(2)] == [3, 0]


def test_a_reviewer_with_no_key_runs_the_code_and_gets_the_same_hashes(memtrial, provider, run):
    write_agent(SUMMARIES)
    study(provider)
    stages(memtrial)
    replies = Path("results/runs/a/answer-replies.jsonl")
    before = sums("results/runs/a"), replies.read_text()
    for entry, reused in (({}, True), ({"fresh": True}, False)):
        os.environ.pop("OPENAI_API_KEY", None)
        shutil.rmtree(os.environ["MEMTRIAL_CACHE"])
        study(provider, **entry)
        assert ("Reused" in stages(memtrial)) == reused
        assert (sums("results/runs/a"), replies.read_text(), len(provider.calls)) == (*before, 9)


def test_dvc_watches_what_the_system_and_the_judge_read(memtrial, provider, run):
    write_agent("def query(self, question): return Path('PROMPT.TXT'.lower()).read_text()")
    Path("grade.py").write_text("def grade(question, answer, golds): return float(open('mark.txt').read())")
    Path("prompt.txt").write_text("Ada")
    Path("mark.txt").write_text("1")
    study(provider, judge="custom", set={"judge": {"_target_": "grade.grade"}})
    stages(memtrial)
    for file, text in (("prompt.txt", "Bo"), ("mark.txt", "0.5"), ("grade.py", "grade = lambda q, a, g: 0.25")):
        memtrial("stage", "compose").ok()
        before = Path("results/settings/a.yaml").read_text()
        Path(file).write_text(text)
        stages(memtrial)
        assert Path("results/settings/a.yaml").read_text() != before
    assert (answers("results/runs/a"), metrics("results/runs/a")["score"]) == (["Bo"] * 3, 0.25)


def test_a_secret_reaches_the_class_and_no_file_and_neither_it_nor_a_name_is_in_a_key(memtrial, run):
    write_agent("def __init__(self, api_key): self.n = len(api_key)\ndef query(self, question): return self.n")
    memtrial(*run, "+system.api_key=sk-first").ok()
    assert not any("sk-first" in file.read_text() for file in Path("a").iterdir())
    assert "Reused 3" in memtrial(*run, "+system.api_key=sk-the-second", "+system.name=other", "fresh=false").ok().err
    assert (answers(), "name: other" in Path("a/config.yaml").read_text()) == (["8"] * 3, True)
    # The first release recorded it.
    Path("a/config.yaml").write_text(Path("a/config.yaml").read_text().replace("options: {}", "options: {key: sk-old}"))
    RunFolder(Path("a")).seal()
    memtrial("report", "a", "--out", "report.html").ok()
    assert "sk-old" not in Path("report.html").read_text() + memtrial(*run, "+system.api_key=sk-first").ok().err


def test_workers_run_at_once_and_give_the_same_bytes(memtrial, provider, run):
    write_agent(SUMMARIES)
    together = threading.Barrier(3, timeout=60)
    provider.script = lambda call: (is_probe(call) or together.wait(), call.prompt[-3:])[1]
    assert "for the whole run at this rate" in memtrial(*run, "system.workers=3").ok().err
    before = sums("a")
    shutil.rmtree(os.environ["MEMTRIAL_CACHE"])
    provider.script = lambda call: call.prompt[-3:]
    memtrial(*run, "+system.workers=1").ok()
    assert (sums("a"), sum(not is_probe(call) for call in provider.calls)) == (before, 18)


def test_the_carried_replies_do_not_show_how_many_workers_there_were(memtrial, provider, run):
    write_agent("""
        def ingest(self, context): say(context); self.note = context
        def query(self, question): return self.note
    """)
    carried = []
    for workers in (1, 3):
        together = threading.Barrier(workers, timeout=60)
        provider.script = lambda call, together=together: (is_probe(call) or together.wait(), "x")[1]
        for folder in (os.environ["MEMTRIAL_CACHE"], "results"):
            shutil.rmtree(folder, ignore_errors=True)
        study(provider, set={"system": {"_target_": "mine.Agent", "workers": workers}})
        stages(memtrial)
        carried.append(Path("results/runs/a/answer-replies.jsonl").read_text())
    assert carried[0] == carried[1]
    assert "Reused 3" in memtrial("stage", "answer", "a").ok().err
    assert read_json("results/runs/a/usage.json")["system"]["ingest"]["calls"] == 3


def test_code_that_is_edited_during_a_sweep_is_not_cached_as_the_old_code(memtrial, provider, run):
    write_agent("def query(self, question): say(question); return 'old'")
    provider.script = lambda call: write_agent("def query(self, question): return 'new'") or "x"
    result = memtrial(*run, "-m", "dataset.limit=1", "trial=0,1")
    assert (result.status, "was edited while this command ran" in result.err) == (3, True)


@pytest.mark.parametrize("method", ["ingest", "query"])
def test_only_the_reply_that_a_class_could_not_parse_is_bought_again(memtrial, provider, run, method):
    write_agent(f"query = str\ndef {method}(self, text): return say('First') + str(json.loads(say('Second')))")
    provider.script = lambda call: "{" if call.number == 1 else "1"
    assert [memtrial(*run, "dataset.limit=1").status for _ in range(3)] == [3, 0, 0]
    assert [call.prompt for call in provider.calls] == ["First", "Second", "Second"]


def test_a_fault_of_one_worker_marks_its_episode_alone(memtrial, provider, run):
    write_agent("""
        def ingest(self, context): time.sleep(600) if "Cy" in context else say(context)
        def query(self, question): return "Ada"
    """)
    provider.script = lambda call: error(400, "no") if "Bo" in call.prompt else "x"
    assert memtrial(*run, "system.workers=3", "system.ingest_timeout=3").status == 3
    assert [row["status"] for row in read_lines("a/answers.jsonl")] == ["ok", "ingest_rejected", "ingest_timeout"]


def test_a_dead_judge_is_found_before_the_workers_ingest(memtrial, provider, run, judged):
    write_agent(SUMMARIES)
    provider.script = lambda call: error(404, "model_not_found") if call.judging else "x"
    result = memtrial(*run, "system.workers=3", *judged[3:])
    assert (result.status, provider.answers, "judge cannot be used" in result.err) == (3, [], True)


def test_a_class_that_names_workers_is_not_left_waiting_for_the_value(memtrial, run):
    write_agent("def __init__(self, workers=1): self.n = workers\ndef query(self, question): return self.n")
    memtrial(*run, "system.workers=5").refused("system.workers is memtrial's own option")


@pytest.mark.parametrize("in_study", [False, True])
def test_estimate_gives_a_pilot_and_no_total(memtrial, provider, run, in_study):
    write_agent(SUMMARIES)
    study(provider, model="gpt-4o-mini")
    shown = memtrial("estimate", *([] if in_study else [*run[1:], "model=gpt-4o-mini"])).ok().out
    assert ("Dollars        unknown" in shown, "system._target_=mine.Agent " in shown) == (True, True)
    pilot = shlex.split(next(line for line in shown.splitlines() if "memtrial run" in line))
    assert "for all 3 episodes at this rate" in memtrial(*pilot[1:]).ok().err
    assert len(provider.calls) == 3 + 1


def test_a_judge_a_dataset_and_extra_metrics_are_functions(memtrial):
    Path("parts.py").write_text(
        textwrap.dedent("""
        def rows(count):
            for n in range(count):
                yield {"context": [{"role": "user", "content": f"It is {n}."}], "question": "What is it?", "answer": n}
        def grade(question, answer, golds, mark=1): return mark * (question == "What is it?")
        def short(question, answer, golds): return 0.25
        def broken(question, answer, golds): return 1 / int(golds[0])
        """)
    )
    data = ["dataset=custom", "dataset._target_=parts.rows", "+dataset.count=2"]
    run = ["run", *data, "judge=custom", "judge._target_=parts.grade", "out=a"]
    shown = memtrial(*run, "metrics.brevity=parts.short", "metrics.odd=parts.broken").ok()
    extra = metrics("a")["extra"]
    assert (metrics("a")["score"], extra["brevity"]["score"], extra["odd"]["questions"]) == (1, 0.25, 1)
    assert ("brevity" in shown.out, "ZeroDivisionError" in shown.err) == (True, True)
    memtrial(*run, "+judge.mark=7").refused("gave 7", "0 to 1")
    memtrial(*run, "+judge.size=7").refused("size")
    memtrial(*run, "+dataset.size=7").refused("parts.rows", "size")


@pytest.mark.parametrize(
    "source",
    [
        """
        from memtrial import Memory
        from memtrial.systems.base import dated
        class Agent(Memory):
            turns: int = 20
            def ingest(self, history):
                return lambda question: [dated(turn) for turn in history.turns[-self.turns :]]
        """,
        """
        from memtrial import Product
        class Agent(Product):
            top_k: int = 1
            turns: int = 20
            def reset(self): pass
            def ingest(self, history): self._turns = history.turns
            def retrieve(self, question): return [turn.text for turn in self._turns]
        """,
    ],
    ids=["Memory", "Product"],
)
def test_the_base_classes_work_from_the_study(memtrial, run, source):
    Path("mine.py").write_text(textwrap.dedent(source))
    memtrial(*run, "+system.turns=1").ok()
    assert metrics("a")["evidence_recall"]["score"] == 1
    Path("mine.py").write_text(textwrap.dedent(source).replace("for turn in", "for turn in () and"))
    memtrial(*run, "+system.turns=1").ok()
    assert metrics("a")["evidence_recall"]["score"] == 0


def test_a_dataset_a_model_and_a_judge_may_be_classes_that_read_files(memtrial, provider, paid):
    Path("parts.py").write_text(
        textwrap.dedent("""
        from memtrial import Dataset, LlmJudge, Model
        from memtrial.llm.messages import Message, Outcome, Request
        from memtrial.records import Episode, History, Question
        def read(name): return open(name + ".txt").read()
        class Rows(Dataset):
            def read(self): yield Episode("e", History((), ()), (Question("q", read("question"), ("x",), "c"),))
        class Reader(Model):
            async def answer(self, question, context, prompt, ask): return Outcome("ok", question + read("answer"))
        class Grader(LlmJudge):
            async def score(self, answer, repeat, ask):
                return await ask(Request((Message("user", read("judge")),), repeat), lambda reply: float(reply.text))
        """)
    )
    provider.script = lambda call: call.prompt
    options = {"dataset": {"_target_": "parts.Rows"}, "model": {"_target_": "parts.Reader"}}
    options |= {"judge": {"_target_": "parts.Grader", "model": "gpt-4o-mini"}, "provider": {"base_url": provider.url}}
    entry = {"dataset": "custom", "model": "custom", "judge": "custom", "system": "none", "set": options}
    Path("params.yaml").write_text(json.dumps({"runs": {"a": entry}}))
    for text in ("1", "0"):
        for name in ("question", "answer", "judge"):
            Path(f"{name}.txt").write_text(text)
        stages(memtrial)
        assert (answers("results/runs/a"), metrics("results/runs/a")["score"]) == ([text * 2], int(text))


def test_the_example_ranks_summaries_by_words_and_then_by_the_questions_date(memtrial, provider, paid):
    """tests/slow/test_walks.py runs its page, on data whose questions have no date."""
    shutil.copytree(ROOT / "examples", "examples")
    provider.script = lambda call: call.prompt.rpartition("\n")[2]
    said = [("I live in Oslo.", "2023-01-05"), ("I live in Lima.", "2023-06-05"), ("Tea is good.", "2023-09-05")]
    context = [{"role": "user", "content": text, "date": day} for text, day in said]
    asked = [("Where do I live?", "2023-02-01", "Oslo"), ("Where do I live today?", "2023-10-01", "Lima")]
    rows = [{"context": context, "question": text, "date": day, "answer": gold} for text, day, gold in asked]
    Path("own.json").write_text(json.dumps(rows))
    system = ["system=custom", "system._target_=examples.session_summaries.SessionSummaries", "+system.top_k=1"]
    memtrial("run", *system, paid[1], "dataset=file", "dataset.path=own.json", "out=a").ok()
    assert (metrics("a")["score"], len(read_lines("a/contexts.jsonl")[0]["memories"])) == (1, 3)
