"""Lets a conversation in Responses go on from a replayed reply, which the server may no longer have."""

from memtrial.llm.messages import Body
from memtrial.llm.wire.responses import standalone

_PREVIOUS = "previous_response_id"


class History:
    """What a client could name by an id: the responses that it was given, and their items."""

    def __init__(self) -> None:
        self._replayed: dict[str, tuple[str | None, list[Body]]] = {}  # the response before it, and its own items
        self._items: dict[str, Body] = {}  # of replayed responses
        self._tokens: dict[str, int] = {}

    def note(self, request: Body, response: Body, tokens: int, *, replayed: bool) -> None:
        self._tokens[id_ := str(response.get("id"))] = tokens
        if replayed and request.get("store") is not False:
            self._items |= {item["id"]: item for item in response["output"] if isinstance(item.get("id"), str)}
            self._replayed[id_] = request.get(_PREVIOUS), [*_items(request), *response["output"]]
        else:
            self._replayed.pop(id_, None)

    def hidden_tokens(self, request: Body, window: int) -> int:
        """Return the most tokens that the server adds to a request from its own state."""
        if previous := request.get(_PREVIOUS):
            return self._tokens.get(previous, window)
        return window if any(item.get("type") == "item_reference" for item in _items(request)) else 0

    def spelled_out(self, request: Body) -> Body:
        """Return the request with what it names of replayed responses in place of their ids."""
        previous, items, seen = request.get(_PREVIOUS), _items(request), set()
        while previous in self._replayed and previous not in seen:
            seen.add(previous)
            previous, earlier = self._replayed[previous]
            items = [*earlier, *items]
        if not seen and not any(self._is_replayed(item) for item in items):
            return request
        spelled: list[Body] = []
        for item in items:
            if self._is_replayed(item):  # a reference may leave its type out
                spelled += standalone([self._items[item["id"]] if item.keys() <= {"id", "type"} else item])
            else:
                spelled.append(item)
        rest = {name: value for name, value in request.items() if name != _PREVIOUS}
        return rest | {"input": spelled} | ({_PREVIOUS: previous} if previous else {})

    def _is_replayed(self, item: Body) -> bool:
        return isinstance(id_ := item.get("id"), str) and id_ in self._items


def _items(request: Body) -> list[Body]:
    given = request.get("input") or []
    return [{"role": "user", "content": given}] if isinstance(given, str) else list(given)
