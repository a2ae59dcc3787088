"""OpenAI's embeddings."""

import array
import base64
import struct

from memtrial.llm.faults import CallError, Remedy
from memtrial.llm.messages import Body, Reply
from memtrial.llm.provider import EMBEDDINGS
from memtrial.llm.wire.base import Response, WireFormat, billed, count, text


class Embeddings(WireFormat):
    route = EMBEDDINGS
    prompt_field = "input"
    generates = False
    translated = True

    def _read(self, request: Body, body: Body) -> Response:
        vectors = [item["embedding"] for item in body["data"]]
        for vector in vectors:
            if not isinstance(vector, str):
                array.array("f", vector)  # raises unless they are numbers
        texts = request["input"]
        # One text may be given as a string, or as the numbers of its tokens.
        expected = len(texts) if isinstance(texts, list) and not any(isinstance(t, int) for t in texts[:1]) else 1
        if sorted(_indices(body)) != list(range(expected)) or len(set(map(len, vectors))) > 1 or not all(vectors):
            message = f"the embeddings are not one vector of one size for each of {expected} texts, numbered from 0"
            raise CallError(Remedy.RETRY, "provider_error", message, maybe_billed=True)
        prompt = count((body.get("usage") or {}).get("prompt_tokens"))
        return billed(body, Reply("", None, text(body.get("model")), prompt, 0), 0, 0)

    def for_client(self, request: Body, body: Body) -> Body:
        """Put the vectors in order, since most clients take them as they come."""
        data = [item for _, item in sorted(zip(_indices(body), body["data"], strict=True), key=lambda pair: pair[0])]
        if request.get("encoding_format") == "base64":
            data = [item | {"embedding": _packed(item["embedding"])} for item in data]
        return super().for_client(request, body) | {"data": data}


def _indices(body: Body) -> list[int]:
    return [place if item.get("index") is None else item["index"] for place, item in enumerate(body["data"])]


def _packed(vector: str | list[float]) -> str:
    """Many servers send numbers, though asked for base64."""
    return vector if isinstance(vector, str) else base64.b64encode(struct.pack(f"<{len(vector)}f", *vector)).decode()
