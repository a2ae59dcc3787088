"""How close `system.workers` and `system.concurrency` come to calls * latency / the number at once, start-up included.

Run it as `python benchmarks/workers.py [long] [many] [questions] [mem0]`. The provider is a server on loopback.
`mem0` needs `memtrial systems install mem0`. The exit status is 1 if a run is over the limit.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

sys.path[:0] = [str(Path(__file__).parents[1] / folder) for folder in ("tests", "tests/slow")]
ProductProvider = __import__("product_provider").ProductProvider

LATENCY, LIMIT = 1, 1.3
AGENT = """
from openai import OpenAI

class Agent:
    def __init__(self, calls=1): self.client, self.calls = OpenAI(), calls
    def reset(self): pass
    def ingest(self, context): self.notes = self.ask(context)
    def query(self, question): return [self.ask(f"{step}. {question}") for step in range(self.calls)][-1]
    def ask(self, text):
        reply = self.client.chat.completions.create(model="gpt-4o-mini", messages=[{"role": "user", "content": text}])
        return reply.choices[0].message.content
"""
CUSTOM = ["system=custom", "system._target_=agent.Agent"]


class Timing(NamedTuple):
    seconds: float
    calls: int
    most_in_flight: int


def timed(system: list[str], episodes: int, questions: int, workers: int, turns: int = 1) -> Timing:
    """Time one `memtrial run` from an empty cache, from the start of its process to the end."""
    provider = ProductProvider("mem0")
    if system[: len(CUSTOM)] == CUSTOM:
        provider.play = lambda *_: "An answer"

    def slowly(call: Any) -> Any:
        time.sleep(LATENCY)
        return provider.reply(call)

    provider.script = slowly
    rows = [
        {
            "context": [{"role": "user", "content": f"Fact {turn} of talk {episode}."} for turn in range(turns)],
            "question": f"What is fact {question} of talk {episode}?",
            "answer": "x",
        }
        for episode in range(episodes)
        for question in range(questions)
    ]
    with provider, tempfile.TemporaryDirectory() as folder:
        Path(folder, "agent.py").write_text(AGENT)
        Path(folder, "rows.json").write_text(json.dumps(rows))
        settings = [*system, "dataset=file", "dataset.path=rows.json", f"provider.base_url={provider.url}"]
        variables = os.environ | {"MEMTRIAL_CACHE": f"{folder}/cache", "OPENAI_API_KEY": "none"}
        command = [sys.executable, "-m", "memtrial", "run", *settings, f"system.workers={workers}"]
        started = time.perf_counter()
        run = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
        seconds = time.perf_counter() - started
        provider.shutdown()
    if run.returncode:
        sys.exit(run.stderr)
    return Timing(seconds, len(provider.calls), provider.most_in_flight)


def main() -> int:
    wanted, ratios = sys.argv[1:] or ["long", "many", "questions", "mem0"], []
    for name, episodes, questions, workers in (("long", 10, 30, 10), ("many", 500, 1, 16)):
        if name in wanted:
            run = timed(CUSTOM, episodes, questions, workers)
            ideal = run.calls * LATENCY / workers
            ratios.append(run.seconds / ideal)
            print(
                f"{episodes} episodes of {questions} on {workers} workers: {run.calls} calls, "
                f"{run.most_in_flight} at once, {run.seconds:.1f} s, "
                f"{ratios[-1]:.2f} times the ideal {ideal:.1f} s (the limit is {LIMIT})",
                flush=True,
            )
    if "questions" in wanted:
        run = timed([*CUSTOM, "+system.calls=3", "system.concurrency=16"], 1, 150, 1)
        ratios.append(run.seconds / (ideal := run.calls * LATENCY / 16))
        print(
            f"150 questions of three calls, 16 at once: {run.calls} calls, {run.most_in_flight} at once, "
            f"{run.seconds:.1f} s, {ratios[-1]:.2f} times the ideal {ideal:.1f} s (the limit is {LIMIT})",
            flush=True,
        )
    if "mem0" in wanted:
        alone, together = (timed(["system=mem0"], 8, 1, workers, turns=8) for workers in (1, 8))
        print(
            f"Mem0, 8 episodes of 8 turns: {alone.calls} calls in {alone.seconds:.1f} s on 1 worker, "
            f"{together.calls} in {together.seconds:.1f} s on 8, {alone.seconds / together.seconds:.1f} times as fast"
        )
    return int(any(ratio > LIMIT for ratio in ratios))


if __name__ == "__main__":
    sys.exit(main())
