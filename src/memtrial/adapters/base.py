"""What an adapter is. Its fields are the options of its YAML file under conf/system."""

import os
import re
import shutil
import sys
import tempfile
import time
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, Field, field_serializer, model_validator

from memtrial.adapters.memories import Item
from memtrial.adapters.turns import chunk_sources
from memtrial.errors import UsageError
from memtrial.io.text import CHARACTERS_PER_TOKEN, chunk_text
from memtrial.parts import Amount, Count, Index, Options, is_unset
from memtrial.records import History

_POLL_SECONDS = 0.2
# The same for every framework, so that only their memories differ.
INSTRUCTIONS = "Answer the question from what you remember. Be brief."


def _plain_address(url: str) -> str:
    if not re.fullmatch(r"https?://[^@?#\s]+", url):
        # Not a ValueError, whose message would repeat the secret.
        raise UsageError(
            "system.url should be like http://127.0.0.1:8080. Results record it, so it takes no password or query."
        )
    return url


Address = Annotated[str, AfterValidator(_plain_address)]
# An option that turns on what an earlier release lacked. While it is off, that release's outputs are found.
AddedOption = Annotated[bool, Field(exclude_if=is_unset)]


@dataclass(frozen=True)
class Download:
    """A model that `memtrial systems install` puts into an adapter's environment."""

    source: Literal["hub", "spacy"]
    name: str
    file: str  # that it must have

    def folder(self, environment: Path = Path(sys.prefix)) -> Path:
        return environment / "models" / self.name


class Adapter(Options):
    """Its process has a scratch folder as its home and working folder, and ends with all that it started."""

    id: ClassVar[str]  # as of a part
    environment: ClassVar[str | None] = None  # the NAME of conf/environment/NAME.txt, which pins its packages
    python: ClassVar[str] = "3.11"  # the oldest that its package runs on
    mislabelled_glibc: ClassVar[tuple[int, int] | None] = None  # the 2.N that its wheel needs, and that it claims to
    revision: ClassVar[int] = 1  # raise it with any edit that changes what is stored or found: outputs are cached by it
    gigabytes: ClassVar[float | None] = None  # that one worker needs; None if it may not be safe to run several
    questions_at_once: ClassVar[int] = 1  # that one instance can safely be asked, each in a thread
    variables: ClassVar[dict[str, str]] = {}  # set before any import, chiefly to turn telemetry off
    keys: ClassVar[tuple[str, ...]] = ()  # the user's secrets that it is given; it sees no other
    required_keys: ClassVar[tuple[str, ...]] = ()

    _folder: Path | None = None

    @abstractmethod
    def reset(self) -> None:
        """Start an empty store. It is called before each ingest, the first too."""

    @abstractmethod
    def ingest(self, history: History) -> None:
        """Return only once all of it can be found."""

    def append(self, history: History) -> None:
        """Take in further turns without a reset. An adapter that leaves this out is given the longer history anew."""
        raise NotImplementedError

    @property
    def appends(self) -> bool:
        return type(self).append is not Adapter.append

    def ingest_neighbour(self, history: History) -> None:
        """Put another user's history into the same store, so that the probes can measure isolation."""
        raise NotImplementedError

    @property
    def has_users(self) -> bool:
        return type(self).ingest_neighbour is not Adapter.ingest_neighbour

    @property
    def shares_a_server(self) -> bool:
        """Whether all its instances keep their memories at one server."""
        return self.is_service

    def copy_with(self, **private: Any) -> Self:
        """Return an adapter on the same clients and store, with other values for some private attributes."""
        other = self.model_copy()
        for name, value in private.items():
            setattr(other, name, value)
        return other

    @property
    def chosen_environment(self) -> str | None:
        """The environment that these options need."""
        return self.environment

    @property
    def downloads(self) -> Sequence[Download]:
        return ()

    @property
    def install_options(self) -> Sequence[str]:
        """The options, as NAME=VALUE, for which it needs something else installed than by default."""
        return ()

    @property
    def is_service(self) -> bool:
        """Whether it is the client of a user's own service, which can change at any time."""
        return False

    @property
    def versioned(self) -> bool:
        """Whether the user has said which version of that service it is."""
        return False

    def stored(self) -> int | None:
        """How many memories the store holds; None if it cannot tell."""
        return None

    def memories(self) -> Sequence[Item] | None:
        """Return all that the store holds, or None if it cannot show that."""
        return None

    def close(self) -> None:
        """Delete what it made outside its scratch folder, and stop what it started."""

    @property
    def runs_in_parallel(self) -> bool:
        """Whether several may run at once without being asked to. A user's own server may not stand that."""
        return self.gigabytes is not None

    @property
    def starts_postgres(self) -> bool:
        return False

    @property
    def calls_provider(self) -> bool:
        """Whether its models are called at the run's provider. A user's own server has providers of its own."""
        return True

    @property
    def base_url(self) -> str:
        """Of the run's router, which takes any key."""
        return os.environ["OPENAI_BASE_URL"]

    def new_folder(self) -> Path:
        """An empty folder for an episode's store, in the place of the last."""
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)
        self._folder = Path(tempfile.mkdtemp(prefix="store-", dir=Path.cwd()))
        return self._folder


class Additive(Adapter):
    """An adapter whose `ingest` adds to what it holds, and so can take further turns."""

    def append(self, history: History) -> None:
        self.ingest(history)


class Framework(Adapter):
    """Writes its own answers, with the run's model."""

    chunk_tokens: Count
    chunk_overlap: Index
    # The run fills these in from its `model`.
    model: str = ""
    temperature: Amount | None = None
    max_tokens: Count | None = None

    @model_validator(mode="after")
    def _chunks_advance(self) -> Self:
        chunk_text("", self.chunk_tokens, self.chunk_overlap)
        return self

    def chunks(self, history: History) -> list[str]:
        return chunk_text(history.text, self.chunk_tokens, self.chunk_overlap)

    def sourced_chunks(self, history: History) -> list[tuple[str, list[str]]]:
        """Return each chunk with the ids of its turns."""
        chunks = self.chunks(history)
        return list(zip(chunks, chunk_sources(history.transcript, chunks), strict=True))

    @abstractmethod
    def query(self, question: str) -> str:
        """It must leave no trace that a later question could see."""


class Product(Adapter):
    """Only stores and retrieves. memtrial keeps the first `top_k` of what it returns."""

    top_k: Count

    @abstractmethod
    def retrieve(self, question: str) -> Sequence[Item]:
        """Memories, the best first, each with its date where the product keeps one."""


class ServiceClient(Product):
    """The client of a user's own service."""

    url: Address
    version: str | None = None

    @property
    def is_service(self) -> bool:
        return True

    @property
    def versioned(self) -> bool:
        return self.version is not None

    @field_serializer("version")
    def _recorded_version(self, version: str | None) -> str:
        return version or "1"  # which is in the keys of the outputs that were stored while it was the default


class PostgresProduct(Product):
    """A server that keeps its store in PostgreSQL. The run starts both, unless `url` names one that is running."""

    url: Address | None

    @property
    def starts_postgres(self) -> bool:
        return not self.url

    @property
    def shares_a_server(self) -> bool:
        return bool(self.url)

    @property
    def runs_in_parallel(self) -> bool:
        return not self.url

    @property
    def calls_provider(self) -> bool:
        return not self.url


def last_tokens(texts: Sequence[str], window: int) -> list[str]:
    """The latest texts that fit, the oldest of them cut to fill the window."""
    kept, room = [], window * CHARACTERS_PER_TOKEN
    for text in reversed(texts):
        if room <= 0:
            break
        kept.append(text[-room:])
        room -= len(text)
    return kept[::-1]


def wait_until(done: Callable[[], object]) -> None:
    """It needs no limit of its own: system.ingest_timeout ends the process."""
    while not done():
        time.sleep(_POLL_SECONDS)
