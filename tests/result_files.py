"""Result files in others' layouts, about a small dataset of our own in LoCoMo's."""

import json
from pathlib import Path

import yaml
from support import conversation, locomo_file, stand_in_pin

TRAP = {"question": "What is Ada's dog called?", "category": 5, "adversarial_answer": "Mochi"}
WHEN = {"question": "When did Ada move?", "answer": 2021, "category": 2}
# The episode, the place in its list, the question, the gold, the prediction and the verdict.
ROWS = [
    (0, 0, "What is the cat called?", "Mochi", "Mochi", True),
    (0, 2, "When did Ada move?", "2021", "In 2020", False),
    (0, 3, "What is the cat called?", "Mochi", "It is Mochi", True),
    (1, 0, "Where does Bo live?", "Oslo", "Oslo", True),
    (1, 1, "What does Bo play?", "cello", "A string instrument", True),
]


def small_dataset():
    cat = ("What is the cat called?", "Mochi")
    second = conversation(("Where does Bo live?", "Oslo"), ("What does Bo play?", "cello"))
    return locomo_file(conversation(cat, TRAP, WHEN, cat), second)


def save(document, name="results.json"):
    Path(name).write_text(json.dumps(document), "utf-8")
    return name


def grouped(rows, key, row_of):
    groups = {}
    for row in rows:
        groups.setdefault(key.format(row[0]), []).append(row_of(*row))
    return groups


def zep(rows=ROWS):
    def row(episode, place, question, gold, said, verdict):
        return {"question": question, "answer": said, "golden_answer": gold, "grade": verdict, "category": 1}

    return grouped(rows, "locomo_experiment_user_{}", row)


def memobase(rows=ROWS):
    def row(episode, place, question, gold, said, verdict):
        return {"question": question, "answer": gold, "response": said, "llm_score": int(verdict), "category": "1"}

    return dict(reversed(grouped(rows, "{}", row).items()))


def community_row(episode, place, question, gold, said, verdict):
    row = {"question_id": f"locomo_{episode}_qa{place}", "question": question, "golden_answer": gold}
    return row | {"generated_answer": said, "llm_judgments": {"judgment_1": verdict}, "category": "1"}


def eval_results(rows=ROWS, **header):
    return {**header, "detailed_results": grouped(rows, "locomo_exp_user_{}", community_row)}


def mem0(rows=ROWS, **totals):
    evaluations = [
        {
            "question_id": f"conv{episode}_q{place}",
            "category": 1,
            "question": question,
            "ground_truth_answer": gold,
            "cutoff_results": {"top_50": {"judgment": "CORRECT" if verdict else "WRONG", "generated_answer": said}},
        }
        for episode, place, question, gold, said, verdict in rows
    ]
    return {"metrics_by_cutoff": {"top_50": {"overall": totals}}, "evaluations": evaluations}


def scored_run(memtrial, name, verdicts, *flags, said="x"):
    """A run folder from a list of verdicts for each episode. Each gold is "gold"."""
    records = [
        {"id": f"{e}-{n}", "e": e, "q": f"Question {e}-{n}?", "g": "gold", "p": said, "v": verdict}
        for e, episode in enumerate(verdicts)
        for n, verdict in enumerate(episode)
    ]
    columns = ("id=id", "episode=e", "question=q", "gold=g", "prediction=p", "verdict=v")
    memtrial("import", save(records), *(f"--map={column}" for column in columns), *flags, "--out", name).ok()
    return name


def pin(name, document):
    """A file of our own in the place of a pinned one."""
    sha256 = stand_in_pin("", json.dumps(document), "json")[0].split("'")[1]
    Path("conf/pin").mkdir(parents=True, exist_ok=True)
    Path(f"conf/pin/{name}.yaml").write_text(yaml.safe_dump({"url": "https://pins.invalid/x", "sha256": sha256}))
