"""Rewrites a request in the fields that its model takes."""

import json
import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from memtrial.io.console import warn, warn_once
from memtrial.llm.catalog import IGNORED, ModelFacts, model_facts
from memtrial.llm.faults import REFUSAL
from memtrial.llm.messages import BREAKPOINT, CACHE_OPTIONS, Body
from memtrial.llm.provider import CHAT, Provider
from memtrial.llm.wire import FORMATS

EFFORT, FORMAT = "reasoning_effort", "response_format"
_FEW_TOKENS = 1024  # a limit that reasoning alone may use up
_NAME, _DEVELOPER, _TOOLS, _SCHEMA = "messages[].name", "developer", "tools", "json_schema"
_OTHER_SPELLING = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}
_SAMPLING = ("temperature", "top_p", "logprobs", "top_logprobs")
_CHANGE_THE_REPLY = (*_SAMPLING, "frequency_penalty", "presence_penalty", "logit_bias", "parallel_tool_calls", EFFORT)
# Never `tools`: without them a reply would look right, and be wrong.
_DROPPABLE = (
    *_CHANGE_THE_REPLY,
    *("stream_options", "encoding_format", "metadata", "store", "service_tier", "safety_identifier"),
    *("prompt_cache_key", CACHE_OPTIONS),
)
_CLUES = {
    _NAME: r"messages\S*\.name\b|property .name.",
    _TOOLS: r"\btools\b",
    **{field: rf"\b{field}\b" for field in (*_OTHER_SPELLING, _DEVELOPER, *_DROPPABLE)},
    CACHE_OPTIONS: "prompt_cache_(options|breakpoint)",
}
_FORMAT_CLUE = re.compile("response_format|json_schema|json_object")


class Dialect:
    """Starts from what a provider and a model are known to refuse, and learns the rest from errors.

    A field in `required` is never left out, so its refusal reaches the user. `effort` is that of every request
    to a model that reasons. With `checks_json`, the caller checks each reply, so the prompt can demand its format.
    """

    def __init__(
        self,
        provider: Provider,
        required: Collection[str] = (),
        effort: str | None = None,
        *,
        checks_json: bool = False,
    ) -> None:
        self._provider, self._required, self._effort, self._checks_json = provider, required, effort, checks_json
        self._models: dict[str, tuple[ModelFacts, set[str]]] = {}

    def translate(self, body: Body) -> Body:
        """Return the request to send."""
        facts, refused = self._known(body["model"])
        if self._effort and facts.reasoning:
            body = body | {EFFORT: self._effort}
        can_stop_reasoning = (facts.reasoning == "optional" or _TOOLS in refused) and EFFORT not in refused
        if can_stop_reasoning and body.get(EFFORT) is None and _needs_no_reasoning(body):
            body = body | {EFFORT: "none"}
        if refused & {_SCHEMA, FORMAT}:
            body = _format_in_prompt(body, as_object=FORMAT not in refused)
        respelled = {name for name in self._provider.ignores if _OTHER_SPELLING.get(name, name) not in {name, *refused}}
        body = _without(body, (refused | respelled) - {_TOOLS, _SCHEMA, FORMAT})
        return _without(body, _SAMPLING) if self.reasons(body) else body

    def has_effort(self, asked: Body, changed: Body | None) -> bool:
        """Return whether a stored reply, whose request was `changed`, was made with the effort that all must have."""
        if not self._effort or not self._known(asked["model"])[0].reasoning:
            return True
        used = asked | (changed or {})
        # An effort that the model refused was left out, and would be again.
        return (used.get(EFFORT) or "medium") == self._effort or used.get(EFFORT, "") is None

    def reasons(self, sent: Body) -> bool:
        """Return whether the model is known to reason on this request."""
        default = "medium" if self._known(sent["model"])[0].reasoning else None
        return bool(default) and (sent.get(EFFORT) or default) != "none"

    def learn(self, asked: Body, sent: Body, complaint: str) -> str | None:
        """Note the field that an error refuses, and return it if the request can now be put another way."""
        refused = self._known(asked["model"])[1]
        if self._checks_json and _FORMAT_CLUE.search(complaint) and (form := (sent.get(FORMAT) or {}).get("type")):
            refused.add(field := _SCHEMA if form == _SCHEMA else FORMAT)
            if self.translate(asked) != sent:
                warn_once(f"{asked['model']} refuses the {FORMAT} {form}, so the prompt asks for that from now on.")
                return field
        for field, clue in _CLUES.items() if REFUSAL.search(complaint) else ():
            fixed = field in self._required or _OTHER_SPELLING.get(field) in refused
            if fixed or not re.search(clue, complaint) or _without(sent, [field]) == sent:
                continue
            new = field not in refused
            refused.add(field)
            if (again := self.translate(asked)) != sent:
                if new:
                    fate = "left out" if field in _DROPPABLE else "translated"
                    fate = "sent with reasoning off" if field == _TOOLS and EFFORT in again else fate
                    warn(f"{asked['model']} refuses {field}, so it is {fate} from now on.")
                return field
        return None

    def _known(self, model: str) -> tuple[ModelFacts, set[str]]:
        if model not in self._models:
            facts = model_facts(model)
            self._models[model] = facts, {*self._provider.refuses, *facts.refuses} - {*self._required}
        return self._models[model]


def changes(asked: Body, sent: Body, ignored: Collection[str] = ()) -> Body | None:
    """Return the fields that can change a reply and did not apply as asked. One that was left out is None."""
    fields = (*_CHANGE_THE_REPLY, *_OTHER_SPELLING) if sent != asked else ()
    changed = {field: sent.get(field) for field in fields if sent.get(field) != asked.get(field)}
    if sent.get(FORMAT) != asked.get(FORMAT):
        changed[FORMAT] = (sent.get(FORMAT) or {}).get("type")
    return changed | {field: IGNORED for field in _CHANGE_THE_REPLY if field in ignored and field in sent} or None


def common_effort(model: str) -> str | None:
    """Return an effort that suits any request to this model, with tools too; None if it does not reason."""
    return {"optional": "none", "always": "medium", None: None}[model_facts(model).reasoning]


def output_limit(body: Mapping[str, Any]) -> int | None:
    limit: int | None = body.get("max_completion_tokens") or body.get("max_tokens")
    return limit


def _needs_no_reasoning(body: Body) -> bool:
    few_tokens = 0 < (output_limit(body) or 0) <= _FEW_TOKENS
    return body.get("temperature") not in (None, 1) or few_tokens or bool(body.get(_TOOLS) or body.get("logprobs"))


def _format_in_prompt(body: Body, *, as_object: bool) -> Body:
    """Ask in words for the JSON that `response_format` demands, keeping the plainer `json_object` if that is taken."""
    wanted = body.get(FORMAT) or {}
    if not wanted or (as_object and wanted.get("type") != _SCHEMA):
        return body
    rest = {name: value for name, value in body.items() if name != FORMAT}
    if not str(wanted.get("type")).startswith("json"):
        return rest
    schema = (wanted.get(_SCHEMA) or {}).get("schema")
    words = "\n\nReply with one JSON object and nothing else."
    words += f" It must follow this JSON schema: {json.dumps(schema)}" if schema else ""
    return FORMATS[CHAT].padded(rest, words) | ({FORMAT: {"type": "json_object"}} if as_object else {})


def _without(body: Body, fields: Iterable[str]) -> Body:
    body = dict(body)
    for field in fields:
        if (value := body.pop(field, None)) is not None and field in _OTHER_SPELLING:
            body.setdefault(_OTHER_SPELLING[field], value)
        if field in _IN_MESSAGES and "messages" in body:
            body["messages"] = list(map(_IN_MESSAGES[field], body["messages"]))
    return body


def _unnamed(message: Body) -> Body:
    """Move the speaker into the text, since a memory needs to know who said what."""
    if "name" not in message or message.get("role") == "function":
        return message
    rest = {key: value for key, value in message.items() if key != "name"}
    name, content = message["name"], message.get("content")
    if not name or not content or message.get("role") == "tool":
        return rest
    label = f"{name}: "
    named = [{"type": "text", "text": label}, *content] if isinstance(content, list) else f"{label}{content}"
    return rest | {"content": named}


def _as_system(message: Body) -> Body:
    return message | {"role": "system"} if message.get("role") == _DEVELOPER else message


def _unmarked(message: Body) -> Body:
    if not isinstance(parts := message.get("content"), list):
        return message
    return message | {"content": [_without(part, BREAKPOINT) if isinstance(part, dict) else part for part in parts]}


_IN_MESSAGES = {_NAME: _unnamed, _DEVELOPER: _as_system, CACHE_OPTIONS: _unmarked}
