"""Takes an instance of an outside system through episodes, one after another."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING

from memtrial.adapters.memories import Item, text_of
from memtrial.agents.costs import Cost, tokens_by_model, total
from memtrial.agents.outputs import AgentOutputs, Output
from memtrial.agents.routed import RoutedAgent, Step
from memtrial.llm.messages import Reply
from memtrial.llm.provider import EMBEDDINGS
from memtrial.records import OK, Episode, Question
from memtrial.systems.base import Agent, AgentError, Session, Setup

if TYPE_CHECKING:
    from memtrial.router.traffic import Exchange

_RESTARTS_PER_EPISODE = 2


class EpisodeWorker:
    """Keeps its process from one episode to the next, and starts another if that is lost."""

    def __init__(
        self, agent: Agent, setup: Setup, routed: RoutedAgent, outputs: AgentOutputs, warn: Callable[[str, str], None]
    ) -> None:
        self._agent, self._given_up, self._routed, self._outputs = agent, setup.budget.given_up, routed, outputs
        self._warn = warn  # given where, and what
        self._session: Session | None = None
        self._neighbour: Session | None = None  # a second instance, for an episode that has another user
        self._cancelled = False
        self._ingest_cost = Cost()
        self._ingestion: str | None = None  # its key

    def take_through(
        self, episode: Episode, pending: dict[str, list[Question]], settled: Callable[[bool], None]
    ) -> None:
        """Ingest an episode and ask its pending questions. `settled` is told of each whether it failed."""
        ingested, restarts, episode_status = False, 0, OK
        for key, questions in pending.items():
            if not (status := self._given_up.get(self._outputs.at_provider(key))):
                stopped = self._cancelled or self._routed.usage.stopped
                if episode_status == OK and (stopped or restarts > _RESTARTS_PER_EPISODE):
                    episode_status = "not_asked"
                if episode_status == OK and not (ingested and self._session):
                    ingested, episode_status = True, self._ingest(episode)
                if (status := episode_status) == OK:
                    status = self._ask(episode, key, questions)
                    restarts += self._session is None
            if status != OK:
                self._outputs.fail(questions, status)
                self._given_up[self._outputs.at_provider(key)] = status
            for _ in questions:
                settled(status != OK)

    def cancel(self) -> None:
        """From another thread, make it give up its episode."""
        self._cancelled = True
        for session in filter(None, (self._session, self._neighbour)):
            session.cancel()

    def close(self) -> None:
        sessions, self._session, self._neighbour = (self._session, self._neighbour), None, None
        with ExitStack() as stack:
            for session in filter(None, sessions):
                stack.callback(session.close)
                self._outputs.inputs.note_written(session.opened())

    def _ingest(self, episode: Episode) -> str:
        session = self._session = self._session or self._routed.open()
        users = [(session, episode.history)]
        if episode.neighbour:
            self._neighbour = self._neighbour or self._routed.open(beside=session)
            users.append((self._neighbour, episode.neighbour))
        if self._cancelled:
            return "not_asked"
        try:
            # Every reset comes first, since one may empty a store that the two share, and so hide that they do.
            resets = [self._routed.reset(instance) for instance, _ in users]
            ingests = [self._routed.ingest(instance, history) for instance, history in users]
            if episode.history.turns and self._agent.stored(session) == 0:
                raise AgentError(
                    "empty_store", "it stored nothing; can its model write JSON and call tools?", lost=False
                )
            shown = self._memories(session)
        except AgentError as error:
            status = self._failed(error, episode.id)
            return status if status in ("empty_store", "not_asked") else f"ingest_{status.removeprefix('system_')}"
        # What a reset embeds is only to measure the embedder, which a server does once, whatever episodes it is given.
        calls = [call for step in resets for call in step.chats] + [call for step in ingests for call in step.calls]
        chats = _chat_keys([*self._routed.opening_calls, *calls, *shown.calls])
        memories = None if shown.value is None else self._with_known_sources(shown.value, episode)
        tokens = self._tokens([turn.text for _, history in users for turn in history.turns], calls)
        self._ingestion = self._outputs.keep_ingestion(Output(memories, chats, tokens))
        self._ingest_cost = total(step.cost for step in (*resets, *ingests))
        return OK

    def _memories(self, session: Session) -> Step:
        """Return its store. A failure costs no question, since no score depends on it."""
        try:
            return self._routed.memories(session) if "memories" in self._agent.features else Step(None, 0)
        except AgentError as error:
            if error.lost:
                raise
            self._warn("memories(), which is left out", str(error))
            return Step(None, 0)

    def _ask(self, episode: Episode, key: str, questions: list[Question]) -> str:
        assert self._session
        try:
            step = self._routed.ask(self._session, questions[0])
        except AgentError as error:
            return self._failed(error, questions[0].id)
        if step.value is None:
            return "empty"
        items = self._with_known_sources(step.value, episode)
        if self._agent.answers_itself:
            said = "\n".join(map(text_of, items))
            if not (visible := Reply(said).visible_text):
                self._routed.discard_last_reply(step)
                return "cut_off" if said.strip() else "empty"  # the first is reasoning that never ended
            items = [visible]
        files = self._outputs.inputs.of_output(self._session.opened())
        tokens = self._tokens([questions[0].text], step.calls)
        output = Output(items, _chat_keys(step.calls), tokens, self._ingestion, files)
        self._outputs.keep(episode, key, questions, _as_reply(output, step), [self._ingest_cost, step.cost])
        return OK

    def _tokens(self, texts: Sequence[str], calls: Sequence["Exchange"]) -> dict[str, dict[str, int]] | None:
        return self._agent.tokens_for(texts) or tokens_by_model(calls) or None

    def _with_known_sources(self, items: list[Item], episode: Episode) -> list[Item]:
        """Put each item's sources in the order of the episode, without any that it does not have."""
        if all(isinstance(item, str) for item in items):
            return items
        order, checked = {turn.id: n for n, turn in enumerate(episode.history.turns)}, list[Item]()
        for item in items:
            if not isinstance(item, str):
                if not order.keys() >= set(item["sources"]):
                    self._warn(episode.id, "it named sources that are not the `id` of any turn, which are left out")
                item = {"text": item["text"], "sources": sorted(order.keys() & item["sources"], key=order.__getitem__)}
            checked.append(item)
        return checked

    def _failed(self, error: AgentError, where: str) -> str:
        if not self._cancelled:
            hint = " (see system.query_timeout and system.ingest_timeout)" if error.status == "system_timeout" else ""
            self._warn(where, f"{error}{hint}")
        if error.lost:
            self.close()
        return error.status


def _chat_keys(calls: Sequence["Exchange"]) -> list[str] | None:
    return sorted({call.key for call in calls if call.key and call.route != EMBEDDINGS}) or None


def _as_reply(output: Output, step: Step) -> Reply:
    reply = Reply(output.as_text())
    if not step.chats:
        return reply
    last, cost = step.chats[-1], step.cost
    return replace(
        reply,
        finish_reason="length" if last.cut_off else None,
        model=last.model,
        prompt_tokens=cost.prompt_tokens,
        completion_tokens=cost.completion_tokens,
        backend=last.backend,
        sent=last.sent,
    )
