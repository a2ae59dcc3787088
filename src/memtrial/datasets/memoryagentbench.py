"""MemoryAgentBench (Hu et al., 2025): long texts, each with the questions of one subtask."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from memtrial.datasets.histories import Documents
from memtrial.io.console import warn_once
from memtrial.io.file_kinds import kind_of
from memtrial.io.files import sha256_of_text
from memtrial.io.json_rows import json_rows
from memtrial.io.rows import Row, Text, row_errors
from memtrial.io.table_rows import parquet_rows
from memtrial.parts import Count
from memtrial.pins import Pin
from memtrial.prompts import Template
from memtrial.protocols.longmemeval import is_abstention
from memtrial.protocols.memoryagentbench import CATEGORY_CENTRIC, SPLITS, SUBTASKS, movie_titles
from memtrial.records import Episode, Question

Split = Literal["all", "Accurate_Retrieval", "Test_Time_Learning", "Long_Range_Understanding", "Conflict_Resolution"]
# The key of each subtask's instruction in the benchmark's templates.
_INSTRUCTIONS = {
    "SH-QA": "ruler_qa",
    "MH-QA": "ruler_qa",
    "LME(S*)": "longmemeval",
    "EventQA": "eventqa",
    "MCC": "in_context_learning",
    "MovieRec": "recsys_redial",
    "Summ.": "infbench_sum",
    "DetQA": "detective_qa",
    "FC-SH": "factconsolidation",
    "FC-MH": "factconsolidation",
}


class _Metadata(Row):
    qa_pair_ids: list[Text] = Field(min_length=1)
    keypoints: list[str] | None = None
    question_ids: list[str] | None = None
    question_types: list[str] | None = None


class _Row(Row):
    context: Text
    questions: list[Text]
    answers: list[list[Text] | Text]
    metadata: _Metadata


class MemoryAgentBench(Documents):
    id = "memtrial.datasets.memoryagentbench.MemoryAgentBench"

    split: Split = "all"
    source: Literal["upstream", "export"] | None = Field(None, exclude=True)  # recorded if it is an export
    episodes_per_subtask: Count | None = None
    questions_per_episode: Count | None = None
    instructions: Literal["long_context_agent", "rag_agent", "agentic_memory_agent"] | None = None
    upstream: dict[str, Pin] = Field(exclude=True)
    exports: dict[str, Pin] = Field(exclude=True)
    titles: Pin = Field(exclude=True)
    templates: Pin = Field(exclude=True)

    @model_validator(mode="after")
    def _export_exists(self) -> Self:
        if self.source == "export" and (self.path or self.split not in ("all", *self.exports)):
            reason = "path names a file" if self.path else f"only {', '.join(self.exports)} has an export"
            raise ValueError(f"source would be ignored, since {reason}")
        return self

    @cached_property
    def _reads_export(self) -> bool:
        """Whether it was chosen, or else is the only copy at hand."""
        splits = [split for split in self.exports if self.split in ("all", split) and not self.path]
        if self.source or not any(self.exports[s].at_hand and not self.upstream[s].at_hand for s in splits):
            return self.source == "export"
        warn_once(
            f"only a third party's export of {', '.join(splits)} is at hand, so the run reads and records that. "
            "Set dataset.source to export or upstream, to get the same hashes on every machine."
        )
        return True

    def pins(self) -> list[Pin]:
        pins = self.upstream | self.exports if self._reads_export else self.upstream
        return [pins[split] for split in SPLITS if self.split in ("all", split)]

    def record(self) -> dict[str, Any]:
        templates = {"templates_sha256": self.templates.sha256} if self.instructions else {}
        source = {"source": "export"} if self._reads_export else {}
        aggregation = {} if self.aggregation else {"aggregation": CATEGORY_CENTRIC}
        return {**super().record(), **source, **templates, **aggregation}

    def read(self) -> Iterator[Episode]:
        in_split, in_subtask, id_uses = Counter[str](), Counter[str](), Counter[str]()
        for file in self.files:
            for number, raw in enumerate(parquet_rows(file) if kind_of(file) == "parquet" else json_rows(file), 1):
                with row_errors(self.path or file, number):
                    row = _Row.model_validate(raw)
                    subtask = _subtask(row)
                    split = SUBTASKS[subtask].split
                    in_split[split] += 1
                    in_subtask[subtask] += 1
                    if self.split not in ("all", split) or in_subtask[subtask] > (self.episodes_per_subtask or 10**9):
                        continue
                    questions = tuple(self._questions(row, subtask, id_uses))[: self.questions_per_episode]
                cluster = sha256_of_text(row.context)[:12]
                yield Episode(f"{split}_{in_split[split]}", self.document(row.context), questions, cluster)

    def _questions(self, row: _Row, subtask: str, id_uses: Counter[str]) -> Iterator[Question]:
        ids = row.metadata.qa_pair_ids
        if not len(row.questions) == len(row.answers) == len(ids):
            raise ValueError(f"has {len(row.questions)} questions, {len(row.answers)} answers and {len(ids)} ids")
        for index, (id, text, answers) in enumerate(zip(ids, row.questions, row.answers, strict=True)):
            if not (golds := tuple(dict.fromkeys([answers] if isinstance(answers, str) else answers))):
                raise ValueError(f"answers.{index}: is empty")
            grading = _grading(row.metadata, subtask, index)
            if subtask == "MovieRec":
                grading["gold_ids"] = [answers] if isinstance(answers, str) else answers
                golds = tuple(self._titles.get(g.strip(), g) if g.strip().isdigit() else g for g in golds)
            framed = "".join(self._instruction[subtask].fill(question=text)) if self.instructions else None
            id_uses[id] += 1  # the episodes of a subtask may number their questions alike
            unique = id if id_uses[id] == 1 else f"{id}#{id_uses[id]}"
            yield Question(unique, text, golds, subtask, framed=framed, grading=grading)

    @cached_property
    def _titles(self) -> dict[str, str]:
        return movie_titles(self.titles)

    @cached_property
    def _instruction(self) -> dict[str, Template]:
        return {
            subtask: Template(
                pin=self.templates, key=f"BASE_TEMPLATES.{name}.query.{self.instructions}", spelling="format"
            )
            for subtask, name in _INSTRUCTIONS.items()
        }


def _subtask(row: _Row) -> str:
    first = row.metadata.qa_pair_ids[0]
    for name, subtask in SUBTASKS.items():
        if any(part in first.lower() for part in subtask.id_parts):
            return name
    parts = ", ".join(part for subtask in SUBTASKS.values() for part in subtask.id_parts)
    raise ValueError(f"the id {first!r} names no subtask; it should hold one of {parts}")


def _grading(metadata: _Metadata, subtask: str, index: int) -> dict[str, Any]:
    if subtask == "Summ." and metadata.keypoints:
        return {"keypoints": metadata.keypoints}
    types, ids = metadata.question_types or [], metadata.question_ids or []
    if subtask == "LME(S*)" and index < min(len(types), len(ids)):
        return {"type": types[index], "abstention": is_abstention(ids[index])}
    return {}
