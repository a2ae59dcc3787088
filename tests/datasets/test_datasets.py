import functools
import hashlib
import json
import os
import threading
from collections import Counter
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest
from support import conversation, locomo_file, metrics, read_lines, sums

from memtrial.config.compose import Composer
from memtrial.datasets.locomo import Locomo
from memtrial.datasets.synthetic import Synthetic
from memtrial.errors import UsageError
from memtrial.pins import Pin

ADVERSARIAL = {"question": "What is Ada's dog called?", "adversarial_answer": "Mochi", "category": 5}
WHEN = {"question": "When did Ada get her cat?", "answer": 2022, "category": 2, "evidence": ["D1:1; D:1:02", "D9:9"]}


def test_category_5_is_left_out_but_keeps_its_place_in_the_ids(memtrial):
    dataset = locomo_file(conversation(ADVERSARIAL, WHEN, turns=["I got a cat in 2022.", "Ada"]))
    memtrial("run", *dataset, "out=a").ok()
    assert [(a["id"], a["category"], a["golds"]) for a in read_lines("a/answers.jsonl")] == [
        ("locomo_0_qa1", "temporal", ["2022"])
    ]
    memtrial("run", *dataset, "dataset.adversarial=true", "out=a").ok()
    assert metrics("a")["by_category"]["adversarial"]["questions"] == 1


def test_evidence_is_mended_and_only_existing_turns_count():
    locomo_file(conversation(WHEN, turns=["a", "b"]))
    assert next(Locomo(name="x", path="own.json").read()).questions[0].evidence == ("D1:1", "D1:2")


def test_the_transcript_follows_the_published_layout():
    said = [{"speaker": "A", "text": "x", "blip_caption": "unseen"}, {"speaker": "B", "text": "y", "img_url": ["u"]}]
    sessions = {
        "session_10": said[:1],
        "session_10_date_time": "",
        "session_2": [*said, said[0]],
        "session_2_date_time": "1:00 pm on 8 May, 2023",
        "session_3": said[:1],
        "session_3_date_time": "1:01 pm on 8 May, 2023",
        "session_4_date_time": "1:00 pm on 9 May, 2023",
    }
    locomo_file({"conversation": sessions, "qa": []})
    assert [line.text for line in next(Locomo(name="x", path="own.json").read()).history.transcript] == [
        "=== Session 2 (1:00 pm on 8 May, 2023) ===",
        "[13:00:00] A: x",
        "[13:00:27] B: [B shared an image: an image] y",
        "[13:00:54] A: x",
        "",
        "=== Session 3 (1:01 pm on 8 May, 2023) ===",
        "[13:01:00] A: x",
        "",
        "=== Session 10 (Unknown) ===",
        "A: x",
        "",
    ]


ROWS = [conversation(("Whose café?", "Zoë's"), turns=["The café is Zoë's."]), conversation(("Cat?", "Mochi"))]
CLEAN = json.dumps(ROWS, indent=1, ensure_ascii=False)


@pytest.mark.parametrize(
    "saved",
    [
        ("\n" + CLEAN).replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        "\n\n".join(map(json.dumps, ROWS)).encode(),
        CLEAN.replace('"question"', '"Question"').replace('"category": 4', '"category": "4"').encode(),
    ],
    ids=["BOM and CRLF", "UTF-16", "JSON Lines", "letter case"],
)
def test_a_file_as_people_save_it_gives_the_same_answers(memtrial, saved):
    memtrial("run", *locomo_file(*ROWS), "out=a").ok()
    Path("own.json").write_bytes(saved)
    memtrial("run", "dataset=locomo", "dataset.path=own.json", "out=b").ok()
    assert read_lines("a/answers.jsonl") == read_lines("b/answers.jsonl")
    assert metrics("b")["score"] == 1


def test_a_numeric_gold_stays_as_typed():
    Path("own.json").write_text(json.dumps([conversation(("Version?", 9.75))]).replace("9.75", "1.10"))
    assert next(Locomo(name="x", path="own.json").read()).questions[0].golds == ("1.10",)


@pytest.mark.parametrize(
    ("content", "phrases"),
    [
        (b"", ["empty"]),
        (b"[]", ["no question"]),
        (b"question,answer", ["row 1", "not valid JSON"]),
        (CLEAN[:-30].encode(), ["row 2", "not valid JSON"]),
        (CLEAN.encode("cp1252"), ["UTF-8"]),
        ([ROWS[0], 7], ["row 2", "object"]),
        ([ROWS[0], {"qa": []}], ["row 2", "conversation"]),
        ([{"conversation": {}, "qa": []}], ["row 1", "session_1"]),
        ([{"conversation": {"session_1": [{"speaker": "A"}]}, "qa": []}], ["row 1", "session_1.0.text"]),
        ([ROWS[0], conversation(("a", "b"), ("c", " "))], ["row 2", "qa.1.answer"]),
        ([conversation({"question": "q", "answer": "a", "category": 9})], ["row 1", "qa.0.category"]),
        ([conversation({"answer": "a", "category": 1})], ["row 1", "qa.0.question"]),
    ],
)
def test_a_malformed_dataset_is_named_before_any_call(memtrial, paid, provider, content, phrases):
    Path("bad.json").write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    memtrial("run", *paid[:2], "dataset=locomo", "dataset.path=bad.json").refused("bad.json", *phrases)
    assert not provider.calls


def test_a_missing_dataset_is_named(memtrial):
    memtrial("run", "dataset=locomo", "dataset.path=gone.json").refused("gone.json")
    memtrial("run", "dataset=locomo").refused("locomo10.json", "79fa87e9", "MEMTRIAL_MIRROR")


def test_a_sample_is_seeded_and_keeps_the_shares():
    def sample(seed):
        return Synthetic(name="x", sample=42, sample_seed=seed).chosen

    assert sample(0) == sample(0) != sample(1)
    assert Counter(entry.category for entry in sample(0)) == {"fact": 18, "update": 12, "two-step": 6, "date": 6}
    assert len({entry.episode for entry in sample(0)}) == 12
    assert len(Synthetic(name="x", sample=999).chosen) == 168


def test_a_limit_takes_the_first_questions():
    assert [entry.id for entry in Synthetic(name="x", limit=15).chosen[-2:]] == ["synthetic_0_qa13", "synthetic_1_qa0"]


def test_synthetic_data_is_the_same_generated_or_read(memtrial):
    Path("s.json").write_text(Synthetic(name="x", conversations=2, seed=5).as_json())
    memtrial("run", "dataset.conversations=2", "dataset.seed=5", "system=oracle", "out=a").ok()
    shown = memtrial("run", "dataset.path=s.json", "system=oracle", "out=b").ok().out
    assert sums("a") == sums("b")
    assert metrics("a")["score"] == 1, "every gold is in its evidence"
    assert "synthetic data" in shown
    assert "Given each question's evidence" in shown
    memtrial("run", "dataset.path=s.json", "dataset.seed=5").refused("seed would be ignored")


def test_a_memory_system_is_shown_no_gold_evidence_or_category():
    from memtrial.systems.base import Memory

    seen = []

    class Spy(Memory):
        def ingest(self, history):
            seen.append(history)
            return lambda question: seen.append(question) or ()

    episode = next(Composer().run(locomo_file(conversation(("Cat?", "SECRET")))).dataset.episodes())
    Spy(name="spy").start(None).recall(episode)(episode.questions[0])
    assert seen[1] == "Cat?"
    assert "SECRET" not in repr(seen)
    assert "single-hop" not in repr(seen)


@pytest.fixture
def hosted_file():
    Path("site").mkdir()
    Path("site/file").write_bytes(b"data")
    server = HTTPServer(("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory=Path("site").resolve()))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield Pin(url=f"http://127.0.0.1:{server.server_port}/file", sha256=hashlib.sha256(b"data").hexdigest())
    server.shutdown()
    server.server_close()


def test_a_pin_downloads_once_and_is_checked_on_every_use(hosted_file):
    path = hosted_file.locate()
    Path("site/file").unlink()
    assert hosted_file.locate().read_bytes() == b"data"
    path.write_bytes(b"tampered")
    with pytest.raises(UsageError, match=f"pinned at {hosted_file.sha256}"):
        hosted_file.locate()


def test_a_download_with_another_hash_is_not_kept(hosted_file):
    Path("site/file").write_bytes(b"other")
    with pytest.raises(UsageError, match="gave a file with SHA256"):
        hosted_file.locate()
    assert not list(Path(os.environ["MEMTRIAL_CACHE"], "downloads").iterdir())


def test_a_mirror_is_searched_by_hash_before_the_network(hosted_file):
    Path("any name").write_bytes(b"data")
    Path("SHA256SUMS").write_text(f"\ufeff{hosted_file.sha256.upper()} *any name\r\n\r\n", "utf-8")
    os.environ["MEMTRIAL_MIRROR"] = "."
    assert hosted_file.locate() == Path("any name")
    Path("any name").write_bytes(b"tampered")
    with pytest.raises(UsageError, match="any name has SHA256"):
        hosted_file.locate()
