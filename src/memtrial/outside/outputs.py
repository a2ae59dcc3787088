"""What an outside system gave for each question, stored from the moment that it arrives."""

import json
import threading
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, NamedTuple

from memtrial.adapters.memories import text_of
from memtrial.analysis.system_tokens import sum_tokens
from memtrial.io.files import sha256_of_text
from memtrial.io.secret_options import texts_in
from memtrial.llm import migrations
from memtrial.llm.cache import RecordKind
from memtrial.llm.messages import Reply
from memtrial.llm.provider import CHAT
from memtrial.outside.contract import Contract, Tokens
from memtrial.outside.costs import Cost, Costs
from memtrial.outside.guests import TRANSCRIPT
from memtrial.records import Episode, History, Passage, Question, Recalled, ToolUse, Turn
from memtrial.router.traffic import Exchange
from memtrial.systems.base import Setup
from memtrial.trace.tracer import Owner


@dataclass(frozen=True)
class Output:
    """What a system gave for a question, or holds after an ingestion."""

    items: list[Any] | str | None  # as its guest gave them
    chats: list[str] | None = None  # the keys of the replies behind it, which DVC carries with it
    tokens: Tokens | None = None
    ingestion: str | None = None  # the key of the output of the ingestion that it followed
    episode_tokens: Tokens | None = None  # of calls in its time that are no one question's
    trace: str | None = None  # the id of the step that holds its calls
    episode_trace: str | None = None  # the same for those that are no one question's
    tool_uses: list[dict[str, Any]] | None = None

    @classmethod
    def read(cls, reply: Reply) -> "Output":
        stored = json.loads(reply.text)
        return cls(stored) if isinstance(stored, list) else cls(*(stored.get(each.name) for each in fields(cls)))

    def as_text(self) -> str:
        """Return its JSON, which is a bare list of texts where there is no more to keep."""
        more = {name: value for name, value in vars(self).items() if value is not None and name != "items"}
        bare = not more and isinstance(self.items, list) and all(isinstance(item, str) for item in self.items)
        return json.dumps(self.items if bare else {"items": self.items, **more})


class Cut(NamedTuple):
    """A point in an episode at which questions are asked."""

    history: History  # up to there
    keys: list[str]  # its own, then any that an earlier release may have given it
    questions: list[Question]


class _Made(NamedTuple):
    """Which attempt last made the output under a key."""

    attempt: str
    sha256: str


_SUPERSEDED = _Made("", "")  # by an output under the other key of the same question
_MADE, _COSTS = RecordKind("made", _Made), RecordKind("costs", list[Cost])
_FINGERPRINT = sha256_of_text("fingerprint")  # the key under which DVC carries that of the study


class Outputs:
    """The outputs of one run. Workers may use it at once, each for an episode of its own."""

    def __init__(self, contract: Contract, setup: Setup) -> None:
        self._contract, self._setup, self._store = contract, setup, setup.store
        self.recalled: dict[str, Recalled] = {}
        self.costs, self.attempt = Costs(), setup.reuse.attempt
        self._taken: dict[str, Output] = {}  # by question, without their items
        self._damaged: dict[str, bool] = {}  # by the key of an ingestion
        self._lock = threading.Lock()
        fingerprint = Reply(setup.reuse.fingerprint)
        self._trusts_carried = setup.reuse.carried and self._store.carried(_FINGERPRINT) == fingerprint
        if fingerprint.text:
            self._store.use(_FINGERPRINT, fingerprint, None)

    def cuts(self, episode: Episode) -> list[Cut]:
        """Return the episode's cuts, the earliest first."""
        contract, cuts = self._contract, list[Cut]()
        for history, questions in episode.cuts():
            rest: list[object] = [self._setup.trial, sha256_of_text(contract.shown(history))]
            rest += [options.extras for options in self._setup.chosen.values() if options.extras]
            rest += ["date"] if "date" in contract.features else []
            rest += [sha256_of_text(contract.shown(episode.neighbour))] if episode.neighbour else []
            # What it holds may depend on the pieces in which it got the history.
            rest += [[len(cut.history.turns) for cut in cuts]] if cuts and "append" in contract.features else []
            texts = (json.dumps([identity, *rest], sort_keys=True) for identity in contract.identities)
            cuts.append(Cut(history, list(dict.fromkeys(map(sha256_of_text, texts))), questions))
        return cuts

    def pending(self, episode: Episode, cut: Cut) -> dict[str, list[Question]]:
        """Take what may be reused, and return the other questions by their keys, which repeats of a question share."""
        by_words: dict[tuple[str, ...], list[Question]] = {}
        for question in cut.questions:
            date = self._contract.question(question)[1]
            by_words.setdefault((question.asked, *([date.isoformat()] if date else [])), []).append(question)
        texts, pending = Counter(words[0] for words in by_words), {}
        for words, questions in by_words.items():
            forms = [words, *migrations.earlier_questions(words, texts)]
            key, *earlier = (sha256_of_text(json.dumps([each, *form])) for form in forms for each in cut.keys)
            self.fail(questions, "not_asked")
            if found := self._find(key) or self._adopt(earlier, key):
                self._take(episode, cut, questions, *found)
            else:
                pending[key] = questions
        return pending

    def keep(
        self, episode: Episode, cut: Cut, key: str, questions: list[Question], output: Reply, costs: list[Cost]
    ) -> None:
        """Store an output. The costs of its ingestion and query vary, so they stay apart from what DVC carries."""
        cache = self._store.cache
        if self._contract.models or any(cost.calls for cost in costs):
            other, key, output = key, self.at_provider(key), replace(output, loaded=self._loaded_model)
        else:
            other = self.at_provider(key)
        if cache.get(key)[-1:] != [output]:
            cache.add(key, output)
        cache.set_record(_COSTS, _costs_key(key, output), costs)
        cache.set_record(_MADE, key, _Made(self.attempt, sha256_of_text(output.text)))
        if cache.get(other):
            cache.set_record(_MADE, other, _SUPERSEDED)
        self._store.use(key, output, None)
        self._take(episode, cut, questions, key, output)

    def keep_ingestion(self, output: Output) -> str | None:
        """Store what an ingestion left and cost, if there is anything to tell, and return its key."""
        if output == Output(None):
            return None
        key = sha256_of_text(text := output.as_text())
        if not self._store.cache.get(key):
            self._store.cache.add(key, Reply(text))
        return key

    def ingestion(self, episode: Episode) -> dict[str, Any]:
        """Return what the episode's line of contexts.jsonl tells of its ingestion."""
        fields: dict[str, Any] = {}
        tokens, messages, had = list[Tokens](), 0, 0
        for history, questions in episode.cuts():
            taken = (self._taken[question.id] for question in questions if question.id in self._taken)
            keys = dict.fromkeys(filter(None, (output.ingestion for output in taken)))
            outputs = [found.value for key in keys if (found := self._store.find(key, Output.read)) and found.value]
            self.file_under(Owner("episode", episode.id, "ingest"), *(output.trace for output in outputs))
            self._store.carry(key for output in outputs for key in output.chats or ())
            if outputs and outputs[0].items is not None:
                fields["memories"] = [{"text": item} if isinstance(item, str) else item for item in outputs[0].items]
            if outputs and outputs[0].tokens:
                tokens.append(outputs[0].tokens)
                messages += (
                    len(history.turns) - had + (len(episode.neighbour.turns) if episode.neighbour and not had else 0)
                )
            had = len(history.turns) if "append" in self._contract.features else 0
        if tokens:
            fields |= {"ingest_tokens": sum_tokens(tokens), "ingest_messages": messages}
        distinct = {id(output): output for question in episode.questions if (output := self._taken.get(question.id))}
        if shared := sum_tokens(output.episode_tokens or {} for output in distinct.values()):
            fields["query_tokens"] = shared
        return fields

    def trace(self, calls: Sequence[Exchange]) -> str | None:
        """Store calls as one step of the trace, and return its id."""
        return self._setup.tracer.keep(call.traced for call in calls) if self._setup.tracer else None

    def file_under(self, owner: Owner, *steps: str | None) -> None:
        if self._setup.tracer:
            self._setup.tracer.file_under(owner, *filter(None, steps))

    def fail(self, questions: list[Question], status: str) -> None:
        self.recalled.update({question.id: Recalled(status) for question in questions})

    def at_provider(self, key: str) -> str:
        """Return the key of an output that was made with the provider's help, and so holds for it only."""
        provider = self._setup.provider
        return sha256_of_text(json.dumps([key, provider.base_url, *filter(None, [provider.embeddings_url])]))

    @cached_property
    def _loaded_model(self) -> str | None:
        return self._setup.provider.loaded_model(self._contract.models.get(CHAT))

    def _find(self, key: str) -> tuple[str, Reply] | None:
        """Return the newest output that the run may take, with its full key."""
        reuse, model = self._setup.reuse, self._contract.models.get(CHAT, "")
        for full_key, loaded in ((self.at_provider(key), self._loaded_model), (key, None)):
            made = next(iter(self._store.cache.records(_MADE, full_key)), None)
            carried = self._store.carried(full_key)

            def allowed(reply: Reply, made: _Made | None = made, carried: Reply | None = carried) -> Reply | None:
                if reply == carried and (self._trusts_carried or reuse.any):
                    return reply
                ours = made == _Made(reuse.attempt, sha256_of_text(reply.text))
                reusable = reuse.any and made != _SUPERSEDED and (made or not self._rests_on_damage(reply))
                return reply if ours or reusable else None

            if (found := self._store.find(full_key, allowed, loaded, model, newest=True)) and found.reply:
                return full_key, found.reply
        return None

    def _rests_on_damage(self, output: Reply) -> bool:
        """Return whether an earlier release's output followed an ingestion that lost an extraction."""
        key, get = Output.read(output).ingestion, self._store.cache.get
        if key and key not in self._damaged:
            chats = (chat for ingestion in get(key) for chat in Output.read(ingestion).chats or ())
            self._damaged[key] = any(migrations.was_cut_off(reply) for chat in chats for reply in get(chat)[:1])
        return bool(key and self._damaged[key])

    def _adopt(self, earlier: Sequence[str], key: str) -> tuple[str, Reply] | None:
        """Copy an output to today's key from one that an earlier release gave it."""
        cache = self._store.cache
        for old in earlier if self._setup.reuse.any else ():
            if found := self._find(old):
                new = key if found[0] == old else self.at_provider(key)
                self._store.forget(found[0])
                cache.add(new, found[1])
                cache.set_record(_COSTS, _costs_key(new, found[1]), self._costs(*found))
                return self._find(key)
        return None

    def _costs(self, key: str, reply: Reply) -> list[Cost]:
        """Return what an output's ingestion and query cost, or nothing if it was made on another machine."""
        cache = self._store.cache
        if found := cache.records(_COSTS, _costs_key(key, reply)):
            return found[0]
        return [
            Cost._make([*cost, *Cost()[len(cost) :]]) for cost in migrations.earlier_costs(cache.get, key, reply.text)
        ]

    def _take(self, episode: Episode, cut: Cut, questions: list[Question], key: str, reply: Reply) -> None:
        output, seconds = Output.read(reply), None
        self._store.carry(output.chats or ())
        with self._lock:
            if costs := self._costs(key, reply):
                ingest, query = costs
                self.costs.note(episode.id, cut.keys[0], ingest, query)
                seconds = query.measured_seconds
            self._taken |= dict.fromkeys(
                (question.id for question in questions), replace(output, items=None, tool_uses=None)
            )
            self.file_under(Owner("episode", episode.id, "query"), output.episode_trace)
            for question in questions:
                self.file_under(Owner("question", question.id, "query"), output.trace)
                self.recalled[question.id] = replace(self._recalled(cut, question, reply, output), seconds=seconds)

    def _recalled(self, cut: Cut, question: Question, reply: Reply, output: Output) -> Recalled:
        if output.items == TRANSCRIPT:
            return Recalled(passages=cut.history.transcript, query_tokens=output.tokens)
        items: Sequence[Any] = output.items or []
        texts = list(map(text_of, items))
        evidence = [turn for turn in cut.history.turns if turn.id in question.evidence]
        if self._contract.answers_itself:
            uses = [_tool_use(stored, evidence) for stored in output.tool_uses or ()]
            given = (text for use in uses for text in (*(each.text for each in use.shown), *use.withheld, use.error))
            return Recalled(
                passages=[Passage(_unescaped(text)) for text in given if text],
                tool_uses=uses,
                answer="\n".join(texts).strip(),
                model=reply.model,
                cut_off=reply.finish_reason == "length",
                prompt_tokens=reply.prompt_tokens,
                completion_tokens=reply.completion_tokens,
                backend=reply.backend,
                sent=reply.sent,
                query_tokens=output.tokens,
            )
        self.costs.note_returned(texts)
        passages = [passage_of(*each, evidence) for each in enumerate(items[: self._contract.most_memories])]
        return Recalled(passages=passages, searched=True, query_tokens=output.tokens)


def passage_of(rank: int, item: Any, evidence: Sequence[Turn] = ()) -> Passage:
    """Return an item as a guest gave it. In plain text, a turn counts as retrieved where it is quoted in full."""
    if isinstance(item, str):
        return Passage(item, tuple(turn.id for turn in evidence if turn.text.strip() in item), rank)
    if "sources" in item:
        return Passage(item["text"], tuple(item["sources"]), rank, cited=True)
    return Passage(item["text"], tuple(item["turns"]), item["rank"])


def _tool_use(stored: dict[str, Any], evidence: Sequence[Turn]) -> ToolUse:
    def passage(text: str, turn_ids: list[str], rank: int | None, cited: bool) -> Passage:
        ids = tuple(turn_ids) if turn_ids or cited else passage_of(0, _unescaped(text), evidence).turn_ids
        return Passage(text, ids, rank, cited)

    shown = tuple(passage(**each) for each in stored["shown"])
    return replace(ToolUse(**stored), shown=shown, withheld=tuple(stored["withheld"]))


def _unescaped(text: str) -> str:
    """Return a tool's result to be searched. If it is JSON, whose escapes would hide a quote, its strings follow."""
    try:
        return "\n".join([text, *texts_in(json.loads(text))])
    except (ValueError, RecursionError):
        return text


def _costs_key(key: str, output: Reply) -> str:
    return sha256_of_text(key + output.text)
