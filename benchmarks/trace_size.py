"""How much the trace adds to the run folder of LoCoMo with full context and three verdicts an answer.

Run it as `python benchmarks/trace_size.py`. The provider is a server on loopback. Its answers have 8 words and its
verdicts 30, drawn from the prompt so that they do not compress away. The exit status is 1 if it adds over a half.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from memtrial.results.run_folder import TRACE

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
StandIn = __import__("stand_in").StandIn

PROTOCOL = ["dataset=locomo", "system=full_context", "model=gpt-4o-mini", "prompt=memos", "judge=locomo"]
LIMIT = 0.5


def reply(call: Any) -> str:
    provider.calls.clear()  # which would keep every prompt
    provider.served.clear()
    draw, words = random.Random(call.prompt[-3000:]), call.prompt[-20_000:].split()
    if not call.judging:
        return " ".join(draw.choices(words, k=8))
    return json.dumps({"reason": " ".join(random.choices(words, k=30)), "label": draw.choice(["CORRECT", "WRONG"])})


if __name__ == "__main__":
    (provider := StandIn()).script = reply
    with tempfile.TemporaryDirectory() as folder:
        variables = os.environ | {"MEMTRIAL_CACHE": f"{folder}/cache", "OPENAI_API_KEY": "none"}
        command = [sys.executable, "-m", "memtrial", "run", *PROTOCOL, f"provider.base_url={provider.url}", "out=run"]
        subprocess.run(command, cwd=folder, env=variables, stdout=subprocess.DEVNULL, check=True)
        sizes = {file.name: file.stat().st_size for file in Path(folder, "run").iterdir()}
    trace = sizes.pop(TRACE)
    growth = trace / (rest := sum(sizes.values()))
    print(
        f"The trace adds {trace / 1e6:.2f} MB to {rest / 1e6:.2f} MB, which is {growth:.0%} (the limit is {LIMIT:.0%})"
    )
    sys.exit(growth > LIMIT)
