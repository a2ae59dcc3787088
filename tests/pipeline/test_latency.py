"""The time from question to answer, in usage.json."""

import time

from support import read_json, sums

SLOW = """
import time

class Agent:
    def reset(self): pass
    def ingest(self, context): time.sleep(0.2)
    def retrieve(self, question): return time.sleep(0.1) or ["Something"]
"""


def test_it_is_the_search_and_the_reply_together_and_outlasts_the_cache(memtrial, paid, provider, tmp_path):
    (tmp_path / "work/slow.py").write_text(SLOW)
    reply = provider.script
    provider.script = lambda call: time.sleep(0.15) or reply(call)
    run = ["run", *paid, "dataset.limit=3", "system=custom", "system._target_=slow.Agent"]
    memtrial(*run, "out=a").ok()
    memtrial(*run, "out=b").ok()
    first = read_json("a/usage.json")["latency"]
    assert (first["questions"], first["p95"] >= first["p50"] >= 0.25) == (3, True)
    again = read_json("b/usage.json")["latency"]  # the search ran again, and the reply counts for its first time
    assert (again["questions"], again["p50"] >= 0.25, sums("b"), len(provider.calls)) == (3, True, sums("a"), 3)
