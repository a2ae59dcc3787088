"""Measures the CPU time and the memory of making probes, at 1, 10 and 100 times the example logs."""

import json
import tempfile
import time
import tracemalloc
from pathlib import Path

from memtrial.config.compose import Composer

ROWS = [
    json.loads(line) for line in (Path(__file__).parents[1] / "examples/logs.jsonl").read_text("utf-8").splitlines()
]


def questions_in(path: Path) -> int:
    dataset = Composer().run(["dataset=probes", f"dataset.path={path}", "dataset.history_tokens=1000"]).dataset
    return sum(len(episode.questions) for episode in dataset.read())


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "logs.jsonl")
        for grows in ("users", "conversations"):
            for times in (1, 10, 100):
                rows = (
                    row | {"user": row["user"] + f"-{n}" * (grows == "users")} for n in range(times) for row in ROWS
                )
                path.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
                start = time.process_time()
                questions, seconds = questions_in(path), time.process_time() - start
                tracemalloc.start()
                questions_in(path)
                peak = tracemalloc.get_traced_memory()[1]
                tracemalloc.stop()
                print(f"{times:5,} times the {grows}: {questions:7,} questions, {seconds:6.2f} s, {peak / 1e6:6.1f} MB")


if __name__ == "__main__":
    main()
