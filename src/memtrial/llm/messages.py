"""What goes to a model, and what comes back."""

import hashlib
import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from itertools import accumulate, pairwise
from typing import Any, Generic, Literal, NamedTuple, Protocol, Self, TypeVar

from memtrial.io.text import CHARACTERS_PER_TOKEN, estimate_tokens

T = TypeVar("T")
Body = dict[str, Any]  # the JSON of a request, a response or an event
Phase = Literal["ingest", "query", "answer", "judge"]
CACHEABLE_PREFIX = 1024 * CHARACTERS_PER_TOKEN  # providers cache prefixes from 1,024 tokens
CACHE_OPTIONS, EXPLICIT_CACHING = "prompt_cache_options", {"mode": "explicit"}
BREAKPOINT: Body = {"prompt_cache_breakpoint": EXPLICIT_CACHING}
ALL_PIECES = -1
ABORTED = ("abort", "aborted", "error", "cancelled", "insufficient_system_resource")
# Such as <think>, [THINK], <seed:think>, ◁think▷ and <|begin_of_thought|>.
_TAG = r"[<\[◁]\|?{}(?:\w+:)?(?:think(?:ing)?|thoughts?|reason(?:ing)?|analysis|reflection|scratchpad)\|?[>\]▷]"
_BRACKET = re.compile(r"[<\[◁]")
_REASONING_STARTS = re.compile(_TAG.format("(?:(?:begin|start)_(?:of_)?)?") + r"|<\|channel\|>analysis", re.I)
_REASONING_ENDS = re.compile(_TAG.format("(?:/|end_(?:of_)?)") + r"|<\|channel\|>final<\|message\|>", re.I)


class Origin(NamedTuple):
    """What a call is for."""

    phase: Phase
    question: str | None = None  # its id; None for a call of a whole episode
    is_check: bool = False  # it tests the judge, and no result depends on its reply
    others: tuple[str, ...] = ()  # the further questions of a batch that is judged together


class Tool(NamedTuple):
    name: str
    description: str
    parameters: Body  # a JSON schema


class ToolCall(NamedTuple):
    id: str
    name: str
    arguments: str  # as the model wrote them, which may not be JSON


class Message(NamedTuple):
    """A tool loop goes on with `reply.message`, and then `Message("tool", (result,), call.id)` for each call."""

    role: str
    pieces: tuple[str, ...]  # joined only while in flight, so waiting requests share their context
    call_id: str | None = None
    turn: list[Body] | None = None  # see Reply


class Identity(NamedTuple):
    key: str  # of the reply cache
    prefix: str | None  # the same for requests that a provider can serve from one cached prefix
    prefix_tokens: int
    size: int  # bytes of text, which no tokenizer's count exceeds


@dataclass(frozen=True, slots=True)
class Request:
    messages: tuple[Message, ...]
    repeat: int = 0
    shared: int = 0  # how many of the leading pieces other requests send too
    tools: tuple[Tool, ...] = ()
    may_call: bool = True  # False forbids calls and still sends the tools, which are part of the cached prefix
    origin: Origin | None = None  # by default the model's answer or the judge's verdict, of no question
    model: str | None = None  # another than the endpoint's, at the same provider and with the same options
    stem: int = 0  # how many of the leading pieces are also sent with a longer or shorter context

    @property
    def tokens(self) -> int:
        return estimate_tokens(sum(len(piece) for message in self.messages for piece in message.pieces))

    @property
    def tool_fields(self) -> Body:
        """The tools, as fields of Chat Completions."""
        if not self.tools:
            return {}
        tools = [{"type": "function", "function": tool._asdict()} for tool in self.tools]
        return {"tools": tools} if self.may_call else {"tools": tools, "tool_choice": "none"}

    def breakpoints(self, *, shares: bool) -> list[int]:
        """Return after how many pieces a prefix ends that another request has.

        A tool loop reads the cache at the end of its last step, and writes it at the end of this one.
        """
        ends = list(accumulate(len(message.pieces) for message in self.messages))
        steps = [end for end, after in zip(ends, self.messages[1:], strict=False) if after.role == "assistant"]
        growing = [*steps[-1:], *ends[-1:] * self.may_call] if self.tools else []
        return sorted({*growing, *filter(None, [self.stem, self.shared] * shares)})

    def parts(self, marks: Sequence[int]) -> Iterator[tuple[Message, list[tuple[str, bool]]]]:
        """Yield each message with its text, cut at the marks. Each part comes with whether a mark ends it."""
        start = 0
        for message in self.messages:
            size = len(message.pieces)
            cuts = [mark - start for mark in marks if 0 < mark - start <= size]
            parts = [("".join(message.pieces[a:b]), b in cuts) for a, b in pairwise([0, *sorted({*cuts, size})])]
            yield message, [part for part in parts if part[0]] or [("", False)]
            start += size

    def identify(self, address: str, parameters: dict[str, Any], trial: int, breakpoints: bool = False) -> Identity:
        """Hash the request. Stored replies are found by this key, so it must never change.

        With `breakpoints` the prefix is the shared pieces. Otherwise it ends with the longest piece, the context.
        """
        head = json.dumps([address, parameters | self.tool_fields], sort_keys=True).encode()
        digest, size = hashlib.sha256(head), len(head) if self.tools else 0
        longest = prefix_characters = count = 0
        characters = size  # the tools, which come first, may be most of a prefix
        prefix = None
        for role, pieces, call_id, turn in self.messages:
            digest.update(b"\xff" + role.encode() + b"\xff")  # no UTF-8 text holds this byte
            if call_id or turn:
                digest.update(encoded := json.dumps([call_id, turn], sort_keys=True).encode() + b"\xfe")
                size += len(encoded)
            for piece in pieces:
                encoded = piece.encode()
                digest.update(encoded)
                size, characters, count = size + len(encoded), characters + len(piece), count + 1
                if (
                    count == (self.stem or self.shared) if breakpoints else len(piece) > longest
                ) and characters >= CACHEABLE_PREFIX:
                    longest, prefix, prefix_characters = len(piece), digest.hexdigest(), characters
        digest.update(b"\xff" + json.dumps([self.repeat, trial]).encode())
        return Identity(digest.hexdigest(), prefix, estimate_tokens(prefix_characters), size)


class Raw(NamedTuple):
    """A response as it came, to be passed on: a body, or the events of a stream."""

    response: Body
    events: Sequence[Body] = ()
    at_once: bool = False  # whether its client had the same request in flight already


@dataclass(frozen=True, slots=True)
class Reply:
    """The part of a response that results depend on, and that the cache keeps."""

    text: str
    finish_reason: str | None = None
    model: str | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    # These are stored only where they apply.
    backend: str | None = None  # that OpenRouter chose
    sent: dict[str, Any] | None = None  # the fields that did not apply as asked; None for one that was left out
    loaded: str | None = None  # the model that a server which swaps them had loaded
    prompt_cut: bool | None = None  # the count of the prompt's tokens is far too low; False if it was tested, and grew
    tool_calls: tuple[ToolCall, ...] | None = None
    turn: list[Body] | None = None  # the calls in the provider's own format, with the reasoning that it wants back
    # These vary from one machine to the next, so no hashed file has them.
    seconds: float | None = field(default=None, compare=False)  # that the call took
    dollars: float | None = field(default=None, compare=False)  # that it cost
    row: int = field(default=0, compare=False)  # of the reply cache, which grows with time
    raw: Raw | None = field(default=None, compare=False)

    @property
    def message(self) -> Message:
        """The reply, as a message of the next request."""
        return Message("assistant", (self.text,), turn=self.turn)

    @property
    def aborted(self) -> bool:
        """Whether the server broke off for reasons of its own, so that the text is no answer."""
        return self.finish_reason in ABORTED

    @property
    def visible_text(self) -> str:
        """The text after any reasoning, or else the text before it."""
        if not _BRACKET.search(self.text):
            return self.text.strip()
        first, *later = (_REASONING_STARTS.split(part) for part in _REASONING_ENDS.split(self.text))
        # Some templates open the reasoning themselves, so that the reply has only its end.
        before = first[0] if len(first) > 1 or not later else ""
        return (later[-1][0].strip() if later else "") or before.strip()

    def stored(self) -> dict[str, Any]:
        """Return the fields that the cache keeps."""
        values = ((name, getattr(self, name)) for name in _STORED)
        return {name: value for at, (name, value) in enumerate(values) if at < 5 or value is not None}

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any], **more: Any) -> Self:
        if calls := stored.get("tool_calls"):
            stored = {**stored, "tool_calls": tuple(ToolCall(*call) for call in calls)}
        return cls(**stored, **more)


_STORED = [each.name for each in fields(Reply) if each.compare]


@dataclass(frozen=True, slots=True)
class Outcome(Generic[T]):
    """A value read from a reply, or the status that says why there is none."""

    status: str
    value: T | None = None
    reply: Reply | None = None
    marker: str | None = None  # "missing" or "repeated", of an answer that should follow one marker
    own_tokens: dict[str, dict[str, int]] | None = None  # of the calls that a user's model made without `ask`
    bought: bool = field(default=False, compare=False)  # by this command
    traced: Any = field(default=None, compare=False)  # what the engine's `watch` made of the call

    @property
    def served(self) -> dict[str, Any]:
        """How the reply came about, as the fields that answers and scores have in common."""
        return {name: getattr(self.reply, name, None) or None for name in ("model", "backend", "sent", "prompt_cut")}


Reader = Callable[[Reply], T | None]


class Ask(Protocol):
    """How a model or judge calls its LLM. `read` returns None for a reply that it cannot use."""

    async def __call__(self, request: Request, read: Reader[T], /) -> Outcome[T]: ...


@dataclass(frozen=True)
class Sharing:
    """An `ask` that marks so many leading pieces of each request as shared with others, and says what it is for."""

    ask: Ask
    pieces: int
    origin: Origin
    stem: str = ""  # the start of the context, which longer and shorter ones have too

    async def __call__(self, request: Request, read: Reader[T], /) -> Outcome[T]:
        count = sum(len(message.pieces) for message in request.messages) if self.pieces == ALL_PIECES else self.pieces
        request = replace(request, shared=request.shared or count, origin=request.origin or self.origin)
        return await self.ask(self._with_stem(request) if self.stem else request, read)

    def _with_stem(self, request: Request) -> Request:
        """Cut the context's piece in two where its stem ends, which changes no key."""
        first, *others = request.messages
        at = next((at for at, piece in enumerate(first.pieces) if piece.startswith(self.stem)), None)
        if at is None or at > request.shared:  # as where the question comes first
            return request
        pieces = (*first.pieces[:at], self.stem, first.pieces[at][len(self.stem) :], *first.pieces[at + 1 :])
        return replace(
            request, messages=(first._replace(pieces=pieces), *others), shared=request.shared + 1, stem=at + 1
        )
