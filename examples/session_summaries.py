"""A memory of one LLM summary per session, searched by words and by date. docs/walks/own-method.md develops it."""

import re
from datetime import datetime
from itertools import groupby
from pathlib import Path
from typing import Any

from openai import OpenAI

from memtrial.records import Turn


def words(text: str) -> set[str]:
    return set(re.findall(r"\w{3,}", text.lower()))


class SessionSummaries:
    def __init__(self, model: str = "gpt-6-luna", top_k: int = 3, half_life_days: float = 180) -> None:
        self.model, self.top_k, self.half_life_days = model, top_k, half_life_days
        self.client = OpenAI()  # memtrial points it at the run's router
        self.prompt = Path(__file__).with_name("summary_prompt.txt").read_text("utf-8")
        self.summaries: list[tuple[datetime | None, dict[str, Any]]] = []

    def reset(self) -> None:
        self.summaries = []

    def ingest(self, context: str, turns: list[Turn]) -> None:
        for _, same_session in groupby(turns, lambda turn: turn.session):
            session = list(same_session)
            time = session[0].time
            heading = f"[{time.day} {time:%B %Y}] " if time else ""
            said = "\n".join(f"{turn.speaker}: {turn.text}" for turn in session)
            reply = self.client.chat.completions.create(
                model=self.model, messages=[{"role": "user", "content": f"{self.prompt}\n{heading}\n{said}"}]
            )
            text = heading + (reply.choices[0].message.content or "")
            self.summaries.append((time, {"text": text, "sources": [turn.id for turn in session]}))

    def retrieve(self, question: str, date: datetime | None) -> list[dict[str, Any]]:
        """Rank by shared words. Among equals, prefer what was said shortly before the question."""
        times = [time for time, _ in self.summaries if time]
        today = date or max(times, default=None)

        def score(summary: tuple[datetime | None, dict[str, Any]]) -> float:
            time, memory = summary
            age = (today.date() - time.date()).days if today and time else -1
            recency = 0.5 ** (age / self.half_life_days) if age >= 0 else 0
            return len(words(question) & words(memory["text"])) + recency / 2

        return [memory for _, memory in sorted(self.summaries, key=score, reverse=True)[: self.top_k]]

    def memories(self) -> list[dict[str, Any]]:
        return [memory for _, memory in self.summaries]
