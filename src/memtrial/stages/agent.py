"""Takes an outside agent through the episodes, keeping each output the moment that it arrives."""

import json
import statistics
import time
from dataclasses import dataclass, field
from typing import Any

from memtrial.config.run import Run
from memtrial.console import warn
from memtrial.errors import IncompleteError
from memtrial.files import sha256_of_text
from memtrial.llm.messages import Reply
from memtrial.llm.store import ReplyStore
from memtrial.places import calls_forbidden
from memtrial.records import OK, Episode, Passage, Question, Recalled
from memtrial.stages.progress import Progress
from memtrial.systems.base import Agent, AgentError, Session

_RESTARTS_AN_EPISODE = 2
_MOST_WARNINGS = 5


@dataclass
class AgentOutputs:
    """What the agent gave for each question, from the cache until `drive` asks for the rest."""

    run: Run
    agent: Agent
    store: ReplyStore
    recalled: dict[str, Recalled] = field(default_factory=dict, init=False)
    seconds: dict[str, dict[str, Any]] = field(default_factory=dict)  # by episode, and never hashed
    _session: Session | None = None
    _warned: set[str] = field(default_factory=set)

    def load(self) -> dict[str, Recalled]:
        for episode in self.run.dataset.episodes(self.run.shard, self.run.shards):
            self._load(episode, self._key(episode))
        return self.recalled

    def drive(self) -> dict[str, Recalled]:
        with Progress("Asking the system", self.run.questions, None) as progress:
            try:
                for episode in self.run.dataset.episodes(self.run.shard, self.run.shards):
                    key = self._key(episode)
                    pending = self._load(episode, key)
                    for _ in range(len(episode.questions) - len(pending)):
                        progress.advance(failed=False)
                    self._ask_all(episode, key, pending, progress)
            finally:
                self._end_session()
        return self.recalled

    def usage(self) -> dict[str, Any]:
        queries = sorted(seconds for episode in self.seconds.values() for seconds in episode["queries"])
        return {
            "ingest_seconds": round(sum(episode["ingest"] for episode in self.seconds.values()), 4),
            "query_seconds": round(sum(queries), 4),
            "query_seconds_p50": statistics.median_low(queries) if queries else None,
            "query_seconds_p95": queries[len(queries) * 95 // 100] if queries else None,
            "episodes": {
                id: {"ingest_seconds": episode["ingest"], "query_seconds": round(sum(episode["queries"]), 4)}
                for id, episode in self.seconds.items()
            },
        }

    def _key(self, episode: Episode) -> str:
        identity = [self.agent.cache_identity(), self.run.trial, sha256_of_text(episode.history.text)]
        return sha256_of_text(json.dumps(identity, sort_keys=True))

    def _question_key(self, episode_key: str, question: Question) -> str:
        return sha256_of_text(json.dumps([episode_key, question.asked]))

    def _load(self, episode: Episode, episode_key: str) -> list[Question]:
        """Returns the questions that are not in the cache."""
        self.seconds[episode.id] = {"ingest": 0.0, "queries": []}
        pending = []
        for question in episode.questions:
            key = self._question_key(episode_key, question)
            if stored := self.store.find(key, _texts):
                self._take(episode, question, stored.value or [], self.store.cache.get(sha256_of_text(key))[:1])
            else:
                self.recalled[question.id] = Recalled("not_asked")
                pending.append(question)
        return pending

    def _take(self, episode: Episode, question: Question, texts: list[str], timings: list[Reply]) -> None:
        for timing in timings:
            self.seconds[episode.id]["ingest"], query = json.loads(timing.text)
            self.seconds[episode.id]["queries"].append(query)
        if self.agent.answers_itself:
            self.recalled[question.id] = Recalled(answer="\n".join(texts).strip())
            return
        # An agent returns bare text, so a turn counts as retrieved where it is quoted in full.
        evidence = [turn for turn in episode.history.turns if turn.id in question.evidence]
        passages = [Passage(text, tuple(turn.id for turn in evidence if turn.text.strip() in text)) for text in texts]
        self.recalled[question.id] = Recalled(passages=passages)

    def _ask_all(self, episode: Episode, key: str, pending: list[Question], progress: Progress) -> None:
        session, restarts, ingest_seconds, episode_status = None, 0, 0.0, OK
        for question in pending:
            if session is None and episode_status == OK:
                try:
                    session, ingest_seconds = self._ingest(episode)
                except AgentError as error:
                    episode_status = self._failed(error, episode.id).replace("system_", "ingest_")
            status = episode_status
            if session:
                try:
                    status = self._ask(session, episode, question, self._question_key(key, question), ingest_seconds)
                except AgentError as error:
                    status = self._failed(error, question.id)
                    if error.lost:
                        session, restarts = None, restarts + 1
                        episode_status = OK if restarts <= _RESTARTS_AN_EPISODE else "not_asked"
            if status != OK:
                self.recalled[question.id] = Recalled(status)
            progress.advance(failed=status != OK)

    def _ingest(self, episode: Episode) -> tuple[Session, float]:
        if calls_forbidden():  # an agent may spend by itself
            raise IncompleteError("Your system has to run, and MEMTRIAL_NO_CALLS=1 forbids it. Use `dvc repro`.")
        session = self._session = self._session or self.agent.open()
        started = time.monotonic()
        session.call("reset", self.agent.ingest_timeout)
        session.call("ingest", self.agent.ingest_timeout, episode.history.text)
        return session, round(time.monotonic() - started, 4)

    def _ask(self, session: Session, episode: Episode, question: Question, key: str, ingest_seconds: float) -> str:
        method, text = ("query", question.asked) if self.agent.answers_itself else ("retrieve", question.text)
        started = time.monotonic()
        if twin := self.store.find(key, _texts):  # the same question, earlier in this episode
            self._take(episode, question, twin.value or [], [])
            return OK
        texts = session.call(method, self.agent.query_timeout, text)
        if texts is None or (method == "query" and not "".join(texts).strip()):
            return "empty"
        output = Reply(json.dumps(texts))
        timing = Reply(json.dumps([ingest_seconds, round(time.monotonic() - started, 4)]))
        self.store.cache.add(key, output)
        self.store.cache.add(sha256_of_text(key), timing)
        self.store.use(key, output, texts)
        self._take(episode, question, texts, [timing])
        return OK

    def _failed(self, error: AgentError, where: str) -> str:
        if str(error) not in self._warned and len(self._warned) < _MOST_WARNINGS:
            self._warned.add(str(error))
            hint = " (see system.query_timeout and system.ingest_timeout)" if error.status == "system_timeout" else ""
            warn(f"system, at {where}: {error}{hint}")
        if error.lost:
            self._end_session()
        return error.status

    def _end_session(self) -> None:
        if self._session:
            self._session.close()
        self._session = None


def _texts(reply: Reply) -> list[str]:
    return list(json.loads(reply.text))
