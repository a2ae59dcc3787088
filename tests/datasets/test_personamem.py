import csv
import json
from collections import Counter
from pathlib import Path

import pytest
from support import metrics, needs_mirror, read_lines

from memtrial.config.compose import Composer
from memtrial.judges.personamem import PersonaMemJudge
from memtrial.pipeline.jobs import no_llm, run_to_end
from memtrial.records import Answer

OPTIONS = ["(a) Tea", "(b) Coffee, as ever", "(c) Milk", "(d) Juice"]


def write(*cuts, context="c1", persona="Persona: Ada"):
    said = [("system", persona), ("user", "User: I drink tea."), ("assistant", "Noted."), ("user", "FUTURE")]
    messages = [{"role": role, "content": text} for role, text in said]
    Path("shared_contexts_128k.jsonl").write_text(json.dumps({"c1": messages}))
    with Path("questions_128k.csv").open("w", newline="") as file:
        header = "persona_id question_id question_type user_question_or_message correct_answer all_options"
        rows = [
            [
                7,
                f"q{n}",
                "recall",
                "What do I drink?",
                ("(a)", "(b)")[n % 2],
                (json.dumps, str)[n % 2](OPTIONS),
                context,
                cut,
            ]
            for n, cut in enumerate(cuts)
        ]
        csv.writer(file).writerows([[*header.split(), "shared_context_id", "end_index_in_shared_context"], *rows])
    return ["dataset=personamem", "dataset.path=questions_128k.csv"]


def test_a_question_sees_only_the_messages_before_its_cut(memtrial):
    run = memtrial("run", *write(3, 4), "judge=personamem", "system=full_context", "out=a").ok()
    (line,) = read_lines("a/contexts.jsonl")
    seen = [
        [line["passages"][at] for at in line["contexts"][each["context"]]] for each in read_lines("a/answers.jsonl")
    ]
    early = ["system: Persona: Ada", "user: I drink tea.", "assistant: Noted."]
    assert seen == [early, [*early, "user: FUTURE"]]
    assert "lways choosing the longest option scores 50.00" in " ".join(run.out.split())


def test_every_cut_marks_the_shortest_for_the_prefix_cache_and_keeps_its_key(memtrial, paid, provider):
    long = {"persona": "Ada likes tea. " * 500}
    model = ["model=gpt-6-luna", paid[1], "judge=personamem"]
    memtrial("run", *write(4, **long), *model).ok()
    memtrial("run", *write(4, 2, 3, **long), *model).ok()
    _, *later = (call.body["messages"][0]["content"] for call in provider.calls)
    (marked,) = {part["text"] for parts in later for part in parts if "prompt_cache_breakpoint" in part}
    assert (len(later), marked.endswith("user: I drink tea.")) == (2, True)


def test_another_judge_is_said_not_to_give_the_benchmarks_score(memtrial):
    assert "judge=personamem" in memtrial("run", *write(4), "system=none").ok().out


def test_a_missing_context_is_refused(memtrial):
    memtrial("run", *write(4, context="c2")).refused("lacks the context c2")


@pytest.mark.parametrize(
    ("said", "score"),
    [
        ("Not (a). <final_answer>(c)</final_answer>", 1),
        ("<final_answer> C", 1),
        ("It is (c), a fine choice. <final_answer> none", 1),
        ("<final_answer>(c)<final_answer>(b)", 0),
        ("(a) (b) (c) (d)", 0),
        ("c is a good one", 0),
        ("Not mentioned", 0),
    ],
)
def test_a_reply_passes_if_it_names_just_the_gold(said, score):
    answer = Answer(id="", episode="", category="", question="", golds=("(c)",), answer=said, status="ok")
    assert run_to_end(PersonaMemJudge(name="personamem").score(answer, 0, no_llm)).value == score


@needs_mirror
def test_the_pinned_files_have_the_published_counts(memtrial, mirror):
    episodes = list(Composer().run(["dataset=personamem"]).dataset.episodes())
    questions = [question for episode in episodes for question in episode.questions]
    cuts = [{int(question.after) for question in episode.questions} for episode in episodes]
    assert (len(questions), len(episodes), len({episode.cluster for episode in episodes})) == (589, 37, 20)
    assert Counter(question.golds[0] for question in questions) == {"(a)": 143, "(b)": 146, "(c)": 158, "(d)": 142}
    assert (sum(map(len, cuts)), sum(map(sum, cuts))) == (222, 35_918)
    assert sum(len(episode.history.turns) for episode in episodes) == 6_425
    memtrial("run", "dataset=personamem", "judge=personamem", "system=none", "out=a").ok()
    assert metrics("a")["baselines"] == {"always choosing the longest option": pytest.approx(304 / 589)}
