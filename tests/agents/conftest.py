import json
import os
from pathlib import Path

import pytest
from support import KEY
from tool_model import play

TALKS = {
    "ada": [
        ("2023-05-08", "My dentist is Dr. Quill."),
        ("2023-05-08", 'The café is called "Le Zinc".'),
        ("2023-06-01", "My parrot is named Zandrupel."),
    ],
    "cy": [(f"2024-02-0{day}", "The disk is full." if day > 1 else "My dentist is Dr. Lee.") for day in range(1, 5)],
    "bo": [("2024-01-02", "My dentist is Dr. Marsh.")],
}
QUESTIONS = [("ada", "Who is the dentist?", "Quill", "0"), ("ada", "Which café?", "Zinc", "1")]
QUESTIONS += [("bo", "Who is the dentist?", "Marsh", "0")]


@pytest.fixture
def write_rows():
    def write(*questions):
        rows = [
            {
                "episode": talk,
                "context": [
                    {"id": str(n), "role": "user", "content": text, "timestamp": f"{day}T10:00:00"}
                    for n, (day, text) in enumerate(TALKS[talk])
                ],
                "question": question,
                "answer": gold,
                "evidence": [evidence],
                **({"after": after[0]} if after else {}),
            }
            for talk, question, gold, evidence, *after in questions
        ]
        Path("rows.json").write_text(json.dumps(rows))

    return write


@pytest.fixture
def settings(provider, write_rows):
    """Three questions in two episodes, for a scripted model that calls tools."""
    os.environ["OPENAI_API_KEY"] = KEY
    provider.script = play
    write_rows(*QUESTIONS)
    return ["model=gpt-4o-mini", f"provider.base_url={provider.url}", "dataset=file", "dataset.path=rows.json"]


@pytest.fixture
def run(memtrial, settings):
    return lambda *more: memtrial("run", *settings, "out=a", *more)
