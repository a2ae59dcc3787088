"""A run: one composed config, with its parts built and its options checked."""

import uuid
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

from pydantic import Field, model_validator

from memtrial.datasets.base import Dataset
from memtrial.errors import UsageError
from memtrial.io.secret_options import public_settings, without_secrets
from memtrial.judges.base import Judge
from memtrial.judges.custom import FunctionJudge
from memtrial.llm.endpoint import ChatOptions, Endpoint, relayed_endpoint
from memtrial.llm.money import Budget
from memtrial.llm.provider import Provider
from memtrial.llm.store import ReplyStore
from memtrial.models.base import Model
from memtrial.models.extractive import Extractive
from memtrial.parts import Amount, Count, Index, Options, Part, id_of
from memtrial.prompts import Prompt
from memtrial.race.rival import Rival
from memtrial.records import Episode
from memtrial.systems.base import Freshness, Reuse, Setup, System
from memtrial.systems.limit import ContextLimit

DEFAULT_PROMPTS = ("plain", "bare")  # which a run can have though its user chose none: the second is an experiment's


class Run(Options):
    dataset: Dataset
    system: System
    model: Model
    prompt: Prompt
    judge: Judge
    provider: Provider
    context: ContextLimit
    searches: Count | None = None
    trial: Index
    metrics: dict[str, str] = Field(default_factory=dict)  # the function of each extra metric
    race: str | None = None  # the run to race against
    shard: Index
    shards: Count
    # These change how a run goes, never what it finds.
    out: str | None
    concurrency: Count
    budget: Amount | None
    allow_failed: Index
    fresh: bool | None = None

    _reuse: Reuse | None = None

    @model_validator(mode="after")
    def _shard_exists(self) -> Self:
        if self.shard >= self.shards:
            raise ValueError(f"shard={self.shard} needs shards={self.shard + 1} or more; shards count from 0")
        if self.race and self.shards > 1:
            raise ValueError("a race draws from all the questions, so leave out shards")
        if self.concurrency > 4096:
            raise ValueError("concurrency is at most 4096")
        return self

    @property
    def answer_endpoint(self) -> Endpoint | None:
        return None if self.system.answers_itself else self.model.endpoint(self.provider, self.prompt)

    @property
    def judge_endpoint(self) -> Endpoint | None:
        return self.judge.endpoint(self.provider)

    @property
    def endpoints(self) -> list[Endpoint]:
        return [endpoint for endpoint in (self.answer_endpoint, self.judge_endpoint) if endpoint]

    @property
    def system_endpoints(self) -> list[Endpoint]:
        """What an outside system is known to call."""
        relayed = [
            relayed_endpoint("model", self.provider, route, model, self._chosen[model])
            if model in self._chosen
            else relayed_endpoint("provider", self.provider.serving(route), route, model, ChatOptions())
            for route, model in self.system.models.items()
        ]
        return [*filter(None, [self.system.endpoint]), *relayed]

    @property
    def _chosen(self) -> dict[str, ChatOptions]:
        options = self.model.chat_options
        return {self.model.name: options} if options and self.system.uses_run_model else {}

    @property
    def extra_metrics(self) -> list[FunctionJudge]:
        return [FunctionJudge(name=name, function=function, options={}) for name, function in self.metrics.items()]

    @property
    def questions(self) -> int:
        return len(self.dataset.shard(self.shard, self.shards))

    @cached_property
    def rival(self) -> Rival:
        return Rival.read(str(self.race))

    def episodes(self) -> Iterator[Episode]:
        episodes = self.dataset.episodes(self.shard, self.shards)
        if self.system.holds_two_users:
            return episodes
        return (replace(episode, neighbour=None) if episode.neighbour else episode for episode in episodes)

    @property
    def reuses_outputs(self) -> bool:
        """Whether any stored output of its system will do."""
        pinned = self.system.fresh_by is Freshness.PINNED
        return not self.system.outside or (pinned if self.fresh is None else not self.fresh)

    @property
    def always_runs(self) -> bool:
        """Whether its system runs at every `dvc repro`."""
        return not self.reuses_outputs and bool(self.fresh or self.system.fresh_by is Freshness.UNKNOWN)

    @property
    def in_an_attempt(self) -> bool:
        return self._reuse is not None

    def reusing(self, reuse: Reuse) -> Self:
        (run := self.model_copy())._reuse = reuse
        return run

    def setup(self, budget: Budget, store: ReplyStore) -> Setup:
        """Return what the system is started with."""
        usual = Reuse(any=True) if self.reuses_outputs else Reuse(attempt=uuid.uuid4().hex)
        return Setup(
            self.provider,
            self.trial,
            self.concurrency,
            budget,
            store,
            self._chosen,
            dataset=self.dataset,
            questions=lambda: self.dataset.shard(self.shard, self.shards),
            reuse=self._reuse or usual,
        )

    def check(self) -> None:
        """Read every input, so that a fault in the last is found before the first call."""
        self.check_choices()
        for part in (self.prompt, self.judge, *self.extra_metrics, self.model, self.system):
            part.check()
        entries = self.dataset.shard(self.shard, self.shards)
        self.system.check_for(self.episodes())
        self.judge.check_for({entry.category for entry in entries})
        if self.race:
            self.rival.require_alike(self.settings(), list(self.dataset.questions()))
        if self.system.needs_evidence and not any(entry.has_evidence for entry in self.dataset.chosen):
            raise UsageError(
                f"system={self.system.name} needs evidence, and these questions of {self.dataset.name} name none."
            )

    def check_choices(self) -> None:
        """Refuse parts that do not go together. It downloads nothing."""
        if self.prompt.file:
            self.prompt.check()
            if self.answer_endpoint and self.system.gives_context:
                self.prompt.require("context")
        if self.system.drives_model:
            self._check_driver(self.system)
        elif self.system.uses_run_model:
            self._check_framework(self.system)
        elif self.system.answers_itself and (self.model != Extractive(name="extractive") or self.context.record()):
            raise UsageError(
                "This system writes its own answers with query(), so `model` and `context` would be ignored. "
                "Leave them out, or give the class a retrieve() and add system.method=retrieve."
            )
        if self._prompt_is_chosen and not self.answer_endpoint:
            raise UsageError(
                f"model={self.model.name} reads no prompt, so the one that you chose would be ignored. "
                "Leave it out, or name an LLM, such as model=gpt-6-luna."
            )

    @property
    def _prompt_is_chosen(self) -> bool:
        return self.prompt.name not in DEFAULT_PROMPTS or self.prompt.file != f"prompt/{self.prompt.name}.txt"

    def _check_driver(self, system: System) -> None:
        chosen = "searches" if self.searches else f"system={system.name}"
        if not system.endpoint:
            raise UsageError(f"{chosen} needs an LLM. Name one, such as model=gpt-6-luna.")
        if system.answers_itself and self._prompt_is_chosen:
            raise UsageError(f"{chosen} answers with conf/agent/answer.txt, so `prompt` would be ignored.")

    def _check_framework(self, system: System) -> None:
        if not self.model.chat_options:
            system.require_ready()
            raise UsageError(f"system={system.name} answers with an LLM. Name one, such as model=gpt-6-luna.")
        if self._prompt_is_chosen or self.context.record():
            raise UsageError(f"system={system.name} builds its own prompt, so `prompt` and `context` would be ignored.")

    def answer_settings(self) -> dict[str, Any]:
        """Return all that can change answers.jsonl."""
        settings: dict[str, Any] = {name: _record(getattr(self, name)) for name in ("dataset", "system", "model")}
        if self.system.depends_on(self.provider):
            settings["provider"] = self.provider.record()
        if self.system.answers_itself and not self.model.chat_options:
            del settings["model"]
        elif endpoint := self.answer_endpoint:
            settings["model"]["id"] = endpoint.model
            settings |= {"prompt": self.prompt.record(), "provider": self.provider.record()}
        if limit := self.context.record():
            settings["context"] = limit
        if self.shards > 1:
            settings |= {"shard": self.shard, "shards": self.shards}
        if self.race:
            settings["race"] = self.rival.record
        return {**settings, "trial": self.trial}

    def judge_settings(self) -> dict[str, Any]:
        """Return all that can change scores.jsonl, given the answers."""
        judge = _record(self.judge)
        if endpoint := self.judge_endpoint:
            judge |= {"id": endpoint.model, "provider": endpoint.provider.record()}
        metrics = {"metrics": {each.name: _record(each) for each in self.extra_metrics}} if self.metrics else {}
        return {"judge": judge, **metrics, "trial": self.trial}

    def settings(self) -> dict[str, Any]:
        return self.answer_settings() | self.judge_settings()


def _record(part: Part) -> dict[str, Any]:
    record = {"name": part.name, "_target_": id_of(part), **part.record()}
    if not (code := part.own_code):
        return dict(public_settings(record))
    return dict(without_secrets(record)) | (
        {} if record.get("sha256") == code.sha256 else {"source_sha256": code.sha256}
    )
