import gzip
import hashlib
import json
import os
import socket
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
MIRROR = Path(os.environ.get("MEMTRIAL_MIRROR") or SHARED / "mirror").resolve()
KEY = "sk-test-0123456789"
MEMTRIAL = [sys.executable, "-m", "memtrial"]

needs_mirror = pytest.mark.skipif(
    not (MIRROR / "SHA256SUMS").is_file(), reason="needs the pinned files: set MEMTRIAL_MIRROR"
)
needs_reference = pytest.mark.skipif(
    not (SHARED / "expected").is_dir(), reason="needs the independent reference values and provider in ../shared"
)


@dataclass
class Result:
    status: int
    out: str
    err: str

    def ok(self):
        assert self.status == 0, self.out + self.err
        return self

    def refused(self, *phrases):
        assert self.status == 2, self.out + self.err
        assert sum(line.startswith("error:") for line in self.err.splitlines()) == 1, self.err
        for phrase in phrases:
            assert phrase in self.err
        return self


def shell(*command, **options):
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, **options)
    return Result(done.returncode, done.stdout, done.stderr)


def closed_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def read_json(path):
    return json.loads(Path(path).read_bytes())


def text_in(path):
    """What a file of a run folder says, though it may be compressed."""
    return (gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()).decode()


def read_lines(path):
    return [json.loads(line) for line in Path(path).read_text("utf-8").splitlines()]


def metrics(folder):
    return read_json(Path(folder, "metrics.json"))


def sums(folder):
    return Path(folder, "SHA256SUMS").read_text()


def conversation(*questions, turns=("My cat is called Mochi.",)):
    """A row in LoCoMo's layout. A question is a (text, gold) pair, or a whole row."""
    session = [{"speaker": "Ada", "dia_id": f"D1:{n}", "text": text} for n, text in enumerate(turns, 1)]
    qa = [
        q if isinstance(q, dict) else {"question": q[0], "answer": q[1], "category": 4, "evidence": ["D1:1"]}
        for q in questions
    ]
    return {"conversation": {"session_1_date_time": "1:56 pm on 8 May, 2023", "session_1": session}, "qa": qa}


def locomo_file(*rows, name="own.json"):
    Path(name).write_text(json.dumps(rows), "utf-8")
    return ["dataset=locomo", f"dataset.path={name}"]


def write_judge_prompts(folder):
    """Prompts of our own, so that the LLM judge can be tested without the pinned ones."""
    (folder / "system.txt").write_text("Grade it.")
    (folder / "user.txt").write_text("Question: {question}\nGold: {golden_answer}\nSaid: {generated_answer}")


def episode(first_id, *pairs, context="0. The sky is green.\n1. Grass is blue.", **metadata):
    """A row in MemoryAgentBench's layout, of (question, gold) pairs."""
    return {
        "context": context,
        "questions": [question for question, _ in pairs],
        "answers": [gold if isinstance(gold, list) else [gold] for _, gold in pairs],
        "metadata": {"qa_pair_ids": [f"{first_id}_no{n}" for n in range(len(pairs))], **metadata},
    }


def bench_file(*rows, name="bench.json"):
    Path(name).write_text(json.dumps(rows), "utf-8")
    return ["dataset=memoryagentbench", f"dataset.path={name}"]


def stand_in_pin(option, content, suffix):
    """Overrides that pin a file of our own in the place of someone else's."""
    folder, sha256 = Path("pins"), hashlib.sha256(content.encode()).hexdigest()
    folder.mkdir(exist_ok=True)
    (folder / sha256).write_text(content, "utf-8")
    (folder / "SHA256SUMS").write_text("".join(f"{f.name}  {f.name}\n" for f in folder.glob("[0-9a-f]" * 64)))
    os.environ["MEMTRIAL_MIRROR"] = str(folder.resolve())
    return [f"{option}.sha256='{sha256}'", f"{option}.url='https://pins.invalid/file.{suffix}'"]
