"""One request for a paid reply, whoever makes it."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from memtrial.llm.endpoint import Endpoint
from memtrial.llm.messages import Body, Origin, Outcome, Reply

Emit = Callable[[Body], Awaitable[None]]  # takes an event of a stream
# Is told of each call that ends: its request, its outcome, when it started, and which repeat of a verdict it is for.
Watch = Callable[["Call", Body, Outcome[Any], float, int], Any]


@dataclass(slots=True)
class Call:
    endpoint: Endpoint
    key: str  # in the reply cache
    origin: Origin | None  # None under `memtrial router`, which has no run
    fields: Body  # as they were asked for
    tokens: int  # of the prompt, by estimate
    size: int  # of the prompt in bytes, which no tokenizer's count exceeds
    write: Callable[[Body], Body] = dict  # gives the body to send, from the fields in the model's dialect
    attempts: int = 1  # at a reply that can be used
    hopeless: Callable[[Reply], bool] = lambda _: False  # whether an unusable reply rules out further attempts
    urgent: bool = False  # others wait for it
    # These are for someone else's call.
    headers: Mapping[str, str] = field(default_factory=dict)
    awaited: Callable[[], bool] = lambda: True  # whether its client is still there
    emit: Emit | None = None  # passes a stream on as it comes, so it is neither stored nor tried again
    at_once: bool = False  # its client has the same request in flight already
    replayed: bool = False  # set once its reply has come from the cache

    @property
    def translated(self) -> bool:
        """Whether the fields are those of Chat Completions, which are sent in the model's dialect."""
        return not self.endpoint.relayed or self.endpoint.wire.translated

    def worst_case(self, most_output: int = 10**9) -> float:
        choices: int = self.fields.get("n") or 1
        return choices * self.endpoint.worst_case(self.size, self.fields.get("service_tier"), most_output)
