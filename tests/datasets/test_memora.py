import hashlib
import json
import os
import statistics
import tarfile
import threading
from collections import Counter
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from stand_in import completion
from support import KEY, metrics, needs_mirror

from memtrial.config.compose import Composer
from memtrial.errors import UsageError
from memtrial.judges.memora import fama
from memtrial.pins import FolderPin

OWN = ["dataset=memora", "dataset.path=clone/data/weekly"]


def write():
    checks = [("memory_presence", "Is TEA named?", "yes"), ("memory_presence", "Is MILK named?", "yes")]
    checks += [("forgetting_absence", "Is COLA named?", "no"), ("forgetting_absence", "Is RUM named?", "no")]
    keys = ("evaluation_type", "evaluation_question", "expected_answer")
    question = {"question_id": "q", "question": "What do I drink?", "question_date": "2025-06-07"}
    question["memory_evidence"] = {"likes": [{"item": "SECRET", "session_id": 2}], "count": 1}
    question["evaluation"] = {"evaluation_questions": [dict(zip(keys, check, strict=True)) for check in checks]}
    for name in ("ann", "bob"):
        (folder := Path("clone/data/weekly", name, "conversations")).mkdir(parents=True)
        persona = {"persona": name, "questions": {"remembering": [question]}}
        (folder.parent / f"evaluation_questions_{name}.json").write_text(json.dumps(persona))
        for number in (1, 2):
            turns = [
                {"turn": n, "speaker": "user_agent", "message": "I drink tea", "share_memory": n == 2} for n in (1, 2)
            ]
            session = {"session_id": number, "date": f"2025-06-0{number}", "conversation": turns}
            session |= dict.fromkeys(("session_type", "operation", "operation_details"), "SECRET")
            (folder / f"session_000{number}.json").write_text(json.dumps(session))


def test_a_persona_is_an_episode_whose_history_gives_nothing_away():
    write()
    ann, bob = Composer().run(OWN).dataset.episodes()
    assert [(each.id, each.evidence) for each in (*ann.questions, *bob.questions)] == [
        ("ann_q", ("2:2",)),
        ("bob_q", ("2:2",)),
    ]
    assert [(turn.speaker, turn.session, turn.time.day) for turn in ann.history.turns[1:3]] == [
        ("user", 1, 1),
        ("user", 2, 2),
    ]
    assert "SECRET" not in repr(ann)


@pytest.mark.parametrize(("also", "score"), [("[]", 1 / 2 - 1 / 4), ("[strict,stricter]", 1 / 2)])
def test_outdated_facts_are_punished_by_one_model_or_by_a_vote(memtrial, provider, also, score):
    write()
    os.environ["OPENAI_API_KEY"] = KEY

    def judge(call):
        seen = ("TEA", "COLA") if call.body["model"] == "gpt-4o-mini" else ("TEA",)
        said = "yes" if any(word in str(call.body) for word in seen) else "no"
        return completion(call, json.dumps({"answer": said, "explanation": "yes or no"}))

    provider.script = judge
    judging = ["judge=memora", "judge.model=gpt-4o-mini", f"judge.also={also}", f"provider.base_url={provider.url}"]
    printed = memtrial("run", *OWN, *judging, "out=a").ok().out
    assert (metrics("a")["score"], "a vote of three" in " ".join(printed.split())) == (score, also == "[]")


def test_a_folder_is_downloaded_and_checked_as_a_whole():
    write()
    files = sorted(file for file in Path("clone/data/weekly").rglob("*") if file.is_file())
    sums = (f"{hashlib.sha256(f.read_bytes()).hexdigest()}  {f.relative_to('clone/data/weekly')}\n" for f in files)
    with tarfile.open("all.tar.gz", "w:gz") as tar:
        tar.add("clone")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=Path.cwd())) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        pin = partial(FolderPin, url=f"http://127.0.0.1:{server.server_port}/all.tar.gz", folder="data/weekly")
        right = pin(sha256=hashlib.sha256("".join(sums).encode()).hexdigest())
        folder = right.locate()
        with pytest.raises(UsageError, match="is not the pinned one"):
            pin(sha256="0" * 64).locate()
        server.shutdown()
    assert (right.sha256, list(folder.parent.iterdir())) == (Composer().run(OWN).dataset.sha256, [folder])
    (folder / "ann/conversations/session_0001.json").unlink()
    with pytest.raises(UsageError, match="is pinned at"):
        right.locate()


@needs_mirror
def test_the_weekly_period_has_the_published_counts(mirror):
    episodes = list(Composer().run(["dataset=memora"]).dataset.episodes())
    questions = [question for episode in episodes for question in episode.questions]
    turns = [(episode.id, turn.session) for episode in episodes for turn in episode.history.turns]
    checks = [question.grading["checks"] for question in questions]
    assert (len(episodes), len(set(turns)), len(turns)) == (10, 1_551, 24_451)
    assert Counter(q.category for q in questions) == dict.fromkeys(("remembering", "reasoning", "recommending"), 50)
    assert Counter(check[0] for each in checks for check in each) == {"memory_presence": 479, "forgetting_absence": 256}
    all_yes = (fama([c[0] == "memory_presence" for c in each], [c[2] == "yes" for c in each]) for each in checks)
    assert statistics.fmean(all_yes) == pytest.approx(0.7228868908868906)
