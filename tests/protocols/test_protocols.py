"""A benchmark's own rules and a part's role, as general code finds them from a run folder."""

import json
import shutil
import sys
from pathlib import Path

import pytest
import yaml
from support import ROOT, metrics, read_json

from memtrial.errors import UsageError
from memtrial.results.config import DatasetRecord, SystemRecord
from memtrial.results.run_folder import RunFolder
from memtrial.systems.none import NoMemory

QUIZ = '''
from memtrial.datasets.base import Dataset
from memtrial.records import Episode, History, Passage, Question


class Quiz(Dataset):
    """In each episode the history holds the gold of three easy questions and one medium one, but not the hard one."""

    def read(self):
        for episode in "ab":
            golds = [("easy", "green")] * 3 + [("medium", "green"), ("hard", "purple")]
            questions = tuple(
                Question(f"{episode}{n}", f"What colour is the sky {n}?", (gold,), category)
                for n, (category, gold) in enumerate(golds)
            )
            yield Episode(episode, History((), (Passage("The sky is green."),)), questions)

    sha256 = property(lambda self: "0" * 64)
'''
AVERAGE = {"name": "balanced", "groups": {"simple": ["easy", "medium"]}, "weights": {"hard": 3}}


def write_conf(name, text):
    (path := Path("conf", name)).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def add_quiz(aggregation):
    Path("quiz.py").write_text(QUIZ)
    write_conf("dataset/quiz.yaml", yaml.safe_dump({"_target_": "quiz.Quiz", "aggregation": aggregation}))


@pytest.fixture(autouse=True)
def own_modules(monkeypatch, memtrial):
    monkeypatch.syspath_prepend(Path.cwd())
    yield
    sys.modules.pop("quiz", None)


def test_a_new_dataset_with_its_own_average_takes_two_files_and_is_read_without_them(memtrial):
    add_quiz(AVERAGE)
    for system in ("full_context", "none"):
        memtrial("run", "dataset=quiz", f"system={system}", f"out={system}").ok()
    found = metrics("full_context")
    assert (found["score"], found["question_mean"], found["aggregation"]) == (0.25, 0.8, "balanced")
    assert found["bounds"] == {"low": 0.25, "high": 0.25}

    Path("quiz.py").unlink()
    shutil.rmtree("conf")
    del sys.modules["quiz"]
    assert json.loads(memtrial("compare", "full_context", "none", "--json").ok().out)["difference"] == 0.25
    assert "25.00 points" in memtrial("audit", "full_context", "--against", "none").ok().out
    assert "balanced average" in memtrial("tables", "full_context", "none", "--out", "tables").ok().out
    memtrial("run", "system=recorded", "system.path=full_context", "out=again").ok()
    assert metrics("again")["score"] == 0.25


def test_an_average_with_only_a_name_weighs_categories_alike_and_is_not_ranked_as_the_plain_mean(memtrial):
    memtrial("run", "system=bm25", "out=plain").ok()
    memtrial("run", "system=bm25", "+dataset.aggregation.name=macro", "out=macro").ok()
    assert metrics("macro")["score"] == pytest.approx(metrics("plain")["category_mean"]["score"])
    assert metrics("macro")["score"] != pytest.approx(metrics("plain")["score"])
    assert "dataset" in json.loads(memtrial("compare", "plain", "macro", "--json").ok().out)["protocol_differences"]


def test_a_run_that_lacks_a_category_of_the_average_is_marked_partial(memtrial):
    add_quiz(AVERAGE)
    assert "partial: easy only" in memtrial("run", "dataset=quiz", "+dataset.limit=2", "out=a").ok().out


@pytest.mark.parametrize(
    ("fields", "phrase"),
    [
        ({"groups": {"simple": ["eazy"]}}, "no category 'eazy'"),
        ({"weights": {"Hard": 2}}, "no category 'Hard'"),
        ({"groups": {"simple": ["easy"]}, "weights": {"easy": 2}}, "is in a group"),
        ({"groups": {"one": ["easy"], "two": ["easy"]}}, "listed twice"),
        ({"weights": {"hard": 0}}, "greater than 0"),
    ],
)
def test_a_faulty_average_is_refused(memtrial, fields, phrase):
    add_quiz({"name": "own", **fields})
    memtrial("run", "dataset=quiz", "out=a").refused("aggregation", phrase)


def test_a_category_name_and_its_locomo_number_are_both_kept(memtrial):
    rows = ["context,question,answer,category", "Sky: green.,Sky?,green,temporal", "Sea: red.,Sea?,blue,2"]
    Path("own.csv").write_text("\n".join(rows))
    memtrial("run", "dataset=file", "dataset.path=own.csv", "system=full_context", "out=a").ok()
    written = read_json("a/eval_results.json")
    by_category = written["metadata"]["category_accuracies"]
    assert {name: found["mean"] for name, found in by_category.items()} == {"temporal": 1, "2": 0}
    assert [row["category"] for rows in written["detailed_results"].values() for row in rows] == ["temporal", "2"]
    memtrial("export", "a", "--format", "answer_results", "--out", "answers.json").ok()
    assert [row["category"] for row in read_json("answers.json")] == ["temporal", "2"]


def test_the_name_of_a_parts_file_does_not_decide_its_role(memtrial):
    for name, original in {"system/everything": "system/full_context", "system/none": "system/recent"}.items():
        write_conf(f"{name}.yaml", (ROOT / "conf" / f"{original}.yaml").read_text())
    write_conf("judge/words.yaml", (ROOT / "conf/judge/lexical.yaml").read_text())
    for system in ("bm25", "everything", "none"):
        memtrial("run", f"system={system}", "judge=words", f"out={system}").ok()
    said = memtrial("audit", "bm25", "--against", "everything", "--against", "none").ok().out
    assert "the full-context control, everything" in said
    assert "Not set against a no-memory control" in said
    assert "Judge against lexical" not in said


def test_a_new_system_states_its_role_with_a_field():
    class Blank(NoMemory):
        control: str = "no-memory"

    assert (
        SystemRecord.model_validate({"_target_": "memtrial.systems.blank.Blank", **Blank(name="b").record()}).role
        == "no-memory"
    )


def test_a_users_part_may_use_memtrials_names_for_options_of_its_own():
    written = {"name": "mine", "synthetic": [1], "answer_key": {"file": "a"}, "aggregation": {"by": "day"}}
    dataset = DatasetRecord.model_validate(written)
    assert (dataset.synthetic, dataset.answer_key, dataset.aggregation, dataset.settings) == (
        False,
        None,
        None,
        written,
    )


@pytest.mark.parametrize(("name", "field"), [("metrics.json", "questions"), ("config.yaml", "judge")])
def test_a_file_that_lacks_a_field_is_named_as_damaged(memtrial, name, field):
    memtrial("run", "out=a").ok()
    written = yaml.safe_load(Path("a", name).read_text())
    del written[field]
    Path("a", name).write_text(json.dumps(written))
    with pytest.raises(UsageError, match=f"{name} is damaged .{field}: is missing"):
        getattr(RunFolder(Path("a")), Path(name).stem)
