"""When a name has come to mean another model, a run does not mix its replies with the old one's."""

from pathlib import Path

import pytest
from stand_in import completion
from support import metrics, read_lines, sums

ASKS = """
import json, os, urllib.request

class Agent:
    def reset(self): pass
    def ingest(self, context): pass
    def query(self, question):
        body = json.dumps({"model": "gpt-4o-mini", "messages": [{"role": "user", "content": question}]}).encode()
        reply = json.load(urllib.request.urlopen(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body))
        return reply["choices"][0]["message"]["content"]
"""


@pytest.mark.parametrize("who", ["model", "judge", "system"])
def test_the_old_models_replies_are_asked_for_again_and_are_kept(memtrial, judged, provider, who):
    Path("mine.py").write_text(ASKS)
    given = {
        "model": judged[:3],
        "judge": [*judged[1:], "judge.repeats=1"],
        "system": [*judged[1:3], "system=custom", "system._target_=mine.Agent"],
    }[who]

    def models(serving, limit, out):
        provider.script = lambda call: completion(call, '{"label": "WRONG"}', model=serving)
        memtrial("run", *given, f"dataset.limit={limit}", f"out={out}").ok()
        rows = read_lines(f"{out}/{'scores' if who == 'judge' else 'answers'}.jsonl")
        return {row["model"] for row in rows}, len(provider.calls)

    assert models("old", 3, "a") == ({"old"}, 3)
    assert models("new", 5, "b") == models("new", 5, "c") == ({"new"}, 3 + 5)
    assert (models("new", 3, "d"), sums("d")) == (({"old"}, 8), sums("a"))


def test_two_names_by_turns_are_a_doubt_and_buy_nothing_twice(memtrial, paid, provider):
    provider.script = lambda call: completion(call, "x", model=f"gpt-4o-mini-2024-07-1{call.number % 2}")
    for _ in range(2):
        shown = memtrial("run", *paid, "out=a").ok().out
    assert (len(provider.calls), len(metrics("a")["served"]["model"]["models"])) == (28, 2)
    assert "was not one model" in " ".join(shown.split())
