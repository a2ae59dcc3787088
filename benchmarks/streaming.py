"""Peak memory on a generated 1 GB file in the layout of LongMemEval M. Linux only; exits 1 over 500 MiB."""

import json
import random
import sys
import tempfile
from pathlib import Path

from engine import watched

ROWS, SESSIONS, TURNS = 190, 480, 10  # a row is 5.4 MB, as in the real file


def generate(path: Path) -> None:
    draw = random.Random(0)
    words = [f"word{number}" for number in range(20_000)]
    # The emoji makes Python hold each context at four bytes a character, as real chats do.
    texts = [" ".join(draw.choices(words, k=115)) + " \N{CAT}" for _ in range(5_000)]
    with path.open("w") as file:
        for row in range(ROWS):
            sessions = [
                [{"role": "user", "content": f"{row} {session} {draw.choice(texts)}"} for _ in range(TURNS)]
                for session in range(SESSIONS)
            ]
            record = {
                "question_id": f"q{row}",
                "question_type": "multi-session",
                "question": f"What follows word{row}?",
                "answer": "word1",
                "haystack_session_ids": [f"s{session}" for session in range(SESSIONS)],
                "haystack_dates": ["2023/05/08 (Mon) 10:00"] * SESSIONS,
                "haystack_sessions": sessions,
            }
            file.write(("," if row else "[") + json.dumps(record))
        file.write("]")


def main() -> bool:
    peaks = []
    with tempfile.TemporaryDirectory() as scratch:
        generate(data := Path(scratch, "large.json"))
        for system in ("bm25", "full_context"):
            settings = ["dataset=longmemeval", f"dataset.path={data}", f"system={system}", f"out={scratch}/run"]
            cpu, peak, _ = watched(["-m", "memtrial", "run", *settings], {})
            print(f"{system} on {data.stat().st_size / 1e9:.2f} GB: {peak:.0f} MiB at the peak, {cpu:.0f} CPU seconds")
            peaks.append(peak)
    return max(peaks) > 500


if __name__ == "__main__":
    sys.exit(main())
