"""The prompts and tool descriptions of conf/agent/."""

from dataclasses import dataclass
from typing import Self

from memtrial.io.files import read_yaml
from memtrial.io.paths import conf_file
from memtrial.llm.messages import Tool
from memtrial.prompts import Template

ANSWER, INGEST, SUMMARY, LOOP = "answer.txt", "ingest.txt", "summary.txt", "loop.yaml"


def prompt(name: str) -> Template:
    return Template(file=str(conf_file(f"agent/{name}")))


def remarks() -> dict[str, str]:
    """Return what the loop itself says to the model."""
    return dict(read_yaml(conf_file(f"agent/{LOOP}")))


@dataclass(frozen=True)
class Offer:
    """Tools, and what the model is told about them."""

    tools: tuple[Tool, ...]
    instructions: str = ""

    @classmethod
    def read(cls, name: str) -> Self:
        written = read_yaml(conf_file(f"agent/{name}"))
        return cls(tuple(Tool(**tool) for tool in written["tools"]), written["instructions"])
