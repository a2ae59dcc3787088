"""The dataset `probes`: a user's own chat logs, with seeded facts planted in them and questions about those.

logs.py reads the logs, by layouts.py, messages.py and sessions.py. plan.py draws facts and questions, from templates.py
and values.py, and weave.py joins them to the logs.
"""

import json
import random
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from memtrial.datasets.base import Dataset
from memtrial.datasets.file import Encoding
from memtrial.datasets.probes import logs, weave
from memtrial.datasets.probes.layouts import Column, LogFile, LogLayout
from memtrial.datasets.probes.plan import Plan, make_plan, make_topics
from memtrial.datasets.probes.templates import BUILT_IN, FactTemplate, read_templates
from memtrial.datasets.probes.values import Values
from memtrial.errors import UsageError
from memtrial.io.console import counted, warn_once
from memtrial.io.csv_cells import guessed_encoding
from memtrial.io.files import sha256_of_text
from memtrial.parts import Count, Index
from memtrial.protocols.probes import KINDS, ProbeRules
from memtrial.records import Episode

REVISION = 2  # raise it with any edit that changes what is read, planted, asked or scored, so that no runs mix


class Probes(Dataset):
    """One episode per user."""

    id = "memtrial.datasets.probes.Probes"

    seed: Index = 0
    users: Count | None = None
    per_kind: Count = Field(3, le=100)
    isolation: bool = True
    history_tokens: Index | None = None
    templates: str | None = Field(None, exclude=True)  # what it holds is recorded, by hash
    builtin_templates: bool = True
    leave_out: list[str] = Field(default_factory=lambda: ["system", "tool"])
    layout: str | None = Field(None, exclude=True)  # the one that is used is recorded, by hash
    user_speakers: list[str] = Field(default_factory=list, exclude=True)  # the same, as names may be private
    columns: dict[Column, str | None] = Field(default_factory=dict)
    sheet: str | None = None
    encoding: Encoding = None

    @model_validator(mode="after")
    def _has_templates(self) -> Self:
        if not (self.builtin_templates or self.templates):
            raise ValueError("builtin_templates=false needs dataset.templates=FILE")
        return self

    @property
    def users_at_once(self) -> int:
        return 2 if self.isolation else 1

    def own_files(self) -> list[Path]:
        return [*super().own_files(), *self._template_files]

    def read(self) -> Iterator[Episode]:
        everyone = [each for conversations in self._logs.by_user.values() for each in conversations]
        for number, (user, kept) in enumerate(self._logs.by_user.items(), 1):
            if (plan := self._plans.get(user)) is None:
                continue
            # A stream of its own, so that the length of the history cannot change a fact or a question.
            background = random.Random(f"{self.seed} {user} background")
            if self.history_tokens is not None:
                kept = weave.resized(background, kept, everyone, plan, self.history_tokens)
            yield weave.episode(f"user_{number}", background, kept, plan)  # a user's own id may be private

    def summary(self) -> list[str]:
        return self._logs.summary

    def origin(self) -> dict[str, Any]:
        origin = super().origin() | ({"templates": str(self._template_files[0].resolve())} if self.templates else {})
        return origin | {name: value for name in ("layout", "user_speakers") if (value := getattr(self, name))}

    def record(self) -> dict[str, Any]:
        templates = json.dumps([[template.model_dump() for template in group] for group in self._templates])
        fixed = {"templates_sha256": sha256_of_text(templates), "revision": REVISION}
        if self.path and isinstance(layout := self._source, LogLayout):
            fixed["layout_sha256"] = sha256_of_text(json.dumps([layout.model_dump(), sorted(self.user_speakers)]))
        if self.path and not self.encoding and (guessed := guessed_encoding(self.file)):
            fixed["encoding"] = guessed
        return {"aggregation": ProbeRules.average.name, **super().record(), **fixed}

    @property
    def _log_file(self) -> LogFile:
        named = {name: heading for name, heading in self.columns.items() if heading}
        return LogFile(self.file, named, self.sheet, self.encoding)

    @cached_property
    def _source(self) -> LogLayout | Dataset:
        benchmark = None if self.layout or self._log_file.named else logs.benchmark_in(self.file)
        return benchmark or self._log_file.layout(self.layout)

    @cached_property
    def _logs(self) -> logs.Logs:
        made_up_users = max(self.users or 0, logs.MADE_UP_USERS)
        return logs.LogReader(self._log_file, self.leave_out, self.user_speakers, made_up_users).read(self._source)

    @cached_property
    def _plans(self) -> dict[str, Plan]:
        """The plan of each chosen user. They are drawn in the order of the choice, so more users change no plan."""
        by_user, plans = self._logs.by_user, {}
        values = Values(each.text for conversations in by_user.values() for each in conversations)
        topics = make_topics(random.Random(f"{self.seed} topics"), self._templates)
        for user in sorted(by_user, key=lambda user: sha256_of_text(f"{self.seed} {user}"))[: self.users]:
            draw = random.Random(f"{self.seed} {user} facts")
            plans[user] = plan = make_plan(draw, by_user[user], topics, values, self.per_kind)
            if len(plan.script.questions) < (wanted := self.per_kind * len(KINDS)):
                warn_once(
                    f"some users get fewer than {counted(wanted, 'question')}. Each takes a template whose topic is "
                    "not in the user's logs: add some with dataset.templates=FILE, or lower dataset.per_kind."
                )
            if not self.isolation:
                plan.drop_isolation()
        return plans

    @property
    def _template_files(self) -> list[Path]:
        if self.templates is None:
            return []
        if not (path := Path(self.templates).expanduser()).is_file():
            raise UsageError(f"dataset.templates: there is no file {self.templates}.")
        return [path]

    @cached_property
    def _templates(self) -> list[list[FactTemplate]]:
        """The user's own, which are used first, and then the built-in ones."""
        return [read_templates(path) for path in self._template_files + [BUILT_IN] * self.builtin_templates]
