"""Which turns a retrieved text came from, where its system's sources do not say."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import conversation, locomo_file, metrics

from memtrial.analysis.quotes import Quotes
from memtrial.records import Turn

AGENT = """
class Agent:
    def __init__(self, ids):
        self.ids = ids

    def reset(self):
        self.turns = []

    def ingest(self, context, turns):
        self.turns = turns

    def memories(self):
        shifted = [[turn.id] for turn in (*self.turns[1:], self.turns[0])]
        sources = {"none": [[]] * len(shifted), "own": [[f"m{n}"] for n in range(len(shifted))], "shifted": shifted}
        return [{"text": turn.text, "sources": ids} for turn, ids in zip(self.turns, sources[self.ids])]

    def retrieve(self, question):
        return self.memories()[:1]
"""


@pytest.mark.parametrize("ids", ["none", "own", "shifted"])
def test_a_verbatim_turn_counts_by_what_it_quotes(memtrial, ids):
    Path("agent.py").write_text(AGENT)
    turns = ["My cat is called Mochi.", "I drive a Volvo to work.", "It rains."]
    car = {"question": "Which car?", "answer": "Volvo", "category": 4, "evidence": ["D1:2"]}
    dataset = locomo_file(conversation(("What is the cat called?", "Mochi"), car, turns=turns))
    memtrial("run", *dataset, "system=custom", "system._target_=agent.Agent", f"+system.ids={ids}", "out=a").ok()
    assert metrics("a")["evidence_recall"]["score"] == 0.5
    assert json.loads(memtrial("diagnose", "a", "--json").ok().out)["classes"] == {"locomo_0_qa1": "not_retrieved"}


@given(st.lists(st.text("ab ", max_size=24), min_size=1), st.data())
def test_the_index_finds_what_a_plain_search_does(texts, data):
    turns = [Turn(str(n), "Ada", text, None) for n, text in enumerate(texts)]
    text = "a".join(data.draw(st.lists(st.sampled_from(texts), max_size=3)))
    assert set(Quotes(turns).within(text)) == {
        turn for turn in turns if turn.text.strip() and turn.text.strip() in text
    }
