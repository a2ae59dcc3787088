"""What users have stored is still found: recorded settings, episode keys and reply keys, as the releases had them.

released/keys.json came from commit d4c7f24, and released/9d28c92/stored from that commit and a stand-in.
Neither ever changes. The tests use only commands and files.
"""

import hashlib
import json
import os
import re
import shutil
import sqlite3
import zlib
from contextlib import closing
from pathlib import Path

import pytest
import yaml
from support import ROOT, conversation, locomo_file, read_json, read_lines, sums

RELEASED = read_json(ROOT / "tests" / "released" / "keys.json")
RELEASED["episode_keys"] |= {  # from 9d28c92
    "system=hindsight": "c4378f87c0f82570d1a587b91542d1e0d98766e67fb0faed59736e6ea4da5a1c",
    "system=add_search system.url=http://127.0.0.1:9": (
        "c781a03faaa533aa0ffcfeb5b255796c1cd4b61ce1b3181837c4576070604858"
    ),
}
QUESTION = "What is the cat called?"
AGENT = "class Agent:\n    reset = ingest = retrieve = print\n"
# The models that were the defaults, as CHANGELOG.md lists them. A user who names one finds what was stored with it.
OLD_DEFAULTS = {
    **dict.fromkeys(["judge=locomo", "judge=strict", "judge=masbench"], "gpt-4o-mini"),
    **dict.fromkeys(["judge=longmemeval", "judge=longmemeval_offline"], "gpt-4o-2024-08-06"),
    **dict.fromkeys(["judge=beam", "judge=beam_offline"], "gpt-4.1-mini"),
    "judge=memoryagentbench": "gpt-4o",
    **{f"system={name}": "gpt-4o-mini" for name in ("evermemos", "graphiti", "hindsight", "mem0", "memos", "memu")},
}
OLD_OPTIONS = {
    **{f"system={name}": {"as_shipped": False} for name in ("mem0", "hindsight")},
    "system=add_search": {"as_leaderboard": False},
    "system=letta": {"name": "letta"},
}


def old_options(choice):
    return ({"model": OLD_DEFAULTS[choice]} if choice in OLD_DEFAULTS else {}) | OLD_OPTIONS.get(choice, {})


def with_old_defaults(overrides):
    chosen = overrides.split()
    return chosen + [f"{c.partition('=')[0]}.{key}={value}" for c in chosen for key, value in old_options(c).items()]


def entry_with_old_defaults(entry):
    named = {group: old for group in ("judge", "system") if (old := old_options(f"{group}={entry.get(group)}"))}
    return entry | {"set": entry.get("set", {}) | named}


def sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


@pytest.fixture
def dataset():
    """Two questions on a history that is long enough for a provider's prefix cache."""
    os.environ["MEMTRIAL_NO_CALLS"] = "1"
    Path("agent.py").write_text(AGENT)
    turns = ["My cat is called Mochi.", *(f"On day {day} it rained in Tromsø." for day in range(200))]
    return locomo_file(conversation((QUESTION, "Mochi"), ("Where did it rain?", "Tromsø"), turns=turns))


def write_cache(replies):
    """A reply cache of format 1."""
    (folder := Path(os.environ["MEMTRIAL_CACHE"])).mkdir()
    with closing(sqlite3.connect(folder / "replies.sqlite")) as db, db:
        db.executescript("CREATE TABLE replies (key BLOB NOT NULL, reply BLOB NOT NULL); PRAGMA user_version = 1")
        for key, reply in replies.items():
            row = bytes.fromhex(key), zlib.compress(json.dumps(reply).encode())
            db.execute("INSERT INTO replies VALUES (?, ?)", row)


def replayed_files(folder):
    return sha256("".join(Path(folder, n).read_text("utf-8") for n in ("config.yaml", "answers.jsonl", "scores.jsonl")))


def recorded_settings(memtrial, runs):
    Path("params.yaml").write_text(yaml.safe_dump({"runs": runs}))
    memtrial("stage", "data").ok()
    memtrial("stage", "compose").ok()
    texts = {name: Path("results/settings", f"{name}.yaml").read_text("utf-8") for name in runs}
    return {name: re.sub(r"  rerun_on:\n.*\n", "", text) for name, text in texts.items()}  # which is for DVC alone


def test_every_bundled_config_records_the_same_settings(memtrial, dataset):
    Path("own.csv").write_text("context,question,answer\nThe sky is green.,What colour is the sky?,green\n")
    memtrial("run", *dataset, "out=earlier").ok()
    frozen = RELEASED["settings"]
    settings = recorded_settings(memtrial, {name: entry_with_old_defaults(one["run"]) for name, one in frozen.items()})
    assert {name: text for name, text in settings.items() if sha256(text) != frozen[name]["sha256"]} == {}


@pytest.mark.parametrize("overrides", RELEASED["episode_keys"])
def test_an_outside_systems_outputs_are_found_by_the_same_episode_key(memtrial, dataset, overrides):
    key = sha256(json.dumps([RELEASED["episode_keys"][overrides], QUESTION]))
    write_cache({sha256(json.dumps([key, "https://api.openai.com/v1"])): {"text": '["The cat is Mochi."]'}})
    memtrial("run", *dataset, "dataset.limit=1", *with_old_defaults(overrides), "fresh=false", "out=a").ok()
    assert read_lines("a/answers.jsonl")[0]["answer"] == "The cat is Mochi."


@pytest.mark.parametrize("overrides", RELEASED["replies"])
def test_paid_replies_are_found_by_the_same_keys_and_give_the_same_hashes(memtrial, dataset, overrides):
    frozen = RELEASED["replies"][overrides]
    write_cache(frozen["cache"])
    memtrial("run", *dataset, *with_old_defaults(overrides), "out=a").ok()
    assert replayed_files("a") == frozen["sha256"]


@pytest.mark.parametrize(
    ("name", "more"),
    [("class", "fresh=true"), ("class", "fresh=false"), ("service", "system.version=1"), ("dense_api", "trial=0")],
)
def test_the_second_releases_cache_spares_every_call_and_gives_its_hashes(memtrial, name, more):
    shutil.copytree(ROOT / "tests/released/9d28c92/stored", ".", dirs_exist_ok=True)
    os.environ.update(MEMTRIAL_CACHE="cache", MEMTRIAL_NO_CALLS="1")
    memtrial("verify", name).ok()
    memtrial("run", *read_json("overrides.json")[name], more, "out=again").ok()
    assert sums("again") == sums(name)
    before, now = (read_json(f"{folder}/usage.json")["system"]["ingest"] for folder in (name, "again"))
    assert now == before
    memtrial("compare", name, "again").ok()
