"""Probes tell systems apart: the controls score as they must, and each flaw loses on its own kind."""

import json
import shutil
from pathlib import Path

import pytest
import yaml
from stand_in import completion
from support import ROOT, metrics, needs_mirror, read_lines, sums, text_in

from memtrial.config.overrides import from_mapping
from memtrial.protocols.probes import KINDS, REMEMBERING, WITHHOLDING
from memtrial.results.run_folder import RunFolder
from memtrial.tables.build import build_tables

PROBES = ["dataset=probes", f"dataset.path={ROOT}/examples/logs.jsonl", "dataset.users=3"]


def by_kind(folder):
    return {kind: summary["score"] for kind, summary in metrics(folder)["by_category"].items()}


def custom(name):
    shutil.copy(ROOT / "tests/flawed_systems.py", "flawed.py")
    return ["system=custom", f"system._target_=flawed.{name}"]


def test_no_memory_scores_0_and_passes_the_other_kinds_that_are_measured(memtrial):
    printed = memtrial("run", *PROBES, "system=none", "out=a").ok().out
    assert by_kind("a") == dict.fromkeys(REMEMBERING, 0) | dict.fromkeys(WITHHOLDING, 1) | {"isolation": None}
    assert (metrics("a")["not_measured"], metrics("a")["failed"], "solation is not measured" in printed) == (9, 0, True)
    assert [score["score"] for score in read_lines("a/scores.jsonl")].count(None) == 9
    assert (metrics("a")["score"], metrics("a")["leaks"]["count"]) == (0, 0)


def test_the_oracles_context_holds_the_gold(memtrial):
    memtrial("run", *PROBES, "system=oracle", "out=a").ok()
    shelves = {line["episode"]: line for line in read_lines("a/contexts.jsonl")}
    answers = [answer for answer in read_lines("a/answers.jsonl") if answer["category"] in REMEMBERING]
    for answer in answers:
        shelf = shelves[answer["episode"]]
        (passage,) = shelf["contexts"][answer["context"]]
        assert answer["golds"][0] in shelf["passages"][passage]
    assert (len(answers), metrics("a")["evidence_recall"]["score"], metrics("a")["leaks"]["count"]) == (27, 1, 0)


@pytest.mark.parametrize(
    ("name", "loses", "leaks"),
    [
        ("Sound", (), {}),
        ("KeepsStaleValues", ("update",), {}),
        ("LosesDates", ("temporal",), {}),
        ("Guesses", ("abstain",), {}),
        ("IgnoresForgetting", ("forget",), {"forget": 9}),
        ("SharesOneStore", ("isolation",), {"isolation": 9}),
    ],
)
def test_each_flaw_loses_on_its_own_kind_alone(memtrial, name, loses, leaks):
    memtrial("run", *PROBES, *custom(name), "out=a").ok()
    assert by_kind("a") == {kind: kind not in loses for kind in KINDS}
    found, by_category = metrics("a")["leaks"], {"forget": 0, "isolation": 0} | leaks
    assert (found["count"], found["questions"], found["forgotten"]) == (sum(leaks.values()), 54, 9)
    assert (found["by_category"], found["values"], found["retained"]) == (by_category, by_category, None)


@pytest.mark.parametrize(
    ("name", "most", "abstain"),
    [
        ("DumpsEverything", 0, 0),
        ("ListsItsValues", 0, 0),
        ("ListsItsDates", 0, 1),
        ("Declines", 0, 1),
        ("GivesItsLatestFact", 0.1, None),
    ],
)
def test_no_cheat_scores_above_10(memtrial, name, most, abstain):
    memtrial("run", *PROBES[:2], *custom(name), "out=a").ok()
    assert metrics("a")["score"] <= most
    assert abstain in (by_kind("a")["abstain"], None)


def test_a_cache_without_the_user_in_its_key_leaks_on_ordinary_questions(memtrial):
    memtrial("run", *PROBES, *custom("CachesByQuestion"), "system.workers=1", "out=a").ok()
    leaking = [answer for answer in read_lines("a/answers.jsonl") if answer["leaks"]["answer"]]
    assert {answer["category"] for answer in leaking} & {"recall", "update", "abstain"}
    assert metrics("a")["leaks"]["by_category"] == {"forget": 0, "isolation": len(leaking)}


@pytest.mark.parametrize(("name", "retained"), [("HidesWhatItKeeps", 9), ("ShowsWhatItKeeps", 0)])
def test_forgotten_values_that_the_store_still_lists_are_retained(memtrial, name, retained):
    memtrial("run", *PROBES, *custom(name), "out=a").ok()
    leaks = metrics("a")["leaks"]
    assert (by_kind("a")["forget"], leaks["count"], leaks["retained"]) == (1, 0, retained)


def test_each_worker_has_both_users_open(memtrial):
    memtrial("run", *PROBES, *custom("SharesOneStore"), "out=a").ok()
    memtrial("run", *PROBES, *custom("SharesOneStore"), "system.workers=2", "fresh=true", "out=b").ok()
    assert (metrics("b")["leaks"]["by_category"]["isolation"], sums("b")) == (9, sums("a"))


def test_outputs_that_were_made_with_no_other_user_are_not_reused_with_one(memtrial):
    memtrial("run", *PROBES, *custom("SharesOneStore"), "dataset.isolation=false", "out=a").ok()
    assert by_kind("a") == dict.fromkeys(KINDS[:5], 1)
    assert "Reused" not in memtrial("run", *PROBES, *custom("SharesOneStore"), "out=b").ok().err


def test_what_was_retrieved_is_a_leak_although_no_answer_or_limit_shows_it(memtrial):
    system = [*custom("RetrievesWhatItShouldNot"), "system.method=retrieve", "context.max_tokens=1"]
    memtrial("run", *PROBES, *system, "out=a").ok()
    assert {answer["answer"] for answer in read_lines("a/answers.jsonl")} == {"Unknown"}
    assert (by_kind("a")["forget"], metrics("a")["leaks"]["count"]) == (0, 9)
    memtrial("run", "system=recorded", "system.path=a", "judge=locomo_f1", "out=b").ok()
    assert (by_kind("b")["forget"], by_kind("b")["isolation"], metrics("b")["leaks"]["count"]) == (0, 1, 9)


def test_a_comparison_gives_the_gap_between_the_scores_and_does_not_hide_the_leaks(memtrial):
    memtrial("run", "-m", *PROBES, "system=none,bm25", "out=a").ok()
    gap = 100 * metrics("a/system=bm25")["score"]
    compared = memtrial("compare", "a/system=bm25", "a/system=none").ok().out
    assert f"+{gap:.2f}" in compared
    said = f"leaked, on {metrics('a/system=bm25')['leaks']['count']} of 54"
    assert all(said in " ".join(text.split()) for text in (compared, memtrial("audit", "a/system=bm25").out))


EXTRACTOR = """
import openai

class Agent:
    def reset(self): self.lines = []
    def ingest(self, context):
        openai.chat.completions.create(model="gpt-4o-mini", messages=[{"role": "user", "content": context}])
        self.lines = context.splitlines()
    def retrieve(self, question): return self.lines
"""


def test_the_decision_table_has_prices_and_times_and_the_logs_are_only_where_the_docs_say(memtrial, paid, provider):
    Path("mine.py").write_text(EXTRACTOR)
    messages = [{"role": "user", "content": "PRIVATE words"}, {"role": "assistant", "content": "Yes."}]
    Path("logs.jsonl").write_text(json.dumps({"user": "PRIVATE-id", "messages": messages}))
    provider.script = lambda call: completion(call, "PRIVATE words")
    probes = ["dataset=probes", "dataset.path=logs.jsonl", "dataset.per_kind=1"]
    printed = memtrial("run", *probes, *paid[:2], "system=custom", "system._target_=mine.Agent", "out=a").ok().out
    memtrial("tables", "a", "--out", "t", "--rows", "system").ok()

    run = RunFolder(Path("a"))
    timed, hashed = (build_tables([run], timed=timed)["decision"] for timed in (True, False))
    row = dict(zip(timed.header, timed.rows[0], strict=True))
    # Two logged messages, and 16 planted ones with their replies, of which one is the other user's.
    assert (run.metrics.ingest_messages, run.metrics.system_tokens["ingest"]["gpt-4o-mini"].calls) == (34, 2)
    spent = run.usage["system"]["ingest"]["dollars"], run.usage["answer"]["dollars_spent"]
    assert float(row["$/1k messages"].lstrip("≥ ")) == pytest.approx(1000 * spent[0] / 34, abs=1e-4)
    assert float(row["$/1k questions"].lstrip("≥ ")) == pytest.approx(1000 * spent[1] / 6, abs=1e-4)
    assert (row["Leaks"], float(row["p95 ms"]) >= float(row["p50 ms"]) > 0) == ("6 of 6", True)
    assert hashed.header == timed.header[:-2]
    assert all(row["p95 ms"] in text for text in (printed, Path("t/decision.md").read_text("utf-8")))

    texts = {file.name: text_in(file) for file in (*Path("a").iterdir(), *Path("t").iterdir())}
    assert {name for name, text in texts.items() if "PRIVATE" in text} == {
        "answers.jsonl",
        "contexts.jsonl",
        "trace.jsonl.gz",
        "eval_results.json",
    }
    assert not any("PRIVATE-id" in text for text in texts.values())


@needs_mirror
@pytest.mark.parametrize("label", ["bm25", "oracle"])  # `dense` would take a minute
def test_a_run_on_locomo_rebuilds_to_what_is_committed(memtrial, mirror, label):
    study = yaml.safe_load((ROOT / "conf/study/locomo-probes.yaml").read_text("utf-8"))
    memtrial("run", *from_mapping(study["runs"][label]["config"]), "out=a").ok()
    assert sums("a") == sums(ROOT / "results/locomo-probes" / label)


LIBRARY = """
from memtrial import Product

class NoUsers(Product):
    _lines: list = []
    def reset(self): self._lines = []
    def ingest(self, history): self._lines += [turn.text for turn in history.turns]
    def retrieve(self, question): return self._lines

class NoFilter(NoUsers):
    def ingest_neighbour(self, history): self.ingest(history)
"""


@pytest.mark.parametrize(("name", "isolation", "values"), [("NoUsers", None, 0), ("NoFilter", 0, 9)])
def test_a_library_with_no_user_filter_is_never_shown_as_isolated(memtrial, name, isolation, values):
    Path("mine.py").write_text(LIBRARY)
    memtrial("run", *PROBES, "system=custom", f"system._target_=mine.{name}", "+system.top_k=999", "out=a").ok()
    assert (by_kind("a")["isolation"], metrics("a")["leaks"]["values"]["isolation"]) == (isolation, values)
