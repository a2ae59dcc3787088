"""The wire formats that providers speak, one object for each route."""

from memtrial.llm.wire.base import WireFormat
from memtrial.llm.wire.chat import ChatCompletions
from memtrial.llm.wire.embeddings import Embeddings
from memtrial.llm.wire.messages import Messages
from memtrial.llm.wire.responses import Responses

FORMATS: dict[str, WireFormat] = {
    wire.route: wire for wire in (ChatCompletions(), Embeddings(), Responses(), Messages())
}
