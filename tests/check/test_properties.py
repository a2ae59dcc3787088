"""`memtrial check`, on systems that are broken in one way each."""

import textwrap
from pathlib import Path

import pytest
from own_code import SWALLOWING
from stand_in import Raw, error

from memtrial.check import properties

SOUND = """
import time

class Sound:
    def reset(self): self.texts = []
    def ingest(self, context): self.texts.append(context)
    def retrieve(self, question): return self.texts

class Agent(Sound):
"""
BROKEN = {
    "recalls a planted fact": "def retrieve(self, question): return []",
    "can be queried straight after ingest": """
        def ingest(self, context): self.texts, self.asked = [context], 0
        def retrieve(self, question):
            self.asked += 1
            return self.texts if self.asked > 1 else []
    """,
    "forgets on reset": "def reset(self): self.texts = getattr(self, 'texts', [])",
    "keeps two instances apart": """
        texts = []
        def reset(self): self.texts.clear()
    """,
    "is not changed by questions": """
        def retrieve(self, question):
            self.texts.append(question)
            return self.texts[:-1]
    """,
    "takes long text": "def ingest(self, context): self.texts.append(context[:20_000])",
    "takes non-English text": "def ingest(self, context): self.texts.append(context.encode('latin-1').decode())",
}
CHECK = ["check", "system=custom", "system._target_=mine.Agent"]


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(properties, "_PATIENCE_SECONDS", (0.01,))


def failures(result):
    return [line[6:].partition(":")[0] for line in result.out.splitlines() if line.startswith("FAIL")]


@pytest.mark.parametrize("property", BROKEN)
def test_each_fault_fails_its_own_property_alone(memtrial, property):
    Path("mine.py").write_text(SOUND + textwrap.indent(textwrap.dedent(BROKEN[property]), "    "))
    result = memtrial(*CHECK)
    assert (result.status, failures(result), len(result.out.splitlines())) == (1, [property], len(BROKEN))


@pytest.mark.parametrize(("append", "sound"), [("self.texts.append(context)", True), ("self.texts = [context]", False)])
def test_append_must_add_and_not_replace(memtrial, append, sound):
    Path("mine.py").write_text(f"{SOUND}    def append(self, context): {append}")
    result = memtrial(*CHECK)
    assert (result.status, result.out.splitlines()[-1].startswith("ok    adds to its memory")) == (
        int(not sound),
        sound,
    )


def test_instances_that_share_a_file_are_not_apart(memtrial):
    body = """
    def reset(self): open("store", "w").close()
    def ingest(self, context): open("store", "a").write(context)
    def retrieve(self, question): return open("store").read()
    """
    Path("mine.py").write_text(SOUND + body)
    assert failures(memtrial(*CHECK)) == ["keeps two instances apart"]


@pytest.mark.parametrize("system", ["full_context", "bm25", "recent", "dense_api", "custom"])
def test_sound_memories_pass(memtrial, paid, system):
    Path("mine.py").write_text(SOUND + "    pass")
    target = ["system._target_=mine.Agent"] if system == "custom" else []
    lines = memtrial("check", f"system={system}", *target, paid[1]).ok().out.splitlines()
    assert lines == [f"ok    {property}" for property in BROKEN]


def test_an_outage_is_no_verdict_and_a_control_has_none(memtrial, paid, provider):
    Path("mine.py").write_text(SWALLOWING)
    provider.script = lambda call: error(402, "no_credit")
    result = memtrial(*CHECK, paid[1])
    assert (result.status, result.out) == (3, "")
    memtrial("check", "system=oracle").refused("control")
    memtrial("check").refused("system=bm25")


def test_it_names_the_model_that_the_provider_lacks_before_it_tries_the_system(memtrial, paid, provider):
    provider.script = lambda call: error(404, "model_not_found")
    result = memtrial("check", "system=dense_api", paid[1])
    assert (result.status, failures(result), len(provider.calls)) == (1, ["has the models that it calls"], 1)
    assert "Set system.embedder" in result.out


def test_it_tells_the_size_of_the_embeddings(memtrial, paid, provider):
    reply = {"data": [{"index": 0, "embedding": [1.0, 0.0, 0.0]}], "usage": {"prompt_tokens": 1}}
    provider.script = lambda call: error(402, "no_credit") if len(provider.calls) > 1 else Raw(200, reply)
    assert "with vectors of size 3." in memtrial("check", "system=dense_api", paid[1]).err
