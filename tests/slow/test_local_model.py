"""The whole path on a real model, far too small for its scores to mean anything."""

import os
import subprocess
import sys
import time
import urllib.request
from collections import Counter
from pathlib import Path

import pytest
from support import closed_port, metrics, read_lines

from memtrial.config.compose import Composer
from memtrial.io.sums import write_sums
from memtrial.pins import UnavailableError

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(scope="module")
def pinned_files(tmp_path_factory):
    run, folder = (
        Composer().run(["dataset=locomo", "model=gpt-4o-mini", "prompt=memos"]),
        tmp_path_factory.mktemp("pins"),
    )
    try:
        for name, pin in (("data", run.dataset.pin), ("prompts", run.prompt.pin)):
            (folder / name).symlink_to(pin.locate().resolve())
    except UnavailableError as error:
        pytest.skip(f"needs the pinned files: {error}")
    write_sums(folder, ["data", "prompts"])
    return folder


@pytest.fixture(scope="module")
def server(pinned_files, tmp_path_factory):
    port, log = closed_port(), tmp_path_factory.mktemp("server") / "log"
    command = [Path(sys.executable).with_name("transformers"), "serve", MODEL, "--host=127.0.0.1", f"--port={port}"]
    quiet = os.environ | {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_UPDATE_CHECK": "1"}
    with (
        log.open("wb") as output,
        subprocess.Popen(
            [*command, "--device=cpu", "--dtype=float32"], stdout=output, stderr=output, env=quiet
        ) as process,
    ):
        try:
            deadline = time.monotonic() + 600
            while not healthy(port):
                assert process.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(1)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


def healthy(port):
    try:
        with urllib.request.urlopen(f"http://127.0.0.1:{port}/health", timeout=5):
            return True
    except OSError:
        return False


def test_a_real_model_answers_and_its_unreadable_verdicts_are_statuses(memtrial, server, pinned_files, capsys):
    os.environ["MEMTRIAL_MIRROR"] = str(pinned_files)
    settings = f"""dataset=locomo dataset.sample=20 system=bm25 system.top_k=5 provider=local provider.base_url={server}
        model=chat model.name={MODEL} model.max_tokens=24
        judge=locomo judge.model={MODEL} judge.max_tokens=24 judge.repeats=1 concurrency=1 out=a"""
    result = memtrial("run", *settings.split())
    answers, scores = read_lines("a/answers.jsonl"), read_lines("a/scores.jsonl")
    with capsys.disabled():
        print(result.err, "Verdicts:", dict(Counter(score["status"] for score in scores)))

    assert [answer["status"] for answer in answers] == ["ok"] * 20
    assert all(answer["model"].startswith(MODEL) and answer["prompt_tokens"] > 100 for answer in answers)
    unscored = [score for score in scores if score["status"] != "ok"]
    assert {(score["status"], score["score"]) for score in unscored} <= {("unreadable", None), ("cut_off", None)}
    assert (metrics("a")["failed"], result.status) == (len(unscored), 3 if unscored else 0)
    memtrial("verify", "a").ok()
