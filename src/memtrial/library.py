"""The Python calls that MASBench's users know, on memtrial's pipeline."""

import json
import re
import time
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from memtrial.config.compose import Composer
from memtrial.config.overrides import from_arguments, from_mapping
from memtrial.console import say, warn
from memtrial.errors import IncompleteError, UsageError
from memtrial.files import read_text, sha256_of_text, write_json, write_text
from memtrial.formats import masbench
from memtrial.llm.money import Allowance
from memtrial.movies import movie_titles
from memtrial.parts import build_options
from memtrial.pins import Pin
from memtrial.places import cache_folder, load_environment
from memtrial.records import OK, Answer
from memtrial.render import run_tables, terminal
from memtrial.render.wording import shortfall
from memtrial.run_folder import RunFolder, check_destination
from memtrial.stages.calling import calling
from memtrial.stages.execute import bill, execute
from memtrial.stages.judge import score_answers
from memtrial.stages.preflight import announce, check_runs, check_spending
from memtrial.subtasks import SPLITS
from memtrial.systems.in_process import InProcess

Pairs = Sequence[Mapping[str, Any]]  # each {"system": […], "gold": […]}
RESULTS = Path("results/memory")


class MemoryAgentBench:
    """One split of MemoryAgentBench, under MASBench's protocol.

    `overrides` are as for `memtrial run`, such as ["dataset.questions_per_episode=5", "budget=1"].
    """

    def __init__(self, split: str = "Accurate_Retrieval", *, overrides: Sequence[str] = ()) -> None:
        if split not in SPLITS:
            raise UsageError(f"There is no split {split!r}. Choose from: {', '.join(SPLITS)}.")
        self.split = split
        self._overrides = list(overrides)

    def evaluate_agent(
        self, agent: object, system_name: str = "unknown_system", verbose: bool = False
    ) -> dict[str, Any]:
        """Writes MASBench's result file and a run folder, and returns the split-local scores with their paths.

        After an incomplete call, the next with the same name, class and attributes resumes.
        """
        load_environment()
        typed = from_arguments(self._overrides, sweep=False)
        limits = [override for override in typed if override.startswith("system.")]
        own = [override for override in typed if override not in limits]
        run = Composer().run(["experiment=masbench", f"dataset.split={self.split}", *own])
        options = dict(override.removeprefix("system.").split("=", 1) for override in limits)
        system = build_options(InProcess, {**options, "name": system_name, "agent": agent}, "system")
        attempt = _Attempt(system, self.split)
        run = run.model_copy(update={"system": system.model_copy(update={"attempt": attempt.token})})
        check_runs([run])
        check_spending([run])
        stem = _unused_stem(f"{system_name}_{self.split}")
        out = Path(run.out).expanduser() if run.out else stem
        check_destination(out)
        if verbose:
            announce(run, out)
        if attempt.resumed:
            say(f"Resuming the unfinished run of {system_name}. To start afresh, use another name.")
        attempt.note()
        try:
            usages = execute(run, out, Allowance(run.budget))
        finally:
            attempt.note()
        folder, file = RunFolder(out, system_name), stem.with_name(f"{stem.name}.json")
        write_json(file, document := masbench.document(folder))
        if document["complete"]:
            attempt.file.unlink(missing_ok=True)
        else:
            warn(f"{shortfall(folder)} The same call retries them.")
        if verbose:
            terminal.show(run_tables.overall([folder], run_tables.BRIEF))
            say(bill(usages))
        summary = {key: document[key] for key in ("system", "category_avg", "overall", "total_runtime_sec", "complete")}
        return {**summary, "path": str(file), "run_folder": str(out)}


class _Attempt:
    """Marks an unfinished evaluation, for the agent as it was handed in and as it was left."""

    def __init__(self, system: InProcess, split: str) -> None:
        self._system = system
        self.file = cache_folder() / "unfinished" / sha256_of_text(json.dumps([system.record(), split]))
        token, *states = read_text(self.file).split("\n") if self.file.is_file() else [""]
        self.resumed = system.visible_settings() in states
        self.token, self._states = (token, states) if self.resumed else (uuid.uuid4().hex, [])

    def note(self) -> None:
        self._states.append(self._system.visible_settings())
        write_text(self.file, "\n".join([self.token, *self._states]))


def evaluate_exact_match(answers_pairs: Pairs, model: str = "gpt-4o-mini", batch_size: int = 10) -> list[float]:
    """For each pair, 1 if the system's answer means the same as a gold, else 0."""
    return _evaluate(answers_pairs, "match", model, batch_size)


def evaluate_summary_match(answers_pairs: Pairs, model: str = "gpt-4o-mini", batch_size: int = 10) -> list[float]:
    """For each pair, the F1 of the system's facts against the gold facts."""
    return _evaluate(answers_pairs, "facts", model, batch_size)


def evaluate_recall_at_5(
    answers_pairs: Pairs, model: str = "gpt-4o-mini", entity_mapping: Mapping[str, Any] | None = None
) -> list[float]:
    """For each pair, the share of the gold films among the system's first five.

    Ids become titles by `entity_mapping["id_to_title"]`, or else by the benchmark's own table.
    """
    load_environment()
    golds = [[gold.strip() for gold in _texts(pair, "gold")] for pair in answers_pairs]
    titles = entity_mapping["id_to_title"] if entity_mapping else {}
    if not entity_mapping and any(gold.isdigit() for row in golds for gold in row):
        titles = movie_titles(Pin(**Composer().resolved(["dataset=memoryagentbench"])["dataset"]["titles"]))
    pairs = [
        {"system": _texts(pair, "system")[:5], "gold": [titles.get(gold, gold) for gold in row]}
        for pair, row in zip(answers_pairs, golds, strict=True)
    ]
    return _evaluate(pairs, "recall", model, batch_size=10)


def _evaluate(pairs: Pairs, measure: str, model: str, batch_size: int) -> list[float]:
    """Raises IncompleteError rather than score a failed call as 0. An empty answer is a 0, and costs no call."""
    load_environment()
    options = {"model": model, "batch_size": batch_size, "fact_batch_size": batch_size}
    run = Composer().run(from_mapping({"judge": "masbench", "set": {"judge": options}}))
    answers = []
    for index, pair in enumerate(pairs):
        golds, said = tuple(dict.fromkeys(_texts(pair, "gold"))), _texts(pair, "system")
        if not golds:
            raise UsageError(f"Pair {index} has no gold.")
        if said:
            answer = Answer(
                id=str(index),
                episode="pairs",
                category="pair",
                question=str(pair.get("question", "(not given)")),
                golds=golds,
                answer="\n".join(said),
                status=OK,
                grading={"measure": measure, "facts": said},
            )
            answers.append(answer)
    with calling(Allowance()) as calls:
        scores, usage = score_answers(run, answers, calls)
    if failed := [score for score in scores if score.status != OK]:
        raise IncompleteError(
            f"{len(failed)} of {len(pairs)} pairs have no verdict ({usage.stopped or failed[0].status}). "
            "The same call retries just those."
        )
    found = {score.id: score.score or 0.0 for score in scores}
    return [found.get(str(index), 0.0) for index in range(len(pairs))]


def _texts(pair: Mapping[str, Any], key: str) -> list[str]:
    if not isinstance(pair, Mapping) or key not in pair:
        raise UsageError('Each pair should be {"system": […], "gold": […]}.')
    values = pair[key] if isinstance(pair[key], list | tuple) else [pair[key]]
    return [str(value) for value in values if value is not None and str(value).strip()]


def _unused_stem(name: str) -> Path:
    """Named to the second, as MASBench's files are, and never over an earlier result."""
    safe, now = re.sub(r"[^\w.+-]+", "_", name).lstrip("."), time.time()
    while Path(f"{(stem := RESULTS / f'{safe}_{_stamp(now)}')}.json").exists() or stem.exists():
        now += 1
    return stem


def _stamp(moment: float) -> str:
    return time.strftime("%Y%m%d_%H%M%S", time.localtime(moment))
