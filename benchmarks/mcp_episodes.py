"""How close ten episodes on the reference MCP server come to calls * latency / workers, start-up included.

Run it as `python benchmarks/mcp_episodes.py`, after `memtrial systems install mcp_memory`. The model is a script on
loopback. The exit status is 1 if the run is over the limit.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
StandIn, play = __import__("stand_in").StandIn, __import__("tool_model").play

LATENCY, LIMIT = 1, 1.3
EPISODES = WORKERS = 10
SESSIONS, QUESTIONS = 20, 10  # LoCoMo's conversations have 19 to 32 sessions


def slowly(call: Any) -> Any:
    time.sleep(LATENCY)
    return play(call)


def main() -> int:
    rows = [
        {
            "context": [
                {"role": "user", "content": f"Fact{day} of talk {episode}.", "timestamp": f"2023-05-{day + 1:02}"}
                for day in range(SESSIONS)
            ],
            "question": f"What is fact{question} of talk {episode}?",
            "answer": "x",
        }
        for episode in range(EPISODES)
        for question in range(QUESTIONS)
    ]
    with StandIn() as provider, tempfile.TemporaryDirectory() as folder:
        provider.script = slowly
        Path(folder, "rows.json").write_text(json.dumps(rows))
        # One question at a time, since the ideal has one call in flight for each worker.
        settings = ["system=mcp_memory", f"system.workers={WORKERS}", "system.concurrency=1", "model=gpt-4o-mini"]
        settings += ["dataset=file", "dataset.path=rows.json", f"provider.base_url={provider.url}"]
        variables = os.environ | {"MEMTRIAL_CACHE": f"{folder}/cache", "OPENAI_API_KEY": "none"}
        command, started = [sys.executable, "-m", "memtrial", "run", *settings], time.perf_counter()
        run = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
        seconds = time.perf_counter() - started
        provider.shutdown()
    if run.returncode:
        sys.exit(run.stderr)
    ideal = len(provider.calls) * LATENCY / WORKERS
    print(
        f"{EPISODES} episodes on {WORKERS} workers: {len(provider.calls)} calls, {provider.most_in_flight} at once, "
        f"{seconds:.1f} s, {seconds / ideal:.2f} times the ideal {ideal:.1f} s (the limit is {LIMIT})"
    )
    return int(seconds / ideal > LIMIT)


if __name__ == "__main__":
    sys.exit(main())
