"""What some layouts need and a mapping cannot say."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

from memtrial.importing.base import ResultFile, at_row
from memtrial.importing.rows import Document
from memtrial.io.expressions import identity
from memtrial.protocols.memoryagentbench import SUBTASKS

_CONFLICT_CONTEXTS = 4  # its eight episodes are these contexts twice over, for FC-MH and then FC-SH


def _merged_questions(result: ResultFile, document: Document) -> list[ResultFile]:
    """Note how the questions that Mem0's header calls merged overlap with those that failed."""
    if listed := document.search("metadata.merged_from_questions"):
        ids = {str(id).strip() for id in (listed if isinstance(listed, list) else str(listed).split(","))}
        own_ids = document.rows("evaluations").columns["question_id"]
        failed = {str(id) for id, line in zip(own_ids, result.lines, strict=False) if line.verdicts != (1,)}
        result.notes.append(
            f"The header lists {len(ids):,} questions under merged_from_questions, a field that it does not explain. "
            f"They include {len(ids & failed):,} of the {len(failed):,} that did not pass."
        )
    return [result]


def _shared_contexts(result: ResultFile, document: Document) -> list[ResultFile]:
    """Check each MASBench row's subtask, and cluster the episodes that share a context."""
    for at, line in enumerate(result.lines):
        subtask, (split, _, number) = line.answer.category, line.answer.episode.rpartition("_")
        with at_row(document.file, at + 1):
            if subtask not in SUBTASKS or SUBTASKS[subtask].split != split:
                raise ValueError(f"{subtask!r} is not a subtask of the split {result.header.get('split')!r}")
            context = (int(number) - 1) % _CONFLICT_CONTEXTS + 1 if split == "Conflict_Resolution" else int(number)
        result.lines[at] = replace(line, answer=replace(line.answer, cluster=f"{split}_{context}"))
    return [result]


def _subtasks(result: ResultFile, document: Document) -> list[ResultFile]:
    """Name the subtask that each of MemoryAgentBench's own rows is of."""
    for at, line in enumerate(result.lines):
        source = line.answer.category.lower()
        names = (name for name, subtask in SUBTASKS.items() if any(part in source for part in subtask.id_parts))
        result.lines[at] = replace(line, answer=replace(line.answer, category=next(names, source), cluster=source))
    return [result]


def _repeats(result: ResultFile, document: Document) -> list[ResultFile]:
    """Part promptfoo's repeats into trials. It numbers each as another test, so only its content gives it away."""
    same_test: dict[str, list[str]] = defaultdict(list)
    for number, *test in sorted(
        document.search("results.results[].[testIdx, vars, testCase.assert]"), key=lambda r: r[0]
    ):
        same_test[identity(test)] += [] if str(number) in same_test[identity(test)] else [str(number)]
    places = {id: (ids[0], trial) for ids in same_test.values() for trial, id in enumerate(ids)}
    trials = defaultdict(list)
    for line in result.lines:
        id, trial = places[line.answer.id]
        trials[trial].append(replace(line, answer=replace(line.answer, id=id)))
    return (
        [replace(result, lines=trials[n], trial=n, claims=[]) for n in sorted(trials)] if len(trials) > 1 else [result]
    )


def _epochs(result: ResultFile, document: Document) -> list[ResultFile]:
    several = document.search("samples[?epoch > `1`]")
    return [replace(result, trial=int(str(result.cutoff).removeprefix("epoch_")) - 1) if several else result]


SPECIAL_CASES: dict[str, Callable[[ResultFile, Document], list[ResultFile]]] = {
    "Mem0": _merged_questions,
    "promptfoo": _repeats,
    "Inspect": _epochs,
    "MASBench": _shared_contexts,
    "MemoryAgentBench": _subtasks,
}
