"""Takes an instance of an outside system through episodes, one after another."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import asdict, replace
from typing import Any

from memtrial.adapters.memories import text_of
from memtrial.llm.messages import Reply
from memtrial.outside.contract import Contract, Tokens
from memtrial.outside.costs import Cost, tokens_by_model, total
from memtrial.outside.instance import Instance, ingest_status, instance_of
from memtrial.outside.outputs import Cut, Output, Outputs
from memtrial.records import OK, Episode, History, Question
from memtrial.router.traffic import Exchange
from memtrial.trace.tracer import Owner
from memtrial.workers.process import WorkerError
from memtrial.workers.routed import Site, Step, chats_among

Pending = dict[str, list[Question]]  # by the key of their output
_RESTARTS_PER_EPISODE = 2


class EpisodeWorker:
    """Keeps its instance from one episode to the next, and starts another if that is lost."""

    def __init__(self, contract: Contract, site: Site, outputs: Outputs, warn: Callable[[str, str], None]) -> None:
        self._contract, self._site, self._outputs = contract, site, outputs
        self._given_up = site.routing.budget.given_up
        self._warn = warn  # given where, and what
        self._instances: list[Instance] = []  # with a second, for an episode that has another user
        self._cancelled = self._lost = False
        self._holds: int | None = None  # the last cut of this episode that it has taken in
        self._ingest_cost = Cost()
        self._ingestion: str | None = None  # its key

    @property
    def _instance(self) -> Instance:
        self._instances = self._instances or [instance_of(self._contract, self._site)]
        return self._instances[0]

    def start(self) -> None:
        """Start its instance ahead of need."""
        with suppress(WorkerError):  # which its first episode then gets
            _ = self._instance

    def take_through(
        self, episode: Episode, work: Sequence[tuple[Cut, Pending]], settled: Callable[[bool], None], status: str = OK
    ) -> None:
        """At each cut of an episode, ask the pending questions. `settled` is told of each whether it failed.

        With another `status`, they all get that, and none is asked.
        """

        def settle(key: str, questions: list[Question], status: str) -> None:
            if status != OK:
                self._outputs.fail(questions, status)
                self._given_up[self._given_up_key(key)] = status
            for _ in questions:
                settled(status != OK)

        self._holds, restarts = None, 0
        for at, (cut, pending) in enumerate(work):
            for key in [key for key in pending if self._given_up_key(key) in self._given_up]:
                settle(key, pending.pop(key), self._given_up[self._given_up_key(key)])
            while pending and status == OK:
                if self._stopped or restarts > _RESTARTS_PER_EPISODE:
                    status = "not_asked"
                elif (status := self._ingest(episode, [cut for cut, _ in work], at)) == OK:
                    pending = self._ask_all(episode, cut, pending, settle)
                if self._lost:
                    restarts += 1
                    self.close()
            for key, questions in pending.items():
                settle(key, questions, status)

    def cancel(self) -> None:
        """From another thread, make it give up its episode."""
        self._cancelled = True
        for instance in self._instances:
            instance.cancel()

    def close(self) -> None:
        instances, self._instances, self._holds, self._lost = self._instances, [], None, False
        with ExitStack() as stack:
            for instance in instances:
                stack.callback(instance.close)

    @property
    def _stopped(self) -> bool:
        return self._cancelled or bool(self._site.usage.stopped)

    def _given_up_key(self, key: str) -> str:
        return self._outputs.at_provider(key + self._outputs.attempt)

    def _ingest(self, episode: Episode, cuts: Sequence[Cut], at: int) -> str:
        """Bring the instance to a cut: piece by piece if it can append, and otherwise from nothing."""
        appends = "append" in self._contract.features
        try:
            for step in range(0 if self._holds is None else self._holds + 1, at + 1) if appends else [at]:
                earlier = cuts[step - 1].history if appends and step else None
                self._take_in(episode, cuts[step].history, earlier, last=step == len(cuts) - 1)
                self._holds = step
        except WorkerError as error:
            self._outputs.file_under(Owner("episode", episode.id, "ingest"), self._outputs.trace(error.calls))
            self._failed(error, episode.id)
            return ingest_status(error)
        return OK

    def _take_in(self, episode: Episode, history: History, earlier: History | None, *, last: bool) -> None:
        """Give the instance a history or, if it holds an `earlier` part of that, the rest."""
        users = [(self._instance, history.since(earlier) if earlier else history)]
        neighbour, has_users = None if earlier else episode.neighbour, "users" in self._contract.features
        if neighbour and not has_users:
            if len(self._instances) == 1:
                self._instances.append(instance_of(self._contract, self._site, beside=self._instance))
            users.append((self._instances[1], neighbour))
        if self._cancelled:
            raise WorkerError("not_asked", "the run was interrupted")
        # Every reset comes first, since one may empty a store that the two share, and so hide that they do.
        resets = [] if earlier else [instance.reset() for instance, _ in users]
        ingests = [instance.append(given) if earlier else instance.ingest(given) for instance, given in users]
        # Early in a history there may be nothing to remember yet.
        if last and history.turns and self._instance.stored() == 0:
            raise WorkerError("empty_store", "it stored nothing; can its model write JSON and call tools?")
        if neighbour and has_users:
            users.append((self._instance, neighbour))
            ingests.append(self._instance.ingest_neighbour(neighbour))
        shown = self._memories() if last else Step(None)
        # What a reset embeds is only to measure the embedder, which a server does once, whatever episodes it is given.
        calls = [call for step in resets for call in step.chats] + [call for step in ingests for call in step.calls]
        chats = _chat_keys([*(call for each, _ in users for call in each.opening.calls), *calls, *shown.calls])
        memories = None if shown.value is None else self._with_known_sources(shown.value, episode.id, history)
        tokens = self._tokens([turn.text for _, given in users for turn in given.turns], calls)
        traced = self._outputs.trace([*calls, *shown.calls])
        self._ingestion = self._outputs.keep_ingestion(Output(memories, chats, tokens, trace=traced))
        self._ingest_cost = total(Cost.of(step.calls, step.seconds) for step in (*resets, *ingests))

    def _memories(self) -> Step:
        """Return its store. A failure costs no question, since no score depends on it."""
        try:
            return self._instance.memories()
        except WorkerError as error:
            if error.lost:
                raise
            self._warn("memories(), which is left out", str(error))
            return Step(None)

    def _ask_all(
        self, episode: Episode, cut: Cut, pending: Pending, settle: Callable[[str, list[Question], str], None]
    ) -> Pending:
        """Ask questions until the instance is lost or the run stops, and return those that are left."""

        def is_left(key: str) -> bool:
            if self._lost or self._stopped:
                return True
            settle(key, pending[key], self._ask(episode, cut, key, pending[key]))
            return False

        if self._contract.concurrency == 1:  # on this thread, where a program's own agent was made
            return {key: pending[key] for key in pending if is_left(key)}
        with ThreadPoolExecutor(self._contract.concurrency) as threads:
            try:
                left = list(threads.map(is_left, pending))
            except BaseException:
                self.cancel()
                raise
        return {key: pending[key] for key, is_so in zip(pending, left, strict=True) if is_so}

    def _ask(self, episode: Episode, cut: Cut, key: str, questions: list[Question]) -> str:
        try:
            step = self._instance.ask(questions[0], beside_others=self._contract.concurrency > 1)
        except WorkerError as error:
            self._trace(questions, error.calls)
            return self._failed(error, questions[0].id)
        traced = self._trace(questions, step.calls)
        if step.value is None:
            return "empty"
        items = self._with_known_sources(step.value, episode.id, cut.history)
        if self._contract.answers_itself:
            said = "\n".join(map(text_of, items)).strip()
            if not (answer := _without_reasoning(said, by_llm=bool(step.chats or step.unattributed))):
                self._site.discard(step.chats[-1:])
                return "cut_off" if said else "empty"  # the first is reasoning that never ended
            items = [answer]
        output = Output(
            items,
            _chat_keys([*step.calls, *step.unattributed]),
            self._tokens([use.arguments for use in step.tool_uses] or [questions[0].text], step.calls),
            self._ingestion,
            None if self._contract.tokens else tokens_by_model(step.unattributed) or None,
            traced,
            self._outputs.trace(step.unattributed),
            list(map(asdict, step.tool_uses)) or None,
        )
        costs = [self._ingest_cost, Cost.of([*step.calls, *step.unattributed], step.seconds)]
        self._outputs.keep(episode, cut, key, questions, _as_reply(output, step), costs)
        return OK

    def _trace(self, questions: Sequence[Question], calls: Sequence[Exchange]) -> str | None:
        """File calls under their questions at once, since a question that fails leaves no output."""
        step = self._outputs.trace(calls)
        for question in questions:
            self._outputs.file_under(Owner("question", question.id, "query"), step)
        return step

    def _tokens(self, texts: Sequence[str], calls: Sequence[Exchange]) -> Tokens | None:
        if self._contract.tokens:
            return self._contract.tokens(texts) | tokens_by_model(chats_among(calls))
        return tokens_by_model(calls) or None

    def _with_known_sources(self, items: Any, where: str, history: History) -> Any:
        """Put each item's sources in the order of the history, without any that it does not have."""
        if not any(isinstance(item, dict) and "sources" in item for item in items):
            return items
        order, checked = {turn.id: n for n, turn in enumerate(history.turns)}, []
        for item in items:
            if isinstance(item, dict) and "sources" in item:
                if not order.keys() >= set(item["sources"]):
                    self._warn(where, "it named sources that are not the `id` of any turn, which are left out")
                item = {"text": item["text"], "sources": sorted(order.keys() & item["sources"], key=order.__getitem__)}
            checked.append(item)
        return checked

    def _failed(self, error: WorkerError, where: str) -> str:
        if not self._cancelled:
            hint = " (see system.query_timeout and system.ingest_timeout)" if error.status == "system_timeout" else ""
            self._warn(where, f"{error}{hint}")
        self._lost |= error.lost
        return error.status


def _without_reasoning(said: str, *, by_llm: bool) -> str:
    """Drop the reasoning that an LLM put before an answer. Words that only look like its tags are kept."""
    visible = Reply(said).visible_text
    leads = not (visible and said.startswith(visible))
    return visible if leads and (by_llm or said.startswith("<")) else said


def _chat_keys(calls: Sequence[Exchange]) -> list[str] | None:
    return sorted({call.key for call in chats_among(calls) if call.key}) or None


def _as_reply(output: Output, step: Step) -> Reply:
    reply = Reply(output.as_text())
    if not step.chats:
        return reply
    last, cost = step.chats[-1], Cost.of(step.calls, step.seconds)
    return replace(
        reply,
        finish_reason="length" if last.cut_off else None,
        model=last.model,
        prompt_tokens=cost.prompt_tokens,
        completion_tokens=cost.completion_tokens,
        backend=last.backend,
        sent=last.sent,
    )
